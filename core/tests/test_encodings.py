"""Text in any encoding, whole or as it arrives."""

from itertools import repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub.plugin import decode_text

POLISH = "Dziękuję, że przyszłaś. Pociąg odjeżdża o szóstej, więc możemy jeszcze wypić herbatę."


def decoded(*reads, encoding=None):
    return "".join(decode_text(reads, "a.txt", encoding))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (POLISH, "cp1250"),
        (POLISH, "iso-8859-2"),
        ("Привет, мир", "cp1251"),
        ("Το τρένο φεύγει στις έξι το πρωί.", "cp1253"),
        ("今日は雨が降っています。", "shift_jis"),
        ("火车早上六点出发，请不要迟到。", "gbk"),
        ("Grüße aus München", "cp1252"),
        ("She said “hello” – it’s fine.", "cp1252"),
        ("£5", "cp1252"),
        ("Plain words go on. " * 20_000 + "Café", "cp1252"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_code_page_is_guessed_with_a_warning(text, encoding):
    with pytest.warns(VoiceHubWarning, match="a.txt was read as .* --encoding"):
        assert decoded(text.encode(encoding)) == text
    assert decoded(text.encode(encoding), encoding=encoding) == text


@pytest.mark.parametrize(
    "text",
    ["", "é", "\x1b[1mbold\x1b[0m", "ID3 tags, café", '<meta charset="koi8-r">é', "a +AGE- ~{ab~}"],
)
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decoded(text.encode()) == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), max_size=8))
def test_a_few_characters_of_utf_8_are_never_misread(text):
    assert decoded(text.encode()) == text


@pytest.mark.filterwarnings("error")
def test_ascii_with_a_page_break_gets_no_warning():
    assert decoded(b"One.\n\fTwo.") == "One.\n\fTwo."


def test_a_page_that_declares_latin_1_is_read_as_browsers_do():
    page = '<meta charset="iso-8859-1">“Café”'
    assert decoded(page.encode("cp1252")) == page


def test_each_read_is_handed_over_before_the_next_is_asked_for():
    parts = ["Hi", ".", " Café is open. ", "é", "好"]
    reads = iter([part.encode() for part in parts])
    texts = decode_text(reads, "a.txt", "utf-8")
    for number, part in enumerate(parts, 1):
        assert (next(texts), reads.__length_hint__()) == (part, len(parts) - number)


@pytest.mark.parametrize(
    ("reads", "encoding", "reason"),
    [
        (["Café au lait\n".encode(), b"\nCaf\xe9 noir"], "utf-8", "line 3: not utf-8"),
        ([bytes(100)], None, "not a text file"),
        ([b"Hi"], "klingon", "Unknown text encoding"),
        ([b"4869"], "hex", "Unknown text encoding"),
    ],
)
def test_what_cannot_be_decoded_is_refused(reads, encoding, reason):
    with pytest.raises(InvalidInputError, match=reason):
        decoded(*reads, encoding=encoding)


def test_an_endless_text_is_not_gathered_whole():
    assert next(decode_text(repeat("é\n".encode() * 1000), "a pipe")).startswith("é\né")
