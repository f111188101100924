"""The few words that stand for marks, in the language of the voice."""

import re

_OTHER_CODES = {"eng": "en", "zho": "zh", "cmn": "zh", "jpn": "ja", "nb": "no"}
_ENGLISH = "yes, no, checked, not checked, blank, crossed"
_WORDS = {
    "ar": "نعم, لا, محدد, غير محدد, فارغ",
    "cs": "ano, ne, zaškrtnuto, nezaškrtnuto, prázdné",
    "da": "ja, nej, markeret, ikke markeret, tom",
    "de": "ja, nein, abgehakt, nicht abgehakt, leer",
    "el": "ναι, όχι, επιλεγμένο, μη επιλεγμένο, κενό",
    "es": "sí, no, marcado, sin marcar, vacío",
    "fa": "بله, خیر, انتخاب شده, انتخاب نشده, خالی",
    "fi": "kyllä, ei, valittu, ei valittu, tyhjä",
    "fr": "oui, non, coché, non coché, vide",
    "hi": "हाँ, नहीं, चिह्नित, चिह्नित नहीं, खाली",
    "hu": "igen, nem, bejelölve, nincs bejelölve, üres",
    "id": "ya, tidak, dicentang, tidak dicentang, kosong",
    "it": "sì, no, spuntato, non spuntato, vuoto",
    "ja": "はい, いいえ, チェック済み, 未チェック, 空欄",
    "ko": "예, 아니요, 선택됨, 선택 안 됨, 빈칸",
    "nl": "ja, nee, aangevinkt, niet aangevinkt, leeg",
    "no": "ja, nei, avkrysset, ikke avkrysset, tom",
    "pl": "tak, nie, zaznaczone, niezaznaczone, puste",
    "pt": "sim, não, marcado, não marcado, vazio",
    "ro": "da, nu, bifat, nebifat, gol",
    "ru": "да, нет, отмечено, не отмечено, пусто",
    "sv": "ja, nej, markerad, inte markerad, tom",
    "tr": "evet, hayır, işaretli, işaretsiz, boş",
    "uk": "так, ні, позначено, не позначено, порожньо",
    "vi": "có, không, đã chọn, chưa chọn, trống",
    "zh": "是, 否, 已勾选, 未勾选, 空白",
}


def language_code(language: str | None) -> str:
    """`de` for `de-AT`. With no language, it is `en`."""
    code = re.split("[-_]", (language or "en").lower())[0]
    return _OTHER_CODES.get(code, code)


def word_for(english: str, language: str | None) -> str:
    """For `yes`, `no`, `checked`, `not checked`, `blank` or `crossed`. English is the default."""
    own = _WORDS.get(language_code(language), _ENGLISH).split(", ")
    return dict(zip(_ENGLISH.split(", "), own, strict=False)).get(english, "X")  # a box's cross
