"""Plots with a row for each run, as SVG that needs no script."""

import math
from collections.abc import Callable, Sequence
from html import escape

from voicehub_bench.figures import Figures

_COLOURS = ("#3b82c4", "#e08a1e", "#3a9d6e", "#c2569b", "#8a6fd1", "#7d8a96")
_LEFT, _WIDTH, _ROW, _RIGHT = 250, 520, 24, 90
_LONGEST_NAME = 26
_MOST_DOTS = 500

#: Draws one run's marks around y = 0, given the function from a value to its x.
_Marks = Callable[[Figures, Callable[[float], float]], str]


def bars(runs: Sequence[Figures], key: str, form: str) -> str:
    """A bar for each run's figure of this name."""

    def marks(run: Figures, x: Callable[[float], float]) -> str:
        if (value := run[key]) is None:
            return _note(x(0), "not measured")
        bar = f'<rect x="{_LEFT}" y="-7" width="{x(value) - _LEFT:.1f}" height="14"/>'
        return bar + _note(x(value), format(value, form))

    return _plot(runs, max(form == "d" and 5, *(run[key] or 0 for run in runs)), marks)


def first_audio(runs: Sequence[Figures]) -> str:
    """A dot for each call, under a line from the median to the 95th percentile."""

    def times(run: Figures) -> list[float]:
        return sorted(row["first_audio_seconds"] for row in run["rows"] if not row["error"])

    def marks(run: Figures, x: Callable[[float], float]) -> str:
        if not (values := times(run)):
            return _note(x(0), "not measured")
        shown = values[:: -math.ceil(len(values) / _MOST_DOTS)]
        dots = "".join(f'<circle cx="{x(value):.1f}" r="4" opacity=".4"/>' for value in shown)
        median, high = x(run["first_audio_median"]), x(run["first_audio_95th"])
        return f'{dots}<path d="M{median:.1f} -9v18m0 -9H{high:.1f}m0 -5v10"/>'

    return _plot(runs, max((value for run in runs for value in times(run)), default=0), marks)


def _note(x: float, text: str) -> str:
    return f'<text x="{x + 6:.1f}" y="4">{text}</text>'


def _plot(runs: Sequence[Figures], largest: float, marks: _Marks) -> str:
    largest = largest or 1
    unit = 10 ** math.floor(math.log10(largest / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if largest <= 5 * unit * factor)
    ticks = [step * number for number in range(math.ceil(largest / step) + 1)]
    height, models = _ROW * len(runs), list(dict.fromkeys(run["model"] for run in runs))

    def x(value: float) -> float:
        return float(_LEFT + _WIDTH * value / ticks[-1])

    parts = [
        f'<line x1="{x(tick):.1f}" x2="{x(tick):.1f}" y2="{height}"/>'
        f'<text x="{x(tick):.1f}" y="{height + 15}" text-anchor="middle">{tick:g}</text>'
        for tick in ticks
    ]
    for index, run in enumerate(runs):
        name, colour = run["model"], _COLOURS[models.index(run["model"]) % len(_COLOURS)]
        name = name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"
        label = escape(f"{name}, {run['concurrency']} at once")
        parts.append(
            f'<g transform="translate(0 {_ROW * (index + 0.5)})" fill="{colour}">'
            f'<text x="{_LEFT - 10}" y="4" text-anchor="end">{label}</text>{marks(run, x)}</g>'
        )
    return f'<svg viewBox="0 0 {_LEFT + _WIDTH + _RIGHT} {height + 22}">{"".join(parts)}</svg>'
