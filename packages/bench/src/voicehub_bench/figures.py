"""The figures of a run, as JSON values and as the cells of a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voicehub_bench.listening import lost_words
from voicehub_bench.timing import Call, Run
from voicehub_narrate.internal import WORD

FORMAT = 1
Figures = Mapping[str, Any]
#: The table's columns: each figure's heading and format.
COLUMNS = {
    "model": ("Model", ""),
    "concurrency": ("At once", "d"),
    "calls": ("Calls", "d"),
    "failed": ("Failed", "d"),
    "first_audio_median": ("First audio, s", ".3f"),
    "first_audio_95th": ("95th, s", ".3f"),
    "real_time_factor": ("RTF", ".3f"),
    "audio_seconds_per_second": ("Audio s/s", ".1f"),
    "retakes": ("Retakes", "d"),
    "runaways": ("Runaways", "d"),
    "lost_words": ("Lost words", "d"),
    "words": ("Words", "d"),
}


def figures(run: Run) -> Figures:
    """Times are those of the calls that did not fail. What was not measured is None."""
    good = [call for call in run.calls if not call.error]
    firsts = [call.first_audio_seconds or 0 for call in good]
    pieces = [piece for call in good for piece in call.pieces]
    checked = pieces and all(piece.verdict for piece in pieces)
    model = run.calls[0].row.voice.model
    return {
        "model": run.name,
        "checkpoint": model.checkpoint,
        "model_type": model.model_type,
        "backend": model.llm_backend.value,
        "concurrency": run.concurrency,
        "calls": len(run.calls),
        "failed": len(run.calls) - len(good),
        "wall_seconds": run.wall_seconds,
        "first_audio_median": _percentile(firsts, 50),
        "first_audio_95th": _percentile(firsts, 95),
        "real_time_factor": _percentile([c.wall_seconds / c.audio_seconds for c in good], 50),
        "audio_seconds_per_second": sum(call.audio_seconds for call in good) / run.wall_seconds,
        "retakes": sum(call.retakes for call in run.calls),
        "runaways": sum(call.runaways for call in run.calls),
        "lost_words": sum(map(lost_words, pieces)) if checked else None,
        "words": sum(len(WORD.findall(piece.text)) for piece in pieces),
        "rows": list(map(_call, run.calls)),
    }


def _percentile(values: Sequence[float], rank: int) -> float | None:
    return float(np.percentile(values, rank)) if values else None


def _call(call: Call) -> Figures:
    plain = ("first_audio_seconds", "wall_seconds", "audio_seconds", "retakes", "runaways", "error")
    faults = [
        {
            "text": piece.text,
            "heard": verdict.heard,
            "reason": verdict.reason,
            "lost_words": lost_words(piece),
        }
        for piece in call.pieces
        if (verdict := piece.verdict) and not verdict.ok
    ]
    named = {name: getattr(call, name) for name in plain}
    return {"id": call.row.id, **named, "warnings": list(call.warnings), "faults": faults}


def cells(runs: Sequence[Figures]) -> list[list[str]]:
    """The headings, and a row for each run."""
    rows = [
        ["-" if run[key] is None else format(run[key], form) for key, (_, form) in COLUMNS.items()]
        for run in runs
    ]
    return [[heading for heading, _ in COLUMNS.values()], *rows]
