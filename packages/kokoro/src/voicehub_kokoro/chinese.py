"""Mandarin: jieba finds the words, pypinyin their syllables, and pinyin-to-ipa their sounds."""

import re
from functools import cache

from voicehub_kokoro.unspaced import Unspaced, marks

# Kokoro has an arrow for each tone, and one sign for each affricate and for the vowel of zhi or zi.
_CHANGES = {"˧˩˧": "↓", "˨˩˦": "↓", "˧˥": "↗", "˥˩": "↘", "˥˥": "→", "˥": "→"}
_CHANGES |= {"ʈʂ": "ꭧ", "tʂ": "ꭧ", "tɕ": "ʨ", "ts": "ʦ", "ɻ\u0329": "ɨ", "ɹ\u0329": "ɨ", "ʐ": "ɻ"}
_CHANGED = re.compile("|".join(_CHANGES))


class Chinese(Unspaced):
    code = "zh"
    needs = ("pinyin_to_ipa", "pypinyin", "rjieba")
    signs = {"&": "和", "@": "艾特", "#": "井号"}  # noqa: RUF012

    def read(self, text: str) -> str:
        import rjieba
        from pypinyin import Style, lazy_pinyin

        def sounds(word: str) -> str:
            # What has no pinyin comes back behind a sign that no syllable has.
            syllables = lazy_pinyin(word, Style.TONE3, lambda rest: f"\0{rest}")
            return "".join(marks(one) if one[0] == "\0" else _syllable(one) for one in syllables)

        return " ".join(map(sounds, rjieba.cut(text)))

    def spell(self, word: str) -> str:
        return _spelt(word)


@cache
def _syllable(pinyin: str) -> str:
    from pinyin_to_ipa import pinyin_to_ipa

    return _spelt("".join(pinyin_to_ipa(pinyin)[0]))


def _spelt(ipa: str) -> str:
    return _CHANGED.sub(lambda found: _CHANGES[found[0]], re.sub("[\u032f\u0361.]", "", ipa))
