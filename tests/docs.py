"""The docs' code, so that tests can run it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
MEMBERS = {
    path.parent.name: path.parent
    for path in [ROOT / "core/pyproject.toml", *ROOT.glob("packages/*/pyproject.toml")]
}


def hand_written():
    """The text of each page of the manual that is not generated."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    return [page.read_text("utf-8") for page in pages if page.stem not in ("api", "families")]


def blocks(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


def command(page, part):
    """The one line of a page's shell examples that holds `part`."""
    (line,) = (line for block in blocks(page, "sh") for line in block.splitlines() if part in line)
    return line


def run(source, replacements=()):
    """Run an example with these parts of it replaced, and return its variables."""
    for old, new in dict(replacements).items():
        source = source.replace(old, new)
    exec(compile(source, "<docs>", "exec"), names := {"__name__": "docs"})
    return names


PIPER = 'AutoModelForTextToSpeech.from_pretrained(model_type="piper")'
ANSWER = "Your train leaves at nine, from platform four. It stops twice on the way. Coffee is sold"


def words_heard(capsys):
    """How many words the voice agent says were heard, which must begin its answer."""
    heard = capsys.readouterr().out.strip().splitlines()[-1].removeprefix("Heard: ")
    assert re.match(re.escape(heard) + r"\b", ANSWER)
    return len(heard.split())
