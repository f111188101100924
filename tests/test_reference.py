"""The docstrings of the public names, and the page that is made from them."""

from . import reference_page

PRIVATE = '''
class Base:
    def inherited(self): ...
    def overridden(self):
        """Told by the base."""

class Thing(Base):
    """A thing."""
    field: int
    def overridden(self): ...
    def _private(self): ...
    @property
    def size(self): ...
    async def speak(self, text: str) -> bytes:
        """Speak.

        Args:
            text: What to
                say.

        Raises:
            ValueError: It is blank.
        """

def bare(): ...
def unlisted(): ...
#: Told by its comment.
NOTED = 1
UNNOTED = 2
'''


def test_every_public_name_has_a_docstring():
    assert reference_page.undocumented() == []


def test_the_page_is_current():
    current = reference_page.PAGE.read_text("utf-8") == reference_page.page()
    assert current, "Run nox -s reference."


def test_each_kind_of_name_is_checked_and_shown(tmp_path):
    (package := tmp_path / "core/src/lark").mkdir(parents=True)
    (package / "_things.py").write_text(PRIVATE)
    names = ["Thing", "bare", "NOTED", "UNNOTED"]
    (package / "__init__.py").write_text(
        f'"""Larks."""\nfrom lark._things import {", ".join(names)}\n__all__ = {names}'
    )
    missing = [path.removeprefix("lark._things.") for path in reference_page.undocumented(tmp_path)]
    assert missing == ["Base.inherited", "Thing.size", "UNNOTED", "bare"]
    page = reference_page.page(tmp_path)
    shown = [
        "async def speak(text: str) -> bytes",
        "- `text`: What to say.",
        "- `ValueError`: It is blank.",
        "- `field: int`",
        "`Thing.inherited`",
        "Told by the base.",
        "Told by its comment.",
    ]
    assert [part for part in shown if part not in page] == []
    assert [name for name in ("unlisted", "_private") if name in page] == []
