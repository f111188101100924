"""What the real voices' graphs are given for an English heteronym."""

import re

import pytest

from voicehub import AutoModelForTextToSpeech
from voicehub_piper.reader import Reader


@pytest.fixture(scope="module")
def model():
    return AutoModelForTextToSpeech.from_pretrained(model_type="piper")


@pytest.mark.parametrize("arrives", [False, True])
@pytest.mark.parametrize(
    ("text", "phonemes"),
    [
        ("Yesterday she read it.", "ʃiː ɹˈɛd ɪt"),
        ("Please close the door.", "klˈəʊz ðə"),
        ("Yesterday she read it, twice.", "ʃiː ɹˈɛd ɪt"),
        ("When you go out tonight, close the door.", "klˈəʊz ðə"),
        ("When the letter came, I read it.", "ɹˈɛd ɪt"),
        ("Mmm, b-but we're makin' Plan A work.", "ˈmmm, bə bˌʌt wiə mˈeɪkɪn plˈan ˈeɪ wˈɜːk"),
    ],
)
def test_whole_and_arriving_text_is_read_by_context(model, monkeypatch, text, phonemes, arrives):
    given, ids = [], Reader.ids
    monkeypatch.setattr(Reader, "ids", lambda self, one: given.append(one) or ids(self, one))
    chunks = list(model.stream(iter(re.findall(r"\S+ ?", text)) if arrives else text))
    assert phonemes in " ".join(map("".join, given))
    assert max(chunk.audio.std() for chunk in chunks if len(chunk.audio)) > 0.05
