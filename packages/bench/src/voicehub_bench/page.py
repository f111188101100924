"""One HTML page of a benchmark, with plots and players. It has no script and loads nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from voicehub.plugin import Audio
from voicehub_bench import plots
from voicehub_bench.figures import Figures, cells
from voicehub_bench.timing import Call, Run
from voicehub_narrate.jobs.report import HEAD, audio_player, located, marked

_MOST_FAULTS, _MOST_SAMPLES, _MOST_SECONDS = 10, 20, 60
_STYLE = """<title>VoiceHub bench</title>
<style>
body { max-width: 62rem } h2 { font: bold 1.3rem system-ui; margin-top: 2.5rem }
h3 { font-size: 1rem; margin-bottom: .25rem } h3 small { font-weight: normal; opacity: .7 }
dl { grid-template-columns: minmax(5rem, 16%) 1fr; align-items: center }
dt { overflow-wrap: anywhere } .wide { overflow-x: auto } .wide svg { min-width: 40rem }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: right; padding: .25rem .5rem; border-bottom: 1px solid #8886 }
tr > :first-child { text-align: left } audio { height: 2.25rem; display: block }
svg text { fill: currentColor; font-size: 13px } svg line { stroke: #8884 }
svg path { stroke: currentColor; stroke-width: 2; fill: none }
</style>
<h1>VoiceHub bench</h1>
"""
#: The bar plots: each figure's title, explanation and format.
_BARS = {
    "audio_seconds_per_second": ("Audio seconds a second", "All callers together.", ".1f"),
    "real_time_factor": ("Real-time factor", "The median call. Above 1, a listener waits.", ".3f"),
    "lost_words": ("Lost words", "Missing or wrong, as the checker heard them.", "d"),
}


def page(runs: Sequence[Run], results: Figures) -> Iterator[str]:
    """The page's HTML, in parts. `results` is what `--json` prints."""
    measured, checker = results["runs"], results["checker"]
    about = f"VoiceHub {results['voicehub']}, {results['date']}. Texts: {results['texts']}. "
    about += f"Checker: {checker}." if checker else "The words were not checked."
    yield f"{HEAD}{_STYLE}<p>{escape(about)}</p>\n<div class=wide><table>"
    for index, row in enumerate(cells(measured)):
        tag = "td" if index else "th"
        yield f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>\n"
    yield "</table></div>\n<h2>Plots</h2>"
    meaning = "A dot for each call, and a line from the median to the 95th percentile."
    yield _figure("First audio, in seconds", meaning, plots.first_audio(measured))
    for key, (title, meaning, form) in _BARS.items():
        yield _figure(title, meaning, plots.bars(measured, key, form))
    yield from _faults(runs)
    yield from _samples(runs)


def _figure(title: str, meaning: str, svg: str) -> str:
    return f"<h3>{title} <small>{meaning}</small></h3><div class=wide>{svg}</div>\n"


def _section(heading: str, fields: dict[str, str]) -> str:
    """The fields' values are HTML."""
    rows = (f'<dt>{escape(name)}</dt><dd dir="auto">{html}</dd>' for name, html in fields.items())
    return f"<section><h3>{escape(heading)}</h3><dl>{''.join(rows)}</dl></section>\n"


def _faults(runs: Sequence[Run]) -> Iterator[str]:
    yield "<h2>Faults</h2>"
    if not any(_is_faulty(call) for run in runs for call in run.calls):
        yield "<p>None was found.</p>"
    for run in runs:
        faulty, about = (
            list(filter(_is_faulty, run.calls)),
            f"{run.name}, {run.concurrency} at once",
        )
        for call in faulty[:_MOST_FAULTS]:
            for fields in _fault_fields(call):
                yield _section(f"{about}: {call.row.id}", fields)
        if more := faulty[_MOST_FAULTS:]:
            yield f"<p>{escape(about)}: {len(more)} more, which --json lists.</p>"


def _is_faulty(call: Call) -> bool:
    return bool(call.error) or any(p.verdict and not p.verdict.ok for p in call.pieces)


def _fault_fields(call: Call) -> Iterator[dict[str, str]]:
    if call.error:
        player = {"Speech": _player(call)} if call.pieces else {}
        yield {"Problem": escape(call.error), "Text": escape(call.row.spoken), **player}
    for piece in call.pieces:
        if (verdict := piece.verdict) and not verdict.ok:
            fields, audio = {"Problem": escape(verdict.reason)}, piece.audio
            fields["Text"], fields["Heard"] = marked(piece.text, verdict.heard)
            if wrong := [(*word.span, word.start, word.end) for word in verdict.wrong]:
                fields |= located(piece.text, audio, wrong)
            yield fields | {"Speech": audio_player(audio)}


def _samples(runs: Sequence[Run]) -> Iterator[str]:
    """The first texts, each with every model's first good call."""
    yield "<h2>Samples</h2>"
    by_row: defaultdict[tuple[str, str], dict[str, Call]] = defaultdict(dict)
    for run in runs:
        for call in run.calls[:_MOST_SAMPLES]:
            if not call.error:
                by_row[call.row.id, call.row.text].setdefault(run.name, call)
    for (name, text), calls in by_row.items():
        players = {model: _player(call) for model, call in calls.items()}
        yield _section(name, {"Text": escape(text), **players})


def _player(call: Call) -> str:
    samples, rate = (
        np.concatenate([p.audio.samples for p in call.pieces]),
        call.pieces[0].sample_rate,
    )
    return audio_player(Audio(samples[: _MOST_SECONDS * rate], rate))
