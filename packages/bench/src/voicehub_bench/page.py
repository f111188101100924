"""One HTML page of a benchmark, with plots and players."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pygal

from voicehub.plugin import Audio
from voicehub_bench.figures import COLUMNS, Figures, cells
from voicehub_bench.timing import Call, Run
from voicehub_narrate.internal import Finding, write_page

_MOST_FAULTS, _MOST_SAMPLES, _MOST_SECONDS = 10, 20, 60
_STYLE = pygal.style.Style(
    colors=("#8db8e0", "#edb878"), font_family="system-ui", label_font_size=13, value_font_size=13
)


def write(file: BinaryIO, runs: Sequence[Run], results: Figures) -> None:
    """`results` is what `--json` prints."""
    faulty = [(run, [call for call in run.calls if _is_faulty(call)]) for run in runs]
    write_page(
        file,
        Path(__file__).with_name("bench.html"),
        title="VoiceHub bench",
        results=results,
        table=cells(results["runs"]),
        plot=lambda *keys: _plot(results["runs"], keys),
        faults=[
            (run.label, _findings(run, calls[:_MOST_FAULTS]), len(calls[_MOST_FAULTS:]))
            for run, calls in faulty
            if calls
        ],
        samples=_samples(runs),
    )


def _plot(runs: Sequence[Figures], keys: Sequence[str]) -> str:
    """An SVG with a bar for each of these figures of each run."""
    runs = runs[::-1]  # the first is drawn lowest
    chart = pygal.HorizontalBar(
        x_labels=[f"{run['model'][-32:]}, {run['concurrency']} at once" for run in runs],
        height=60 + 26 * len(runs) * len(keys),
        show_legend=len(keys) > 1,
        print_values=True,
        formatter=lambda value: format(value, COLUMNS[keys[0]][1]),
        show_x_labels=False,
        style=_STYLE,
        js=[],
    )
    for key in keys:
        chart.add(COLUMNS[key][0], [run[key] for run in runs])
    svg = chart.render_tree()
    svg.find("defs").remove(svg.find("defs/script"))  # pygal's settings, for its tooltips
    return str(pygal.etree.etree.tostring(svg, encoding="unicode"))


def _is_faulty(call: Call) -> bool:
    return bool(call.error) or any(p.verdict and not p.verdict.ok for p in call.pieces)


def _findings(run: Run, calls: Sequence[Call]) -> Iterator[Finding]:
    for call in calls:
        heading = f"{run.label}: {call.row.id}"
        if call.error:
            yield Finding(heading, call.error, call.row.spoken, _audio(call))
        for piece in call.pieces:
            if (verdict := piece.verdict) and not verdict.ok:
                wrong = [(*word.span, word.start, word.end) for word in verdict.wrong]
                yield Finding(
                    heading, verdict.reason, piece.text, piece.audio, verdict.heard, wrong
                )


def _samples(runs: Sequence[Run]) -> Iterator[tuple[str, str, dict[str, Audio | None]]]:
    """The first rows' ids and texts, each with every model's first good call."""
    by_row: defaultdict[tuple[str, str], dict[str, Call]] = defaultdict(dict)
    for run in runs:
        for call in run.calls[:_MOST_SAMPLES]:
            if not call.error:
                by_row[call.row.id, call.row.text].setdefault(run.name, call)
    for (name, text), calls in by_row.items():
        yield name, text, {model: _audio(call) for model, call in calls.items()}


def _audio(call: Call) -> Audio | None:
    if not call.pieces:
        return None
    rate = call.pieces[0].sample_rate
    samples = np.concatenate([piece.audio.samples for piece in call.pieces])
    return Audio(samples[: _MOST_SECONDS * rate], rate)
