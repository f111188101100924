"""The kinds of HTML element."""

import re

from voicehub_narrate.documents.omissions import HIDDEN, PICTURES, STRUCK

HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = {
    *HEADINGS,
    *re.findall(
        r"\w+",
        "address article aside blockquote body caption center dd details dialog div dl dt fieldset "
        "figcaption figure footer form header hgroup hr html legend li main menu nav ol p pre "
        "search section summary table tbody tfoot thead tr ul",
    ),
}
#: These stand in a line, but each in a box of its own, so no word runs on through them.
BOXES = set(re.findall(r"\w+", "button foreignobject input label option select svg textarea"))
#: What they hold is for a program, and is no text.
MACHINERY = set(re.findall(r"\w+", "head metadata rp script style"))
#: Their text is not shown, for this reason.
UNSHOWN = {
    **dict.fromkeys(("audio", "canvas", "iframe", "video"), "stand-ins for media"),
    **dict.fromkeys(("datalist", "noembed", "noframes", "template"), HIDDEN),
    **dict.fromkeys(("del", "s", "strike"), STRUCK),
    **dict.fromkeys(("desc", "title"), PICTURES),
    "epub:case": "alternatives that the book also has as text",
    "rt": "ruby readings",
}
#: Their text is in no `Span`: HTML and XML do not read it alike.
UNCOUNTED = {"iframe", "noembed", "noframes", "script", "style", "title"}
VOID = set(re.findall(r"\w+", "area base br col embed hr img input link meta source track wbr"))
#: A tag of any other name is the model's, such as <sigh>.
ELEMENTS = {
    *BLOCKS,
    *MACHINERY,
    *UNSHOWN,
    *VOID,
    *re.findall(
        r"[\w-]+",
        "a abbr acronym b bdi bdo big button cite code colgroup dfn em font i ins kbd label mark "
        "nobr optgroup option picture q ruby samp select small span strong sub sup svg td textarea "
        "th time tt u var annotation annotation-xml math mfrac mi mn mo mroot mrow msqrt msub "
        "msubsup msup mtext semantics",
    ),
}
