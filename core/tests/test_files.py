import os
from pathlib import Path

import pytest

from voicehub import InvalidInputError
from voicehub.internal import Inputs
from voicehub.plugin import AtomicFile


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize(
    "output",
    ["me.wav", "./me.wav", "~/me.wav", "new/../me.wav", "soft.wav", "hard.wav", "in/me.wav"],
)
@pytest.mark.parametrize("spelt", ["me.wav", "soft.wav", "~/me.wav", "file://{}/m%65.wav"])
def test_an_input_is_refused_under_every_spelling_and_link(output, spelt):
    Path("me.wav").write_bytes(b"mine")
    Path("soft.wav").symlink_to("me.wav")
    Path("hard.wav").hardlink_to("me.wav")
    Path("in").symlink_to(".")
    with pytest.raises(InvalidInputError, match="would be replaced"):
        AtomicFile(output, Inputs({"clips": [spelt.format(Path.cwd())], "other": "a\0b"}))
    assert Path("me.wav").read_bytes() == b"mine"


@pytest.mark.parametrize("address", ["s3://bucket/a.wav", Path("gs://b/a.wav"), "https://h/a.wav"])
def test_an_address_is_refused_and_makes_no_folder(address):
    with pytest.raises(InvalidInputError, match="Use a local path"):
        AtomicFile(address)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("has_links", [True, False])
def test_of_two_writers_that_must_not_replace_the_first_to_end_wins(monkeypatch, has_links):
    def link(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(os, "link", link)
    first, second = AtomicFile("a", replace=False), AtomicFile("a", replace=False)
    with first.open() as file:
        file.write(b"first")
    with pytest.raises(FileExistsError), second.open() as file:
        file.write(b"second")
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"a": b"first"}
