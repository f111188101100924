"""Fields: a code that Word does not show, and then mostly a stored result that it does."""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from voicehub_narrate.documents.formats.docx.elements import holds, is_on, number, value
from voicehub_narrate.documents.formats.docx.symbols import inserted
from voicehub_narrate.documents.omissions import NOTE_MARKS

_SYMBOL = re.compile(r"(0x[0-9a-f]{1,6}|\d{1,7})\b", re.IGNORECASE)
_FONT = re.compile(r'\\f\s*(?:"([^"]*)"|(\w+))')
# A second mark for a note. Without the switch it is a number in the sentence: "see note 3".
_NOTE_MARK = re.compile(r"NOTEREF .*\\f\b.*", re.IGNORECASE)


@dataclass
class Field:
    #: The element that opens it.
    opening: Element
    codes: list[str] = field(default_factory=list)
    has_result: bool = False

    @property
    def code(self) -> str:
        return "".join(self.codes).strip()


def scan(root: Element) -> tuple[dict[Element, str], dict[Element, Field]]:
    """Why some texts are not spoken, and each field by the element that ends it.

    A field that is never closed hides nothing.
    """
    unspoken: dict[Element, str] = {}
    ends: dict[Element, Field] = {}
    texts: list[Element] = []
    #: Each with the count of texts before it, and whether its code is over.
    unclosed: list[tuple[Field, int, bool]] = []
    for element in root.iter() if holds(root, "fldChar") else ():
        if element.tag in ("t", "instrText") and unclosed and not unclosed[-1][2]:
            unclosed[-1][0].codes.append(element.text or "")
        if element.tag in ("t", "sym"):
            texts.append(element)
        elif element.tag == "fldChar":
            kind = element.get("fldCharType")
            if kind == "begin":
                unclosed.append((Field(element), len(texts), False))
            elif unclosed:
                found, start, is_past_code = unclosed.pop()
                if not is_past_code:
                    unspoken |= dict.fromkeys(texts[start:], "the codes of fields")
                    del texts[start:]
                if kind == "separate":
                    unclosed.append((found, start, True))
                else:
                    found.has_result = len(texts) > start
                    ends[element] = found
                    if len(texts) == start + 1 and _NOTE_MARK.fullmatch(found.code[:200]):
                        unspoken[texts[start]] = NOTE_MARKS
    return unspoken, ends


def shown(found: Field) -> str | None:
    """What Word shows for a field that stores no result; `None` if only Word can tell."""
    name, _, rest = found.code.partition(" ")
    rest = rest.strip()
    match name.upper():
        case "MACROBUTTON" | "GOTOBUTTON":
            return rest.partition(" ")[2]
        case "FORMCHECKBOX":
            paths = (".//checkBox/checked", ".//checkBox/default")
            states = (state for path in paths for state in found.opening.iterfind(path))
            return "☑" if is_on(next(states, None)) else "☐"
        case "FORMDROPDOWN":
            entries = [entry.get("val", "") for entry in found.opening.iter("listEntry")]
            chosen = value(found.opening, ".//result") or value(found.opening, ".//default")
            return dict(enumerate(entries)).get(number(chosen, 0), "")
        case "SYMBOL" if code := _SYMBOL.match(rest):
            font = _FONT.search(rest)
            base = 16 if code[1].lower().startswith("0x") else 10
            return inserted(code[1], (font[1] or font[2] or "") if font else "", base)
        case "EQ" | "LISTNUM" | "AUTONUM" | "AUTONUMLGL" | "AUTONUMOUT" | "DATE" | "TIME":
            return None
    return ""
