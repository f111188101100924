"""The one path from a piece's spoken text to the phonemes that a voice is given."""

import re
import unicodedata
from collections.abc import Callable, Container

from voicehub import InvalidInputError
from voicehub_phonemes import english
from voicehub_phonemes.ipa import TIE, VOWELS, accent_of, as_espeak, spelt_out, tidied, tied
from voicehub_phonemes.splice import Splicer, Word
from voicehub_text.internal import Given, given_in

_ENDING = re.compile(r"(?i)(?:['’](s|ll|d|ve|re)|(s))(?!\w)")
# Voices have these among their signs, for a clause's end or as padding. No word has them.
_NO_SOUND = "!$,;?_—…“”"
_MARKS = _NO_SOUND + '.:()"'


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
        written, words = self._words(text)
        return self._splice(written, words) if words else self._phonemize(text)

    def check(self, text: str) -> None:
        """Refuse phonemes in a spoken text that have a sign which the voice lacks."""
        for form in given_in(text):
            self._sounds(form)

    def word(self, text: str, start: int, end: int) -> str:
        """The phonemes of the word `text[start:end]` in that spoken text, less any linking."""
        before = len(self._words(text[:start], readings=False)[0])
        length = len(self._words(text[start:end], readings=False)[0])
        written, words = self._words(text)
        inside = [word for word in words if word.start < before + length and before < word.end]
        if not inside:
            return self._phonemize(text[start:end]).strip(f"{_MARKS} \n")
        first, last = min(before, inside[0].start), max(before + length, inside[-1].end)
        inside = [word._replace(start=word.start - first, end=word.end - first) for word in inside]
        return self._splice(written[first:last], inside).strip(f"{_MARKS} \n")

    def ipa(self, phonemes: str) -> str:
        """A word's phonemes in the IPA's own letters, which a lexicon takes between slashes."""
        if not self._is_espeak:
            return phonemes
        # Two sounds that would be taken for one are parted, where the voice tells them apart.
        apart = tied(phonemes, self._language)
        apart = phonemes if self._spell(apart) == phonemes else apart.replace(TIE, ".")
        return unicodedata.normalize("NFC", spelt_out(apart).replace(TIE, ""))

    def _words(self, text: str, *, readings: bool = True) -> tuple[str, list[Word]]:
        """The text as written, and its words that the phonemiser is not to read, in order."""
        parts, spans, length, done = list[str](), list[tuple[int, int, str]](), 0, 0
        for form in given_in(text):
            start = length + form.start - done
            parts += text[done : form.start], form.word or "Name"
            length, done = start + len(parts[-1]), form.end
            spans.append((start, length, self._sounds(form)))
        written = "".join(parts) + text[done:]
        if readings and self._is_english:
            taken = {at for start, end, _ in spans for at in range(start, end)}
            spans += [
                (start, end, tied(unicodedata.normalize("NFD", sounds), self._language))
                for start, end, sounds in english.readings(written, self._language, self._phonemize)
                if taken.isdisjoint(range(start, end))
            ]
        spans.sort()
        words = []
        for index, (start, end, sounds) in enumerate(spans, 1):
            ending = _ENDING.match(written, end) if self._is_english else None
            if ending and (index == len(spans) or ending.end() <= spans[index][0]):
                end, sounds = ending.end(), self._with_ending(sounds, ending[1] or ending[2])
            words.append(Word(start, end, sounds, self._spell(sounds)))
        return written, words

    def _sounds(self, form: Given) -> str:
        sounds = (as_espeak if self._is_espeak else tidied)(form.phonemes, self._language)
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

    def _with_ending(self, sounds: str, ending: str) -> str:
        """With the sound of 's, 'll, 'd, 've or 're."""
        last, is_american = sounds.rstrip("ː")[-1:], self._language == "en_US"
        weak, linking = "ᵻ" if is_american else "ɪ", "" if last in VOWELS else "ə"
        endings = {
            "s": f"{weak}z" if last in "szʃʒ" else "s" if last in "ptkfθx" else "z",
            "ll": f"{linking}l",
            "d": f"{weak}d" if last in "td" else "d",
            "ve": f"{linking}v",
            "re": "ɚ" if is_american else "ə",
        }
        return sounds + endings[ending.lower()]


def _named(sign: str) -> str:
    shown = f"◌{sign}" if unicodedata.combining(sign) else sign
    return f"{shown!r} (U+{ord(sign):04X} {unicodedata.name(sign, 'unnamed').lower()})"
