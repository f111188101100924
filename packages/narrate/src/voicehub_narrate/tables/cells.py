"""From a row's cells to a call's options. The model's schema says what each cell is."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from voicehub import InvalidInputError, LLMBackendSupport
from voicehub.internal import canonical
from voicehub_narrate.tables.place import Place

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def row_options(
    cells: Mapping[str, Any], support: LLMBackendSupport, folder: Place
) -> dict[str, Any]:
    """One row's options, with paths from `folder`. A column that is no option is refused."""
    known = {"speed": {"type": "number"}, **support.schema["properties"]}
    options = canonical(cells)
    if unknown := [name for name in options if name not in known]:
        raise InvalidInputError(
            f"{support.label} has no option {unknown[0][:40]!r}. Rename that column, or pass "
            f"--ignore-column with its name. Its options: {', '.join(sorted(known))}."
        )
    return {name: _value(cell, known[name], folder) for name, cell in options.items()}


def _value(cell: Any, rules: Mapping[str, Any], folder: Place) -> Any:
    """Parse a cell. One that does not parse is left as text, for validation to refuse."""
    kind = rules.get("type", "string")
    if rules.get("format") == "audio-clip" and isinstance(cell, dict) and "bytes" in cell:
        cell = cell["bytes"] or cell.get("path")  # as Hugging Face's data sets hold audio
    if isinstance(cell, str):
        if rules.get("format") == "audio-clip" and not re.match(r"\w+://|data:", cell):
            return folder.clip(cell)
        if rules.get("format") == "mapping-or-file" and not cell.lstrip().startswith("{"):
            return folder.file(cell)
        if kind == "boolean":
            return _TRUTH.get(cell.lower(), cell)
        if kind == "number" and re.fullmatch(r"[-+]?\d*,\d{1,2}|[-+]?0,\d+", cell):
            cell = cell.replace(",", ".")  # a decimal comma; 1,000 could be either
        for parse in (json.loads, float) if kind != "string" else ():
            with suppress(ValueError, RecursionError):
                cell = parse(cell)
                break
    if isinstance(cell, list) and "items" in rules:
        return [_value(item, rules["items"], folder) for item in cell]
    if isinstance(cell, dict) and (known := rules.get("properties")):
        return {name: _value(item, known.get(name, {}), folder) for name, item in cell.items()}
    return cell
