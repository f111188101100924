"""`python -m tests.families_page` writes docs/reference/families.md from the installed records."""

from contextlib import suppress

import voicehub
from voicehub.internal import adapter_of, get_family

from .docs import ROOT

PAGE = ROOT / "docs/reference/families.md"
ROUTES = "Engine's own routes"
TINY = "Real engine, tiny weights"
#: By backend, unless a pairing has an entry of its own. A new backend needs one.
EVIDENCE = {
    "vllm": ROUTES,
    "sglang": ROUTES,
    "triton": "Real engine, stand-in model",
    "soulx": ROUTES,
    "omnirt": ROUTES,
    ("piper", "native"): "Real model",
    ("kokoro", "native"): "Real model",
    **{
        (name, "native"): "Makers' classes, tiny weights"
        for name in (
            "chatterbox",
            "indextts",
            "qwen3tts",
            "voxcpm",
            "omnivoice",
            "higgstts",
            "pockettts",
            "vibevoice",
        )
    },
    **{("openai", backend): "Fake only" for backend in ("openai", "vllm", "sglang")},
    **{(name, backend): TINY for name in ("orpheustts", "llasa") for backend in ("vllm", "sglang")},
}
PORTS = {"vllm": 8091, "sglang": 8000, "triton": 18001, "soulx": 8000, "omnirt": 9012}
OPENING = """\
# Families

`nox -s docs` writes this page from the capability records. [Engines](../guides/engines.md) has the
rules between options. See also [what each kind of evidence means](../internals/evidence.md).
"""
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "maxItems": "items ≤"}


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join(
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |\n" for line in lines
    )


def takes(rules):
    if len(choices := rules.get("enum", ())) > 12:
        return f"one of {len(choices)}"
    kind = ", ".join(map(str, choices)) or rules.get("format") or rules["type"]
    kind = " or ".join(kind) if isinstance(kind, list) else kind
    bounds = [
        f"{sign} {rules[key]}" for key, sign in BOUNDS.items() if rules.get(key, 2**32) < 2**31
    ]
    default = f"; {rules['default']} by default" if "default" in rules else ""
    return ", ".join([kind, *bounds]) + default


def option_table(schemas, names):
    rows = []
    for name in names:
        rules = [schema.get(name) for schema in schemas.values()]
        meaning = next(filter(None, rules))["description"]
        rows.append([f"`{name}`", meaning, *(takes(rule) if rule else "no" for rule in rules)])
    return table(["Option", "Meaning", *schemas], rows)


def launch(record):
    """The shell lines that install the engine and start it."""
    if record.backend in PORTS and record.model_type != "openai":
        with suppress(voicehub.LLMBackendCompatibilityError):
            model = voicehub.AutoModelForTextToSpeech.from_pretrained(
                model_type=record.model_type,
                llm_backend=record.backend,
                llm_backend_config={"endpoint": f"http://127.0.0.1:{PORTS[record.backend]}"},
            )
            install = adapter_of(model).install_commands
            lines = [f"# {record.backend}", *install, model.launch_command()]
            return "\n".join(lines) if lines[-1] else None
    return None


def page():
    records = voicehub.list_llm_backend_support()
    families = [get_family(name) for name in sorted({record.model_type for record in records})]
    matrix = [
        [
            f"[`{r.model_type}`](#{r.model_type})",
            f"`{r.backend}`",
            r.engine,
            r.checkpoint_family,
            EVIDENCE.get((r.model_type, r.backend)) or EVIDENCE[r.backend],
        ]
        for family in families
        for r in family.records
    ]
    parts = [OPENING, table(["Model type", "Backend", "Engine", "Checkpoints", "Evidence"], matrix)]
    every = records[0].schema["properties"]
    shared = [name for name in every if all(name in r.schema["properties"] for r in records)]
    parts += ["## Options of every pairing\n", option_table({"Takes": every}, shared)]
    for family in families:
        schemas = {f"`{r.backend}`": r.schema["properties"] for r in family.records}
        names = dict.fromkeys(n for schema in schemas.values() for n in schema if n not in shared)
        parts.append(f"## {family.model_type}\n")
        parts += [f"{note}\n" for note in dict.fromkeys(r.notes for r in family.records if r.notes)]
        if commands := list(filter(None, map(launch, family.records))):
            parts.append("```sh\n" + "\n\n".join(commands) + "\n```\n")
        parts.append(option_table(schemas, names))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
