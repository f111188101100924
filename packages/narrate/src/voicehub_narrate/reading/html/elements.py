"""The kinds of HTML element."""

import re

HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = {
    *HEADINGS,
    *re.findall(
        r"\w+",
        "address article aside blockquote body caption center dd details div dl dt figcaption "
        "figure footer header hr html li main nav ol p pre section summary table tbody tfoot "
        "thead tr ul",
    ),
}
SILENT = {
    "annotation-xml",
    "epub:case",  # its epub:default says the same
    *re.findall(r"\w+", "annotation audio head iframe rp rt script style svg template title video"),
}
VOID = set(re.findall(r"\w+", "area base br col embed hr img input link meta source track wbr"))
#: A tag of any other name is the model's, such as <sigh>.
ELEMENTS = {
    *BLOCKS,
    *SILENT,
    *VOID,
    *re.findall(
        r"\w+",
        "a abbr acronym b bdi bdo big button cite code colgroup del dfn em font i ins kbd label "
        "mark math nobr picture q ruby s samp small span strike strong sub sup td th time tt u var "
        "mfrac mi mn mo mroot mrow msqrt msub msubsup msup mtext semantics",
    ),
}
