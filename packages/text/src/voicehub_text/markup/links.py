"""Links, images and addresses. Of an address, a reader says only the site."""

from collections.abc import Callable

import regex

from voicehub_text.markup import commonmark
from voicehub_text.markup.cursor import Cursor
from voicehub_text.phonemes import given_in

#: What a formula's * or a call's bracket follows. Not Chinese, where marks touch their neighbours.
OPERAND = regex.compile(r"[\p{Latin}\p{Greek}\d)\]]")
LABEL = r"\[(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]{0,200}+\]){0,200}+)\]"

_LINK = regex.compile(rf"!?{LABEL}\((?P<address>(?:[^()\n]|\([^()\n]{{0,200}}+\)){{0,2000}}+)\)")
_BEFORE_WORDS = regex.compile(_LINK.pattern + r"[^\w\n!]{0,8}+\w")
_REFERENCE = regex.compile(rf"(?<![\w\]])(?=\[\D){LABEL}\[(?P<name>[\w -]{{0,40}}+)\]")
_NOTE = regex.compile(r"(?<=\S)\[\^\w{1,20}+\]")
# An aside, and no address: "[sic](1999)", "[Name](optional)", "[S1](sighs)", "[Fee]($5)".
_ASIDE = regex.compile(r"(?i)(?!(?:url|link)\Z)(?:[\p{L} ,'!?-]{3,}|\W?\d[\d ,.%-]*)")
# "[laugh](a)" and "[S2][sigh]" are a model's tags.
_TAGS = regex.compile(r"(?:\[(?:[a-z_ ]+|[A-Z]+\d*)\]){2}|\[(?:[a-z_]+|[A-Z]+\d+)\]\(\p{L}\p{L}?\)")
_ADDRESS = regex.compile(
    r"(?s)(https?://(?:[^\s<>`*|\"—…\[\p{Han}\u3000-\u30ff\uff00-\uffef]|(?<!\))\[){1,2000}+)."
)
_HOST = regex.compile(r"\w+://(?:[^/@]*@)?(?:www\.)?([^/?#]*)")
_AUTOLINK = regex.compile(r"<(?:https?://|mailto:|[\w.+-]{1,64}+@)[^\s<>|]{1,2000}+>")


def link(cursor: Cursor, read_label: Callable[[Cursor], object], *, is_value: bool) -> bool:
    """Say a link's label; and an image's, if it `is_value` or words follow it on its line."""
    before = cursor.text[cursor.index - 1]
    if before == "\x1b":  # a terminal's colour
        return False
    if found := cursor.peek(_NOTE):
        cursor.drop(len(found[0]))
        return True
    if found := cursor.peek(_LINK):
        rule = "image" if found[0][0] == "!" else "link"
        if OPERAND.match(before) and rule == "image":  # "Done![Open it](/a)" has a link
            cursor.replace(1, "! ")
            return True
        if rule == "image" and any(given_in(found[0])):  # "Stop![Ann](/æn/)" has no picture
            return False
        is_a_call = OPERAND.match(before) and found["address"].isalnum()  # "f[0](x)"
        # The label is read below. Left in, one that holds a picture would be parsed twice.
        bare = f"{'![' if rule == 'image' else '['}x]({found['address']})"
        if is_a_call or _ASIDE.fullmatch(found["address"]):
            return False
        if commonmark.inline(rule, bare)[0] != len(bare):
            return False
    elif not (found := cursor.peek(_REFERENCE)) or not _adds_nothing(found["name"], found["label"]):
        return False
    if _TAGS.fullmatch(found[0]):
        return False
    if found.re is _LINK and found[0].startswith("[]"):
        cursor.replace(len(found[0]), _host(found["address"]))
        return True
    if found[0][0] != "!" or is_value or cursor.peek(_BEFORE_WORDS):
        read_label(cursor.part(*found.span("label")))
    cursor.drop(len(found[0]))
    return True


def _adds_nothing(name: str, label: str) -> bool:
    """Its definition comes too late to tell [the docs][1] from [Ann Lee][Director]."""
    return (name.isdecimal() and len(name) < 3) or name.lower() in ("", *label.lower().split())


def autolink(cursor: Cursor) -> bool:
    """Say the site of an address in angle brackets."""
    if (found := cursor.peek(_AUTOLINK)) and commonmark.inline("autolink", found[0])[0]:
        cursor.replace(len(found[0]), _host(found[0][1:-1].removeprefix("mailto:")))
        return True
    return False


def address(cursor: Cursor) -> bool:
    """Say the site of a bare address."""
    if not (found := cursor.peek(_ADDRESS)):
        return False
    written = _unpunctuated(found[1])
    cursor.replace(len(written), _host(written))
    return True


def with_sites(text: str) -> str:
    """A whole text, with the site in place of each bare address."""

    def site(found: regex.Match[str]) -> str:
        written = _unpunctuated(found[1])
        return _host(written) + found[0][len(written) :]

    return _ADDRESS.sub(site, text + "\n")[:-1]


def _unpunctuated(address: str) -> str:
    address = address.rstrip(".,;:!?'’”_~]")
    return address.rstrip(").,;:!?") if address.count(")") > address.count("(") else address


def _host(written: str) -> str:
    return found[1] if (found := _HOST.match(written)) else written
