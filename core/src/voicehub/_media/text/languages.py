"""Language names and codes, for the languages that open speech models commonly list."""

import re

# English name, then ISO 639 codes (the usual one first) and other names.
_TABLE = """
Arabic ar ara; Bengali bn ben; Bulgarian bg bul; Cantonese yue; Catalan ca cat;
Chinese zh zho chi cmn mandarin; Croatian hr hrv; Czech cs ces cze; Danish da dan;
Dutch nl nld dut; English en eng; Estonian et est; Finnish fi fin; French fr fra fre;
German de deu ger; Greek el ell gre; Hebrew he heb; Hindi hi hin; Hungarian hu hun;
Icelandic is isl ice; Indonesian id ind; Italian it ita; Japanese ja jpn; Korean ko kor;
Latvian lv lav; Lithuanian lt lit; Macedonian mk mkd mac; Malay ms msa may; Nepali ne nep;
Norwegian no nor; Persian fa fas per farsi; Polish pl pol; Portuguese pt por;
Romanian ro ron rum; Russian ru rus; Serbian sr srp; Slovak sk slk slo; Slovenian sl slv;
Spanish es spa; Swahili sw swa; Swedish sv swe; Tagalog tl tgl fil filipino; Tamil ta tam;
Telugu te tel; Thai th tha; Turkish tr tur; Ukrainian uk ukr; Urdu ur urd; Vietnamese vi vie;
Welsh cy cym wel; Esperanto eo epo; Latin la lat; Auto auto
"""
_ROWS = {word.lower(): row for row in map(str.split, _TABLE.split(";")) for word in row}


def _row(language: str) -> list[str] | None:
    # Drop a region ("en-US") or a gloss ("Persian (Farsi)"), which no engine acts on.
    bare = re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)+|(\w+) \(\w+\)", language.strip().lower())
    return _ROWS.get(bare[1] or bare[2] if bare else language.strip().lower())


def language_name(language: str) -> str:
    """The English name of a language. One that is not in the table is returned as it is."""
    row = _row(language)
    return row[0] if row else language.strip()


def language_code(language: str) -> str | None:
    """The usual ISO 639 code of a language in the table."""
    row = _row(language)
    return row[1] if row else None
