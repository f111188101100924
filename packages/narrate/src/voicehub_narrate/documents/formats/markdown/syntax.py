"""The parser of a book's Markdown. Each rule that takes letters for markup says which."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from html import escape
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from voicehub.internal import SPEECH_TAG
from voicehub_narrate.documents.html.elements import ELEMENTS
from voicehub_narrate.documents.numerals import raised
from voicehub_narrate.documents.omissions import COMMENTS, Omissions
from voicehub_narrate.documents.tags import GIVEN
from voicehub_text.internal import (
    Given,
    dash,
    find_formulas,
    given_in,
    only_shown,
    speech_tags,
    with_sites,
)

MAX_NESTING = 40
TAG_NAME = re.compile(r"</?([A-Za-z][\w-]*)")
_DEFINITION = re.compile(r"\[(.{1,999}?)\]:\s*(\S{0,999}?(?:[/#]|\w[.:]\w|<>))")
_FENCE_END = re.compile(r"^[ \t>]*+(`{3,20}|~{3,20})[`~]*+[ \t]*+$", re.MULTILINE)
# A fence may name a language and settings. Anything else there is words.
_LANGUAGE = re.compile(r"""(?:[\w+#.:/=-]++)?(?:[ ,]*+(?:\{.*\}|[\w-]++=(?:".*?"|\S+)))*+""")
# What opens a block of HTML that blank lines do not end.
_RAW = re.compile(r"<(?:(script|pre|style|textarea)\b|!--|\?|!\[CDATA\[)", re.IGNORECASE)
_RAW_ENDS = {"<!--": "-->", "<?": "?>", "<![cdata[": "]]>"}
_ATTRIBUTE = r"""(?:[#.][A-Za-z][\w:.-]*+|[\w-]++=(?:"[^"]{0,200}"|[\w.%]++))"""
_ATTRIBUTES = rf"\{{{_ATTRIBUTE}(?:\s{_ATTRIBUTE}){{0,20}}\}}"
# Pandoc's {#id} and {-} after a heading, its ::: fences, and the marks of GitHub's [!NOTE].
_HEADING_ATTRIBUTES = re.compile(rf"(?:\{{-\}}|{_ATTRIBUTES})$")
_FENCES_AND_ALERTS = re.compile(r"^:::+(?: *(?:\{[^{}\n]*\}|[\w-]+))? *$|\A\[!(\w+)\]", re.M)
_ADDRESS = re.compile(r"https?://\S+")
_TASK = re.compile(r"\A\[([ xX])\](?=\s)")
# Its [words]{.class}, the {width="2in"} after an image, and H~2~O.
_SPAN = re.compile(rf"\[([^\[\]]{{0,999}})\]{_ATTRIBUTES}|(?<=[A-Za-z])~(\d{{1,3}})~")
# Its 10^6^ and 1^st^, but not 2^3^4.
_RAISED = re.compile(r"(?<=\S)\^([-+−]?\w{1,4})\^(?![\w(])")
_AFTER_AN_ELEMENT = re.compile(rf"(?:^|(?<=\])){_ATTRIBUTES}")
# 2*3*4 and x**2 + y**2 hold no emphasis, though "the *p*s" does. <speaker:1> is not a link.
# Nor are f[0](1) and [sic](1999), which would lose their figures.
_LITERAL = re.compile(
    r"(?:(?<=\d)|(?<=\b[a-z]))\*\*?(?=\d|[a-rt-z]\b)|<\w{1,20}:\w{1,20}>"
    r"|(?<=[A-Za-z\d)\]])\[\w{1,20}\]\(\w{1,20}\)|\[[\w ]{1,40}\]\([$€£]?\d[\d ,.%-]{0,20}\)"
)
# ">5 mg", and "> 5 mg" under a label, are limits and not quotations.
_LIMIT = re.compile(r">[\d=$£€]|(?<=:\n)> [$£€]?\d[\d.,]{0,30}+ ?[^\s.!?]{0,20}+ *+$", re.M)
_FIGURE = re.compile(r"([-+*] )?[−+× ]*+[$£€¥]?\d[\d.,]*+(?<!\.)")
_AMOUNT = re.compile(r"\*{0,3}(?:[$£€¥]|\.?\d)")

_InlineRule = Callable[[StateInline, bool], bool]


class Syntax:
    """A parser for one file."""

    def __init__(self, omissions: Omissions, language: str) -> None:
        self._omissions, self._language = omissions, language
        self._formulas = lru_cache(MAX_NESTING)(_formulas)
        self._speech_tags = lru_cache(MAX_NESTING)(_speech_tags)
        self._given = lru_cache(MAX_NESTING)(_given)
        self._ends: dict[str, int] = {}
        self._fence_ends: dict[str, int] | None = None
        options = {"maxNesting": MAX_NESTING, "store_labels": True}
        parser = self.parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
        parser.normalizeLinkText = lambda link: link  # type: ignore[method-assign]
        # Moved to the end, a note that has no mark, or whose label is used again, would be lost.
        parser.use(footnote_plugin, inline=False, move_to_end=False)
        interrupts = ["paragraph", "reference", "blockquote"]
        parser.block.ruler.at("reference", self._definition)
        parser.block.ruler.at("html_block", self._html_block, {"alt": interrupts})
        parser.core.ruler.push("shown_code", _shown_code)
        parser.block.ruler.at("fence", self._fence, {"alt": [*interrupts, "list"]})
        parser.block.ruler.at("blockquote", _quotation, {"alt": [*interrupts, "list"]})
        parser.core.ruler.before("inline", "dialects", self._drop_dialect_marks)
        parser.core.ruler.before("inline", "signs", self._keep_signs)
        parser.core.ruler.push("inline_marks", self._drop_inline_marks)
        parser.inline.ruler.before("escape", "formula", self._formula)
        parser.inline.ruler.before("emphasis", "speech_tag", self._speech_tag)
        parser.inline.ruler.before("emphasis", "phonemes", self._phonemes)
        parser.inline.ruler.before("emphasis", "literal", _literal)
        for rule in (rules_inline.link, rules_inline.image, rules_inline.entity):
            parser.inline.ruler.at(rule.__name__, self._noted(rule))
        parser.add_render_rule("speech_tag", _render_speech_tag)
        parser.add_render_rule("formula", _render_formula)
        parser.add_render_rule("footnote_ref", _render_mark)
        parser.add_render_rule("footnote_reference_open", _render_note)
        parser.add_render_rule("footnote_reference_close", lambda *_: "</ol>")

    def _noted(self, rule: _InlineRule) -> _InlineRule:
        """The rule, which now notes as markup all that it takes but a link's own words."""

        def noted(state: StateInline, silent: bool) -> bool:
            start = state.pos
            if not rule(state, silent):
                return False
            if not silent:
                if rule is rules_inline.link:
                    start = state.md.helpers.parseLinkLabel(state, start, True)
                self._omissions.reword(state.src[start : state.pos], "")
            return True

        return noted

    def _definition(self, state: StateBlock, start: int, end: int, silent: bool) -> bool:
        """The line `[Tom]: Yes.` defines no link, and `[//]: # (words)` is a comment."""
        found = _DEFINITION.match(state.src, state.bMarks[start] + state.tShift[start])
        if found is None or not rules_block.reference(state, start, end, silent):
            return False
        written = state.getLines(start, state.line, state.blkIndent, False).strip()
        if found[2] in ("#", "<>") and found[1].lower() in ("//", "comment", "_"):
            self._omissions.add(COMMENTS, written, f"line {start + 1}")
        elif not silent:
            token = state.push("definition", "", 0)
            token.content, token.map = written, [start, state.line]
            token.meta["label"] = normalizeReference(found[1])
        return True

    def _html_block(self, state: StateBlock, start: int, end: int, silent: bool) -> bool:
        """Neither <sigh> nor a <!-- that is never closed turns the Markdown below into HTML."""
        at = state.bMarks[start] + state.tShift[start]
        if raw := _RAW.match(state.src, at):
            closer = f"</{raw[1].lower()}>" if raw[1] else _RAW_ENDS[raw[0].lower()]
            if closer not in self._ends:
                ends = re.finditer(re.escape(closer), state.src, re.IGNORECASE)
                self._ends[closer] = max((found.start() for found in ends), default=-1)
            if self._ends[closer] < at:
                return False
        tag = TAG_NAME.match(state.src, at)
        if (tag and tag[1].lower() not in ELEMENTS) or SPEECH_TAG.match(state.src, at):
            return False
        return rules_block.html_block(state, start, end, silent)

    def _fence(self, state: StateBlock, start: int, end: int, silent: bool) -> bool:
        """Tildes that name no language are a rule, and so is a fence that is never closed."""
        if not (is_fence := rules_block.fence(state, start, end, True)) or silent:
            return is_fence
        line = state.src[state.bMarks[start] + state.tShift[start] : state.eMarks[start]]
        rest = line.lstrip(line[0])
        marks, info = line.removesuffix(rest)[:20], rest.strip("~ \t")
        is_language = _LANGUAGE.fullmatch(info) and (line[0] == "`" or not info[:1].isupper())
        is_code = line[0] == "`" or bool(info and is_language)
        is_code = is_code and self._is_closed(marks, state.src, state.eMarks[start])
        if is_language and is_code:
            self._omissions.reword(info, "")
        else:
            state.push("paragraph_open", "p", 1)
            words = state.push("inline", "", 0)
            words.content, words.map, words.children = info, [start, start + 1], []
            state.push("paragraph_close", "p", -1)
        state.line = start + 1
        return not is_code or rules_block.fence(state, start, end, False)

    def _is_closed(self, marks: str, text: str, at: int) -> bool:
        if self._fence_ends is None:
            self._fence_ends = {found[1]: found.start() for found in _FENCE_END.finditer(text)}
        return any(end.startswith(marks) and last > at for end, last in self._fence_ends.items())

    def _formula(self, state: StateInline, silent: bool) -> bool:
        if state.src[state.pos] not in "$\\":
            return False
        end, tex = self._formulas(state.src).get(state.pos, (0, ""))
        if not 0 < end <= state.posMax:
            return False
        if not silent:
            state.push("formula", "", 0).content = tex
        state.pos = end
        return True

    def _speech_tag(self, state: StateInline, silent: bool) -> bool:
        """It goes to the text stage as it is written, even if it is malformed."""
        if not SPEECH_TAG.match(state.src, state.pos):
            return False
        end = min(self._speech_tags(state.src).get(state.pos, state.pos + 1), state.posMax)
        if not silent:
            state.push("speech_tag", "", 0).content = state.src[state.pos : end]
        state.pos = end
        return True

    def _phonemes(self, state: StateInline, silent: bool) -> bool:
        """`[word](/phonemes/)` is no link. It goes to the text stage, less its word's emphasis."""
        form = self._given(state.src).get(state.pos) if state.src[state.pos] == "[" else None
        if form is None or form.end > state.posMax:
            return False
        if not silent:
            written = state.src[state.pos : form.end]
            state.pending += written.replace(form.word, form.word.strip("*_"), 1)
        state.pos = form.end
        return True

    def _drop_dialect_marks(self, state: StateCore) -> None:
        for outer, (before, token) in zip(state.tokens, pairwise(state.tokens[1:]), strict=False):
            if outer.type == "list_item_open" and before.type == "paragraph_open":
                token.content = self._sub(_TASK, _box, token.content)
        for before, token in pairwise(state.tokens):
            if before.type == "heading_open":
                token.content = self._sub(_HEADING_ATTRIBUTES, _kept, token.content)
            elif before.type == "paragraph_open":
                token.content = self._sub(_FENCES_AND_ALERTS, _alert, token.content)
            elif before.type == "footnote_reference_open":
                self._omissions.reword(before.meta["label"], "")

    def _keep_signs(self, state: StateCore) -> None:
        """A bullet is a sign in a sum that is set out in a column, and may be in a list of one."""
        lines, tokens, last_term = ["", *map(str.strip, state.src.split("\n"))], state.tokens, -1
        for at, item in enumerate(tokens):
            if item.type != "list_item_open" or item.info or not item.map:
                continue
            words = next((token for token in tokens[at + 1 : at + 3] if token.content), item)
            line = item.map[0] + 1
            above = _FIGURE.fullmatch(lines[line - 1])
            is_lone = item.level == 1 and tokens[at - 1].map == item.map and item.markup == "-"
            if above and (not above[1] or last_term == line - 1) and _FIGURE.fullmatch(lines[line]):
                sign, last_term = {"-": "−", "+": "+", "*": "×"}[item.markup], line
            elif is_lone and _AMOUNT.match(words.content):
                sign = self._omissions.reword("", dash(self._language))
            else:
                continue
            words.content = f"{sign} {words.content}"

    def _drop_inline_marks(self, state: StateCore) -> None:
        for run in state.tokens:
            tokens, place = run.children or [], f"line {run.map[0] + 1}" if run.map else ""
            for index, token in enumerate(tokens):
                if token.type == "footnote_ref":
                    self._omissions.reword(token.meta["label"], "")
                elif token.type == "text":
                    token.content = self._sub(_SPAN, _kept, token.content)
                    token.content = self._sub(_RAISED, self._raised, token.content)
                    if index and tokens[index - 1].type != "softbreak":
                        token.content = self._sub(_AFTER_AN_ELEMENT, _kept, token.content)
                    token.content = without_paths(token.content, place, self._omissions)

    def _raised(self, found: re.Match[str]) -> str:
        return raised(found[1], self._language)

    def _sub(self, marks: re.Pattern[str], said: Callable[[re.Match[str]], str], text: str) -> str:
        return marks.sub(lambda found: self._omissions.reword(found[0], said(found)), text)


def without_paths(text: str, place: str, omissions: Omissions) -> str:
    """Of a web address, a reader says only the site."""

    def site(address: re.Match[str]) -> str:
        omissions.add("web addresses, but for their sites", address[0], place)
        return omissions.reword("", with_sites(address[0]))

    return text if omissions.keep_all else _ADDRESS.sub(site, text)


def _kept(found: re.Match[str]) -> str:
    return "".join(found.groups(""))


def _alert(found: re.Match[str]) -> str:
    return f"{found[1].title()}:" if found[1] else ""


def _box(found: re.Match[str]) -> str:
    return "☐" if found[1] == " " else "☑"


def _formulas(text: str) -> dict[int, tuple[int, str]]:
    r"""By its start, the end and the TeX of each. \[12-15\] is only brackets that are escaped."""
    return {
        start: (end, tex)
        for start, end, tex in find_formulas(text)
        if not text.startswith("\\[", start) or re.search(r"[\\^_=+<>]", tex)
    }


def _speech_tags(text: str) -> dict[int, int]:
    """The end of each, by its start."""
    return dict(tag.span() for tag in speech_tags(text.replace("\\<", "  ")))


def _given(text: str) -> dict[int, Given]:
    return {form.start: form for form in given_in(text)}


def _shown_code(state: StateCore) -> None:
    """Code gives no phonemes, whatever it looks like."""
    for block in state.tokens:
        for token in block.children or [block]:
            if token.type in ("code_inline", "code_block", "fence"):
                token.content = " ".join(only_shown(token.content))


def _quotation(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    is_limit = _LIMIT.match(state.src, state.bMarks[start] + state.tShift[start])
    return not is_limit and rules_block.blockquote(state, start, end, silent)


def _literal(state: StateInline, silent: bool) -> bool:
    if found := _LITERAL.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return found is not None


def _render_speech_tag(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return escape(tokens[index].content.replace("<", GIVEN))


def _render_formula(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return f"<math data-tex>{escape(tokens[index].content)}</math>"


def _render_note(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    label = escape(tokens[index].meta["label"])
    return f'<ol role="doc-footnote"><li id="note-{label}" value="{label}">'


def _render_mark(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return f'<a role="doc-noteref" href="#note-{escape(tokens[index].meta["label"])}">*</a>'
