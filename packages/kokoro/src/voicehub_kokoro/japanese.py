"""Japanese: Open JTalk reads the words in kana, and a table gives Kokoro's signs for those."""

import re
import threading
import unicodedata
from typing import NamedTuple

from voicehub_kokoro.unspaced import Unspaced, marks

# Each row of the syllabary has a consonant, and its kana for a, i, u, e and o.
_ROWS = """
-アイウエオ -ァィゥェォ kカキクケコ kヵ・・ヶ・ ɡガギグゲゴ sサシスセソ ʣザジズゼゾ
tタチツテト dダヂヅデド nナニヌネノ hハヒフヘホ bバビブベボ pパピプペポ mマミムメモ
jヤ・ユ・ヨ jャ・ュ・ョ ɾラリルレロ βワ・・・・ βヮ・・・・ -・ヰ・ヱヲ vヷヸヴヹヺ
"""
_KANA = {
    kana: consonant.strip("-") + "ʲ" * (vowel == "i" and consonant != "-") + vowel
    for consonant, *row in map(list, _ROWS.split())
    for kana, vowel in zip(row, "aiɯeo", strict=True)
    if kana != "・"
}
_KANA |= {"シ": "ɕi", "ジ": "ʥi", "ヂ": "ʥi", "チ": "ʨi", "ニ": "ɲi", "ヒ": "çi", "フ": "ɸɯ"}
_KANA |= {"ス": "sɨ", "ズ": "zɨ", "ヅ": "zɨ", "ツ": "ʦɨ", "ー": "ː", "ッ": "ʔ", "ン": "ɴ"}
# A small kana takes the place of the vowel before it.
_MORA = re.compile("(?P<kana>[^ァィゥェォャュョーッン])(?P<small>[ァィゥェォャュョ])|.")
_GLIDES = {"イ": "j", "ウ": "β", "ク": "kᵝ", "グ": "ɡᵝ"}
# ン is made where the next consonant is.
_NASALS = {"m": "mpb", "ŋ": "kɡ", "ɲ": "ɲʨʥ", "n": "ntdɾz"}
_AS_KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)}
# Its part of speech for a word that it does not know, of which it may read only some letters.
_UNKNOWN = "フィラー"
# Its dictionary has some as words, as 九九 for the times table, but a code must keep its digits.
_TWO_DIGITS = re.compile("[一二三四五六七八九]{2}")
_LIGATURES = {"tɕ": "ʨ", "dʑ": "ʥ", "ts": "ʦ", "dz": "ʣ", "c\u0327": "ç"}
# Open JTalk refuses over 16 kB.
_STRETCH = re.compile(r".{1,1000}(?:\Z|(?<=[\W])|(?<=[ぁ-ん])(?![ぁ-ん]))|.{1,1000}", re.DOTALL)
_LONGEST_WORD = 40

_lock = threading.Lock()


class _Word(NamedTuple):
    written: str
    #: Empty for marks, and for what Open JTalk cannot read.
    kana: str
    kind: str
    subkind: str


class Japanese(Unspaced):
    code = "ja"
    needs = ("pyopenjtalk",)
    signs = {"&": "アンド", "@": "アット", "#": "シャープ"}  # noqa: RUF012

    def read(self, text: str) -> str:
        groups: list[tuple[str, bool]] = []  # kana or marks, and whether they are kana
        last = _Word("", "", "", "")
        for word in _words(text):
            if word.kana and last.kana and _is_bound(last, word):
                groups[-1] = groups[-1][0] + word.kana, True
            else:
                groups.append((word.kana or word.written, bool(word.kana)))
            last = word
        return " ".join(_sounds(group) if is_kana else marks(group) for group, is_kana in groups)

    def borrowed(self, latin: str) -> str | None:
        """Initials, and the names and loanwords of its dictionary. It would spell any other."""
        kana = []
        for word in latin.split():
            found = _analysed(word) if len(word) < _LONGEST_WORD else []
            is_known = len(found) == 1 and found[0].kana and found[0].kind != _UNKNOWN
            if not (is_known or re.fullmatch("[A-Z]{1,4}", word)):
                return None
            kana.append("".join(one.kana for one in found))
        return " ".join(kana)

    def spell(self, word: str) -> str:
        word = re.sub("[\u0361.]", "", word)
        return re.sub("|".join(_LIGATURES), lambda found: _LIGATURES[found[0]], word)


def _analysed(text: str) -> list[_Word]:
    import pyopenjtalk

    with _lock:
        found = pyopenjtalk.run_frontend(text, iu_pronunciation="YuuBase")
    return [
        _Word(
            unicodedata.normalize("NFKC", one["string"]).replace("...", "…"),
            re.sub("[^ァ-ヺー]", "", one["pron"]),
            one["pos"],
            one["pos_group1"],
        )
        for one in found
    ]


def _words(text: str) -> list[_Word]:
    """Open JTalk's, but with a reading for each letter that it passes over."""
    words: list[_Word] = []
    # It would name some signs, and take others for a face and be silent.
    text = re.sub(r"[^\w\s・]|_", lambda sign: sign[0] if marks(sign[0]).strip() else "｜", text)
    for word in (word for stretch in _STRETCH.findall(text) for word in _analysed(stretch)):
        is_read = word.kana and word.kind != _UNKNOWN
        if is_read and not _TWO_DIGITS.fullmatch(word.written):
            words.append(word)
            continue
        for part in re.findall("[ァ-ヺー]+|.", word.written.translate(_AS_KATAKANA)):
            words.append(_Word(part, _alone(part, words[-1].kana if words else ""), "", ""))
    return words


def _alone(part: str, before: str) -> str:
    """The reading of a run of kana, or of one other character."""
    if part in "々〻ゝゞヽヾ":
        return (before if part in "々〻" else before[-1:]) or "クリカエシ"
    if part[0] in _KANA or part == "〇":
        return part.replace("〇", "ゼロ")
    return "".join(word.kana for word in _analysed(part)) if part.isalnum() else ""


def _is_bound(first: _Word, second: _Word) -> bool:
    """Whether Kokoro learnt the two as one word: a number, or a verb with its ending."""
    is_number = first.subkind == "数" and second.subkind == "数"
    is_verb = first.kind == "動詞" or first.written == "まし"
    is_ending = second.written in ("て", "で", "た", "ます", "ない", "ず")
    is_one_syllable = first.kana[-1] == "ッ" or second.kana[0] in "ーッンァィゥェォャュョ"
    return is_number or (is_verb and is_ending) or is_one_syllable


def _sounds(kana: str) -> str:
    sounds = "".join(map(_mora, _MORA.finditer(kana)))
    for nasal, consonants in _NASALS.items():
        sounds = re.sub(f"ɴ(?=[{consonants}])", nasal, sounds)
    return sounds


def _mora(found: re.Match[str]) -> str:
    if not found["small"]:
        return _KANA[found[0]]
    kana, small = found["kana"], found["small"]
    onset, vowel = _KANA[kana][:-1], _KANA[small][-1]
    if small in "ァィゥェォ":
        if vowel == _KANA[kana][-1].replace("ɨ", "ɯ"):  # it only lengthens the vowel
            return _KANA[kana] + "ː"
        if kana in _GLIDES or not onset:
            return _GLIDES.get(kana, _KANA[kana]) + vowel
        if small != "ィ":
            return onset + vowel
    onset = onset or "j"
    return onset + "ʲ" * (onset[-1] not in "ʲɕʥʨɲçj") + vowel.replace("ɯ", "ɨ")
