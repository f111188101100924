"""`python -m tests.reference_page` writes docs/reference.md from the docstrings.

griffe reads the source without importing it, so no member needs to be installed.
"""

import ast
import re
from itertools import takewhile

import griffe

from .docs import ROOT
from .public_api import load

PAGE = ROOT / "docs/reference.md"
OPENING = """\
# API reference

`nox -s reference` writes this page from the docstrings. It lists the public names: any other may
change. A family's package exports only its `FAMILY`, which [Families](families.md) describes.
"""


def exports(module):
    """A module's public objects by name, without a family's record."""
    return {
        name: module[name].final_target if module[name].is_alias else module[name]
        for name in module.exports or ()
        if name != "FAMILY"
    }


def public_modules(root=ROOT):
    for _, package in sorted(load(root).items()):
        yield package
        yield from (module for _, module in sorted(package.modules.items()) if module.public)


def members(owner, public_classes):
    """A class's public members, with those that it inherits from a private base."""
    if not owner.is_class:
        return {}
    found = {}
    for base in reversed([owner, *takewhile(lambda c: c not in public_classes, owner.mro())]):
        found |= base.members
    return {name: m for name, m in found.items() if not name.startswith("_") and not m.is_alias}


def docstring(thing):
    """Its own; else its `#:` comment, an option's description, or an overridden member's."""
    if thing.docstring:
        return thing.docstring.value
    above = map(str.strip, reversed(thing.module.lines[: thing.lineno - 1]))
    if comment := [line[2:].strip() for line in takewhile(lambda s: s.startswith("#:"), above)]:
        return "\n".join(reversed(comment))
    value = getattr(thing, "value", None)
    if isinstance(value, griffe.ExprCall) and value.canonical_path.startswith("voicehub._schema."):
        return ast.literal_eval(value.arguments[0])
    bases = thing.parent.mro() if thing.parent.is_class else []
    return next((docstring(base[thing.name]) for base in bases if thing.name in base.members), "")


def is_field(member):
    return member.is_attribute and "property" not in member.labels


def undocumented(root=ROOT):
    """The public modules, names, methods and properties that have no docstring."""
    missing = set()
    for module in public_modules(root):
        if not module.docstring:
            missing.add(module.path)
        for thing in exports(module).values():
            methods = [member for member in members(thing, ()).values() if not is_field(member)]
            missing |= {each.path for each in (thing, *methods) if not docstring(each)}
    return sorted(missing)


def call(name, function):
    """A signature, with a line for each parameter if one line would be too long."""
    line = function.signature(name=name)
    if len(line) <= 90:
        return line
    for parameter in function.parameters:
        start = rf"(?:(?<=\()|(?<=,) )(?=(\*, )?\**{parameter.name}[:=,)])"
        line = re.sub(start, "\n    ", line, count=1)
    return line.replace("*, ", "*,\n    ").replace(") -> ", ",\n) -> ")


def signature(name, thing):
    if thing.is_attribute:
        return f"{name}: {thing.annotation}" if thing.annotation else name
    if thing.is_class:
        bases = f"class {name}({', '.join(map(str, thing.bases))})".removesuffix("()")
        if not (initialiser := thing.all_members.get("__init__")):
            return bases
        return f"{bases}\n{call(name, initialiser).removesuffix(' -> None')}"
    return f"{'async ' * ('async' in thing.labels)}def {call(name, thing)}"


def markdown(text):
    """A docstring's text, with each of its Google-style sections as a list."""
    for section in griffe.Docstring(text).parse("google", warnings=False):
        if section.kind == "text":
            yield section.value
        elif section.kind == "examples":
            yield from (t if kind == "text" else f"```\n{t}\n```" for kind, t in section.value)
        elif section.kind == "admonition":
            yield f"{section.title}: {section.value.description}"
        else:
            yield f"{section.kind.value.capitalize()}:"
            yield "\n".join(
                item(getattr(part, "name", "") or part.annotation, part.description)
                for part in section.value
            )


def item(name, text):
    return "- " + ": ".join(filter(None, [name and f"`{name}`", " ".join(text.split())]))


def entry(heading, name, thing):
    yield heading
    if signature(name, thing) != name:
        yield f"```python\n{signature(name, thing)}\n```"
    yield from markdown(docstring(thing))


def describe(name, thing, public_classes):
    yield from entry(f"### `{name}`", name, thing)
    inner = members(thing, public_classes)
    told = re.findall(r"^ +(\w+):", docstring(thing), re.M)  # in a section of the class's docstring
    values = [
        item(signature(key, member), docstring(member))
        for key, member in inner.items()
        if member.is_attribute and (docstring(member) or key not in told)
    ]
    if values:
        yield "\n".join(values)
    for key, member in inner.items():
        if not member.is_attribute:
            yield from entry(f"#### `{name}.{key}`", key, member)


def page(root=ROOT):
    modules = [module for module in public_modules(root) if exports(module)]
    classes = [t for module in modules for t in exports(module).values() if t.is_class]
    rows = (
        f"| [`{m.path}`](#{m.path.replace('.', '')}) | {docstring(m).splitlines()[0]} |"
        for m in modules
    )
    parts, described = [OPENING.strip(), "\n".join(["| Module | Holds |", "|---|---|", *rows])], {}
    for module in modules:
        parts += [f"## `{module.path}`", *markdown(docstring(module))]
        things = dict(sorted(exports(module).items()))
        if again := [f"`{described[t.path]}`" for t in things.values() if t.path in described]:
            parts.append(f"It also exports {', '.join(again)}.")
        for name, thing in things.items():
            if thing.path not in described:
                described[thing.path] = f"{module.path}.{name}"
                parts += describe(name, thing, classes)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
