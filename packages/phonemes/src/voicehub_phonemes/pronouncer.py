"""The one path from a piece's spoken text to the phonemes that a voice is given."""

import re
import unicodedata
from collections.abc import Callable, Container

from voicehub import InvalidInputError
from voicehub_phonemes import english
from voicehub_phonemes.english.accents import ending_after, in_accent
from voicehub_phonemes.ipa import TIE, accent_of, as_espeak, spelt_out, tidied, tied
from voicehub_phonemes.splice import Splicer, Word
from voicehub_text.internal import Given, given_in

_ENDING = re.compile(r"(?i)(?:['’](s|ll|d|ve|re)|(s))(?!\w)")
# Voices have these among their signs, for a clause's end or as padding. No word has them.
_NO_SOUND = "!$,;?_—…“”"
_MARKS = _NO_SOUND + '.:()"'

#: A start, an end, and the sounds for what lies between them.
_Span = tuple[int, int, str]


class Pronouncer:
    """Gives one voice's phonemes. A word has the user's, or else its English reading, if any.

    Args:
        phonemize: Gives the phonemes of ordinary text, in the voice's alphabet.
        language: A code such as `en_US`.
        signs: The voice's alphabet.
        spell: Puts a word into that alphabet, from the IPA as espeak writes it with ties (U+0361),
            in NFD. It leaves a sign that the voice lacks.
        is_espeak: False for another phonemiser. Given phonemes then keep their stress and letters.
    """

    def __init__(
        self,
        phonemize: Callable[[str], str],
        language: str,
        signs: Container[str],
        spell: Callable[[str], str],
        *,
        is_espeak: bool = True,
    ) -> None:
        self._phonemize, self._signs, self._spell = phonemize, signs, spell
        self._language, self._is_espeak = accent_of(language), is_espeak
        self._is_english = is_espeak and self._language in ("en_US", "en_GB")
        splicer = Splicer(phonemize, is_english=self._is_english)
        self._splice = splicer.spliced if is_espeak else splicer.joined

    def phonemes(self, text: str) -> str:
        """Those of a spoken text, in which a word may be `[word](/phonemes/)`."""
        written, spans = self._given(text)
        return self._said(written, spans + self._readings(written, spans))

    def check(self, text: str) -> None:
        """Refuse phonemes in a spoken text that have a sign which the voice lacks."""
        for form in given_in(text):
            self._sounds(form)

    def word(self, text: str, start: int, end: int) -> str:
        """The phonemes of the word `text[start:end]` in that spoken text, less any linking."""
        written, spans = self._given(text)
        start, end = (len(self._given(text[:edge])[0]) for edge in (start, end))
        spans += self._readings(written, spans)
        inside = [(a - start, b - start, sounds) for a, b, sounds in spans if start <= a < b <= end]
        return self._said(written[start:end], inside).strip(f"{_MARKS} \n")

    def ipa(self, phonemes: str) -> str:
        """A word's phonemes in the IPA's own letters, which a lexicon takes between slashes."""
        if not self._is_espeak:
            return phonemes
        # Two sounds that would be taken for one are parted, where the voice tells them apart.
        apart = tied(phonemes, self._language)
        apart = phonemes if self._spell(apart) == phonemes else apart.replace(TIE, ".")
        return unicodedata.normalize("NFC", spelt_out(apart).replace(TIE, ""))

    def _given(self, text: str) -> tuple[str, list[_Span]]:
        """The text as it is written, and the user's phonemes in that."""
        parts, spans, length, done = list[str](), list[_Span](), 0, 0
        for form in given_in(text):
            start = length + form.start - done
            parts += text[done : form.start], form.word or "Name"
            length, done = start + len(parts[-1]), form.end
            spans.append((start, length, self._sounds(form)))
        return "".join(parts) + text[done:], spans

    def _readings(self, written: str, given: list[_Span]) -> list[_Span]:
        if not self._is_english:
            return []
        taken = {at for start, end, _ in given for at in range(start, end)}
        return [
            (start, end, tied(unicodedata.normalize("NFD", sounds), self._language))
            for start, end, sounds in english.readings(written, self._language, self._phonemize)
            if taken.isdisjoint(range(start, end))
        ]

    def _said(self, written: str, spans: list[_Span]) -> str:
        words, starts = [], {start for start, *_ in spans}
        for start, end, sounds in sorted(spans):
            ending = _ENDING.match(written, end) if self._is_english else None
            if ending and starts.isdisjoint(range(*ending.span())):
                added = ending_after(sounds, (ending[1] or ending[2]).lower())
                end, sounds = ending.end(), sounds + in_accent(added, self._language)
            words.append(Word(start, end, sounds, self._spell(sounds)))
        return self._splice(written, words) if words else self._phonemize(written)

    def _sounds(self, form: Given) -> str:
        given = form.phonemes
        sounds = as_espeak(given, self._language) if self._is_espeak else tidied(given)
        own, whose = self._spell(sounds), f" of {form.word!r}" if form.word else ""
        lacking = [sign for sign in own if sign in _NO_SOUND or sign not in self._signs]
        if lacking := [sign for sign in dict.fromkeys(lacking) if sign != " "]:
            raise InvalidInputError(
                f"This voice has no phoneme {' or '.join(map(_named, lacking[:5]))}, in the "
                f"pronunciation /{form.phonemes}/{whose}. Write the nearest sound that it has."
            )
        if not re.search("[^\\Wˈˌː]", own):
            raise InvalidInputError(f"The pronunciation /{form.phonemes}/{whose} has no sound.")
        return sounds


def _named(sign: str) -> str:
    shown = f"◌{sign}" if unicodedata.combining(sign) else sign
    return f"{shown!r} (U+{ord(sign):04X} {unicodedata.name(sign, 'unnamed').lower()})"
