"""A lexicon in PLS, the W3C's Pronunciation Lexicon Specification."""

from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from voicehub import InvalidInputError

MAX_BYTES = 2**22
_LINE = " line"  # no attribute can have this name


def is_pls(path: Path) -> bool:
    """By its suffix."""
    return path.suffix.lower() in (".pls", ".xml")


def read_pls(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each word, its alias or its /phonemes/, and its place. A word's first entry counts."""
    root, seen = _parsed(path), set[str]()
    if root.tag != "lexicon":
        _refuse(path, root, "a PLS file's root is <lexicon>.")
    for lexeme in root:
        if lexeme.tag in ("meta", "metadata"):
            continue
        words = [_text(each) for each in lexeme.findall("grapheme")]
        ways = [each for each in lexeme if each.tag in ("phoneme", "alias")]
        if lexeme.tag != "lexeme" or not (words and ways):
            _refuse(path, lexeme, "write a <lexeme> with a <grapheme>, and a <phoneme> or <alias>.")
        if lexeme.get("role"):
            _refuse(path, lexeme, "role is not supported: an entry holds for each use of its word.")
        way = next((each for each in ways if each.get("prefer") == "true"), ways[0])
        alphabet = way.get("alphabet", root.get("alphabet", "ipa"))
        if way.tag == "phoneme" and alphabet.lower() != "ipa":
            _refuse(path, way, f"the alphabet {alphabet[:40]!r} is not supported. Write it in ipa.")
        said = f"/{_text(way).strip('/[]')}/" if way.tag == "phoneme" else _text(way)
        for word in words:
            if word not in seen:
                seen.add(word)
                yield word, said, _place(path, lexeme)


def _parsed(path: Path) -> Element:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InvalidInputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB.")
    parser, tree = expat.ParserCreate(), TreeBuilder()

    def start(name: str, attributes: dict[str, str]) -> None:
        tree.start(name.rpartition(":")[2], {**attributes, _LINE: str(parser.CurrentLineNumber)})

    def refuse_doctype(*_: object) -> None:
        raise InvalidInputError(f"{path}: a DOCTYPE, and so an entity of your own, is refused.")

    parser.StartElementHandler, parser.EndElementHandler = start, tree.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = tree.data, refuse_doctype
    try:
        parser.Parse(data, True)
    except InvalidInputError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:  # or an unknown encoding
        raise InvalidInputError(f"{path} is not well-formed XML: {error}.") from None
    return tree.close()


def _text(element: Element) -> str:
    return "".join(element.itertext()).strip()


def _place(path: Path, element: Element) -> str:
    return f"{path}, line {element.get(_LINE)}"


def _refuse(path: Path, element: Element, problem: str) -> NoReturn:
    raise InvalidInputError(f"{_place(path, element)}: {problem}")
