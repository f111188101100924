"""A job checks the voices that can skip words, although nobody asked."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from voicehub._contract import checker as contract
from voicehub_testing import Reply, speech_pcm
from voicehub_testing.sound import wav

TEXT = "Do not press the button."
BOOK = ("narrate", "a.md", "-o", "a.wav")


@pytest.fixture(autouse=True)
def installed(monkeypatch, ear, write):
    """The checker `ear`, which knows the texts that are ASCII."""

    def call_hook(spec, text="", **_):
        return [{"ear": (lambda: ear) if spec is contract.voicehub_checkers else text.isascii()}]

    hooks = SimpleNamespace(
        voicehub_checker_fitness=SimpleNamespace(get_hookimpls=lambda: [ear]),
        voicehub_aligner=lambda language: None,
    )
    monkeypatch.setattr(contract, "call_hook", call_hook)
    monkeypatch.setattr(contract, "plugin_manager", lambda: SimpleNamespace(hook=hooks))
    monkeypatch.delenv("VOICEHUB_CHECK")
    write("a.md", TEXT)
    yield
    contract._cached.cache_clear()


def says(engine, text, **when):
    """Unlike the fake engine's own replies, these pass for speech."""
    engine.fail(Reply(wav(speech_pcm(text, 24000), 24000)), **when)


@pytest.mark.parametrize("command", ["narrate", "batch", "say", "run", "streamed run"])
def test_each_command_redoes_a_take_that_lacks_a_word(engine, voicehub, write, ear, command):
    write("a.csv", f"text\n{TEXT}\n")
    model = f"{engine.served}\nbackend: vllm\nendpoint: {engine.endpoint}"
    write("a.yaml", f"model: {model}\ntext: {TEXT}\nstream: {command != 'run'}\noutput: a.wav")
    arguments, flags = {
        "narrate": (BOOK, None),
        "batch": (("batch", "a.csv", "-o", "out"), None),
        "say": (("say", TEXT), None),
    }.get(command, (("run", "a.yaml"), []))
    says(engine, "Do press the button.", times=1)
    says(engine, TEXT)
    voicehub(*arguments, flags=flags)
    assert ear.texts == engine.texts == [TEXT, TEXT]
    assert not list(Path().rglob("*report.html"))


def test_takes_that_were_stored_with_no_check_stand_until_one_is_asked_for(engine, voicehub, ear):
    says(engine, "Do press the button.", times=1)
    voicehub(*BOOK, "--no-check")
    assert (voicehub(*BOOK, "--json")["checked"], ear.texts, engine.texts) == (0, [], [TEXT])
    assert "all checked" in voicehub(*BOOK, "--check")
    assert engine.texts == [TEXT, TEXT]


def test_a_take_whose_check_broke_off_is_checked_by_the_next_run(
    engine, voicehub, ear, monkeypatch
):
    says(engine, TEXT)
    with monkeypatch.context() as offline:
        offline.setattr(ear, "check", lambda *_: Path("no model").read_bytes())
        voicehub(*BOOK, status=2)
    assert voicehub(*BOOK, "--json")["checked"] == 1
    assert ear.texts == engine.texts == [TEXT]


def test_beeps_and_other_languages_pass_unheard(engine, voicehub, write, ear):
    write("a.md", f"{TEXT}\n\nНе нажимайте кнопку.")
    says(engine, "Something else entirely.", when=lambda text: not text.isascii())
    summary = voicehub(*BOOK, "--json")
    assert (summary["pieces"], summary["checked"], summary["report"]) == (2, 0, None)
    assert ear.texts == []


def test_the_report_leads_from_a_doubtful_piece_to_its_cure(engine, voicehub, write):
    write("a.md", f"# Dawn\n\nAll is well.\n\n# Dusk\n\nAll is quiet.\n\n{TEXT}")
    says(engine, "Do press the button.", when=lambda text: "not" in text)
    assert "a.report.html" in voicehub(*BOOK, status=1)
    page = Path("a.report.html").read_text()
    assert "<h3>Dusk, piece 3 (" in page
    voicehub(*BOOK, *re.search(r"If right.*?<code>(.*?)</code>", page)[1].split())
    assert Path("a.wav").exists()
    assert "<section>" not in Path("a.report.html").read_text()


def test_each_retake_of_a_greedy_voice_has_another_pace(engine, voicehub):
    says(engine, "Do press the button.")
    voicehub(*BOOK, "-O", "temperature=0", status=1)
    assert len({body.get("speed") for body in engine.spoken}) == len(engine.spoken) == 3


def test_no_check_beside_a_checker_is_refused(voicehub):
    for command in (BOOK, ("say", TEXT)):
        assert "--no-check" in voicehub(*command, "--no-check", "--checker", "ear", status=2)
