"""Roman numerals in names and headings."""

from voicehub_text.forms.english import words
from voicehub_text.forms.rules import Match, Reading, Style, after, before, rule
from voicehub_text.words import roman_value

#: What is counted in long series, where `XL` and `CI` are numbers too.
_DIVISIONS = r"chapters?|chap\.|ch\.|books?|volumes?|vols?\.|parts?|canto|psalm|sonnet|bowl|pp?\."
_SERIES = (
    r"acts?|scene|section|article|title|war|phase|stage|type|class|grade|level|tier|episode|table"
    r"|figure|plate|appendix|schedule|division|mark|letter|adventure|stave|lesson|unit|vatican"
)
_RULERS = (
    "Henry|Edward|George|William|Richard|Charles|James|John|Elizabeth|Mary|Louis|Philip|Francis"
    "|Napoleon|Frederick|Wilhelm|Otto|Ferdinand|Leopold|Joseph|Peter|Ivan|Catherine|Alexander"
    "|Nicholas|Paul|Pius|Leo|Benedict|Gregory|Clement|Innocent|Urban|Boniface|Sixtus|Julius"
    "|Alfonso|Felipe|Carlos|Gustav|Gustavus|Christian|Frederik|Harald|Olaf|Constantine|Justinian"
    "|Ramesses|Ramses|Thutmose|Amenhotep|Ptolemy|Cleopatra|Darius|Xerxes|Mehmed|Suleiman|Robert"
    "|David|Albert|Isabella|Margrethe|Maximilian|Ludwig|Rama|Abdullah|Emmanuel|Harold|Thomas"
)
#: After a lone `I`, these show that it is not the pronoun.
_NOT_PRONOUN = (
    r"\s*$|[.,:;)!?–—]|--|['’]s\b|\s+(?:of|is|and|in|to|through|has|covers|[A-Z])\b|\s*\n"
)


@rule(
    r"(?<![\w'’&/])(?:[IVXLCDM]{1,15}|[ivxlc]{1,9}|[Ⅰ-ⅿ]{1,4})(?![\w&/+#]|['’](?!s\b)|\.\w|-[a-z])"
)
def numeral(found: Match, style: Style) -> Reading:
    """`Chapter IV`, `Henry VIII`. Letters that may be a word or initials need a cue."""
    written = found[0]
    if written == "I" and not style.heading and not before(found, r"\b[A-Z]\w+\.?\s|vol\. "):
        return None  # the pronoun, which is too common to test against every cue
    if not (number := roman_value(written)):
        return None
    if written.isupper() and number < 40 and _follows_ruler(found):
        return f"the {words.ordinal(number, style).capitalize()}"
    return words.cardinal(str(number), style) if _is_number(found, style, number) else None


def _follows_ruler(found: Match) -> bool:
    titled = r"(?:King|Queen|Pope|Emperor|Empress|Tsar|Czar|Sultan|Pharaoh|Prince) [A-Z]\w+"
    if len(found[0]) > 1:  # an heir, too: John D. Rockefeller III
        heir = rf"(?:{_RULERS})(?: [A-Z]\.)? [A-Z][a-z]+,?"
        return bool(before(found, rf"\b(?:(?i:{_RULERS})|{titled}|{heir})\s"))
    if after(found, r"\. [A-Z]") and not before(found, rf"\b{titled}\s"):  # a middle initial
        return False
    if found[0] != "I":
        return bool(before(found, rf"\b(?:{_RULERS}|{titled})\s"))
    # "I told John I was late."
    is_sure = before(found, rf"\b{titled}\s") and after(found, r" (?:was|had|\w+ed)\b")
    return bool(is_sure or (before(found, rf"\b(?:{_RULERS})\s") and after(found, _NOT_PRONOUN)))


def _is_number(found: Match, style: Style, number: int) -> bool:
    written = found[0]
    if not written.isascii():
        return True
    if style.heading and found.start() == 0 and after(found, r"\s*$|[.:)]|\s+[-–—]"):
        is_letter = len(written) == 1 and number > 10 and after(found, r"[.:)]?\s+\S")
        return number < 400 and not is_letter
    if cue := before(found, rf"\b(?i:(?P<long>{_DIVISIONS})|{_SERIES})\s"):
        is_named = cue[0][0].isupper() or "." in cue[0]
        if written == "I":
            is_sure = style.heading or before(found, r"(?i:world war|chapter|phase|type)\s")
            return is_named and bool(is_sure or after(found, _NOT_PRONOUN))
        if len(written) == 1:  # "Part C" and "Type X" are letters
            is_chapter = cue[0].lower().startswith("chap") and number <= 100
            return is_named and (is_chapter or (number <= 10 and bool(cue["long"] or number == 5)))
        if number < 40 or (cue["long"] and is_named and number < 400):
            return True
    if len(written) == 1 or number >= 40 or written.upper() in ("XX", "XXX"):
        return False
    if written.upper() not in ("IV", "VI", "XI"):
        return True
    # These are also a drip, an editor and a name.
    is_label = before(found, r"^\(?|[(\n]") and after(found, r"[.)]")
    is_sequel = written.isupper() and before(found, r"\b(?!The|An|Start|Give)[A-Z][a-z]+ ")
    return bool(is_label or is_sequel or before(found, r"\b[IVX]+(?:,|,? and| or| to) "))
