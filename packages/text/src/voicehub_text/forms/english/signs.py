"""Signs of mathematics and print, and numbers that are raised, lowered or circled."""

import re
import unicodedata

from voicehub_text.forms.english import words
from voicehub_text.forms.groups import NO_BASE
from voicehub_text.forms.names import OPERATORS, SIGNS, table
from voicehub_text.forms.rules import Match, Reading, Style, after, any_of, before, rule

_NAMES = SIGNS | OPERATORS | {"==": "equals", "!=": OPERATORS["≠"]}
_SYMBOLS = {sign: _NAMES[sign] for sign in "∈∊∉∋⊂⊃∪∩∅∀∃∄¬∧∨≠≡≅∝±∓×⋅÷−√∞∂∇∆∠∴∵⊥∥⇒⟹⇔⟺"}
_SYMBOLS |= {sign: _NAMES[sign].removeprefix("is ") for sign in "≤⩽≦≥⩾≧≈≃≪≫"}
_SYMBOLS |= table("""
    ⊆=is a subset of; ⊇=is a superset of; ∛=the cube root of; ∑=the sum of; ∏=the product of
    ∫=the integral of; §=section; §§=sections; ¶=paragraph; №=number; ℝ=R; ℕ=N; ℤ=Z; ℚ=Q; ℂ=C
    ℃ °C=degrees Celsius; ℉ °F=degrees Fahrenheit
""")
_OPERATORS = _NAMES | table("x=by; → ->=to")
_PREFIXES = table("#=number; ~=about; <=less than; >=more than; +=plus")
#: The rest of an equation: no word and no end of a clause.
_TERMS = r"(?:(?![A-Za-z]{3}|[.,;] ).)+"
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
#: The end of a remark in brackets, or a short word that is no product. "in²" is an area.
_PROSE = r"[ (][A-Za-z]{4,}\)|\b(?:[Ii][fst]|[bhmw]e|[dgnst]o|o[fnr]|u[ps]|U[KNS]|EU|AI)"


@rule(any_of(_SYMBOLS))
def symbol(found: Match, style: Style) -> Reading:
    """`∈`, `≤`, `§`."""
    if found[0] == "¶" and not after(found, r" ?\d"):  # a heading's link
        return None
    is_clause = "than" in _SYMBOLS[found[0]] and before(found, r"(?:\d|\b[A-Za-z]|\)) ?")
    return f"is {_SYMBOLS[found[0]]}" if is_clause else _SYMBOLS[found[0]]


@rule(
    r"(?<=[\w)%])(?P<left> ?)(?P<sign>[<>!=]=|->|[-+*/^=<>&→]|(?<=\d )x(?= \d))"
    r"(?P<right> ?)(?=[\w($£€√.−-])"
)
def operator(found: Match, style: Style) -> Reading:
    """`6 * 7`, `x=2`, "Tom & Ann". An operand is a number or a single letter."""
    sign, is_spaced = found["sign"], bool(found["left"] and found["right"])
    if sign in ("&", "→", "->"):
        return {"sign": _OPERATORS[sign]} if is_spaced else None
    operand = r"\d" if sign in ("x", "/") else r"\d|(?<![A-Za-z])[A-Za-z]\b|[()%²³]"
    if not (before(found, operand) and after(found, rf"[-−$£€√.]?(?:{operand})")):
        return None
    if found[0] == " <" and after(found, r"3(?![\d.,]*\d)"):  # it may be a heart: "I <3 you"
        return None
    if sign == "-" and not (is_spaced and _is_in_a_formula(found)):
        return None
    if sign in ("x", "/", "*") and bool(found["left"]) != bool(found["right"]):
        return None
    if not is_spaced and (sign in ("x", "/") or (sign == "*" and not after(found, r"\d"))):
        return None
    if sign in ("x", "/") and after(found, r"[\d.,]+ ?="):
        return {"sign": "divided by" if sign == "/" else "times"}
    if sign == "x" and after(found, r"[\d.,]+ ?(?:[kmc]?[glL]|oz|lbs?)\b"):  # "2 x 400g"
        return {"sign": "times"}
    if sign == "/":  # it may only part two things
        return None
    return {"sign": _OPERATORS[sign]}


@rule(r"(?<=\w )>(?= [A-Z])")
def step(found: Match, style: Style) -> Reading:
    """The `>` of "File > Open" only parts the steps through a menu."""
    menu = r"\b(?:File|Edit|View|Tools|Help|Settings|Preferences|Options|Menu|Home|Start|Insert)"
    way = r"(?i:\b(?:go to|open|click|choose|select|tap|under)) [A-Z]"
    return found[0] if before(found, rf"(?:{menu}|{way})[\w >]* ") else None


@rule(r"(?<![^\s(\"“])[*#](?![*#]|[^\W\d])")
def key(found: Match, style: Style) -> Reading:
    """A telephone's keys: "press *", "the # key"."""
    verb = r"(?i:\b(?:press|dial|enter|hit|tap|push|followed by)(?:e[sd]|ing|s)?)"
    is_pressed = before(found, rf"{verb}(?: (?:the|[\d*#]+,?|then|and|or))* [\"“]?")
    if not (is_pressed or after(found, r"[\"”]? (?:key|button)\b")):
        return None
    if found[0] == "#" and after(found, r"\d"):  # "hit #1"
        return None
    return "star" if found[0] == "*" else "hash" if words.is_british(style) else "pound"


def _is_in_a_formula(found: Match) -> bool:
    return bool(after(found, rf"{_TERMS} =|[xyzn]\b") or before(found, rf"= {_TERMS}|\b[xyzn]"))


@rule(r"(?<![^\s(\0])[#~<>+](?=[$£€]?\d)")
def prefix(found: Match, style: Style) -> Reading:
    """`#1`, `~5`, `<10`. A colour, such as `#00ff00`, has no number."""
    return None if found[0] == "#" and after(found, r"\d+[A-Za-z]") else _PREFIXES[found[0]]


@rule(
    r"(?<![<>=!-])(?:[<>]=?|!=)(?= ?[-−$£€.]?\d)"
    r"|(?<=\w )(?:<=?|[>!]=)(?= [A-Za-z]+\b(?![:@]|\.\w))"  # not "Ann < ann@example.org >"
)
def comparison(found: Match, style: Style) -> Reading:
    """`age > 18`, `count <= limit`. A voice would drop the sign, or say only "equals"."""
    # `>` also quotes a line, and parts the steps of "File > Open".
    is_step = not (before(found, r"[\w,:(] ?") and after(found, r" ?[-−$£€]?[\d.,]++(?![A-Z]| >)"))
    return None if found[0] == ">" and is_step else _NAMES[found[0]].removeprefix("is ")


@rule(r"(?<=\b[A-G])(?:#(?![\w#])|[♯♭])")
def sharp(found: Match, style: Style) -> Reading:
    """`C#`, `B♭`."""
    return "flat" if found[0] == "♭" else "sharp"


@rule(rf"[⁺⁻]?[{_RAISED}]++|ⁿ")
def power(found: Match, style: Style) -> Reading:
    """`x²`, `10⁻³`. After a word or a stop, a raised number is a note's mark."""
    if before(found, r"[A-Za-z][.!?][\"”’]?") and found[0][0] in _RAISED:
        # Left in place, it would make a voice say the stop: "cheap dot one".
        return f" Note {words.cardinal(unicodedata.normalize('NFKC', found[0]), style)}."
    if not before(found, r"\d|\)|(?<![A-Za-z'’])[A-Za-zα-ω]{1,2}"):
        return None
    plain = unicodedata.normalize("NFKC", found[0])
    said = plain if plain == "n" else words.cardinal(plain, style)
    if before(found, f"{NO_BASE}|{_PROSE}"):
        return f" superscript {said}"
    return {"2": "squared", "3": "cubed"}.get(plain, f"to the power of {said}")


@rule(r"[₀-₉]++|[①-⒛⓪-⓿❶-➓㉑-㉟㊱-㊿]")
def enclosed_number(found: Match, style: Style) -> Reading:
    """`①`, `⑵`, and the lowered number of `H₂O`."""
    if re.match("[₀-₉]", found[0]):
        return words.cardinal(unicodedata.normalize("NFKC", found[0]), style)
    return words.cardinal(str(int(unicodedata.numeric(found[0]))), style)
