"""What the align checker catches, how it times words, and what it costs.

python -m benchmarks.checker_align [tuning|report] [FOLDER] [VOICE ...]

Takes, and what the model hears in them, are kept in FOLDER, so that thresholds can be tried again
at no cost. They are set on the tuning texts alone, in the first two voices.
"""

import pickle
import sys
import tempfile
import time
import tracemalloc
from collections import defaultdict
from functools import cache
from itertools import islice

import numpy as np

from benchmarks.checker_engine import FAULTS, ONE_WORD
from benchmarks.checker_takes import DROPPED, GOOD, RATE, VOICES, takes
from voicehub.internal import get_checker
from voicehub.plugin import Audio
from voicehub_align.checkpoints import checkpoints
from voicehub_align.judge import judge


@cache
def _model():
    from voicehub_align.model import CtcModel

    return CtcModel(checkpoints()["en"], "cpu")


def _verdict(take):
    path = take.path.with_suffix(".letters")
    if not path.exists():
        path.write_bytes(pickle.dumps(_model().hear(take.samples)))
    return judge(take.samples, pickle.loads(path.read_bytes()), take.text, "en")


def rows(voice, made):
    """The measures of one voice's takes."""
    flagged, errors = defaultdict(list), []
    for take in made:
        verdict = _verdict(take)
        flagged[take.fault].append(not verdict.ok)
        if take.fault == GOOD:
            own = take.starts
            errors += [abs(w.start - own[w.span[0]]) for w in verdict.words if w.span[0] in own]
        elif take.fault == DROPPED:
            words, said = take.text.split(), [*take.said.split(), None]
            at = next(i for i, word in enumerate(words) if word != said[i])
            start = len(" ".join(words[:at]))
            end = start + len(words[at]) + 1
            flagged["located"].append(
                any(w.span[0] < end and start < w.span[1] for w in verdict.wrong)
            )
            if len(words[at].strip('.,?!"')) <= 3:
                flagged["of 3 letters or fewer"].append(not verdict.ok)
            if at == len(words) - 1:
                flagged["last"].append(not verdict.ok)

    def row(measure, kinds, target, is_met, details=()):
        found = [bad for kind in kinds for bad in flagged[kind]]
        counts = (f"{k} {sum(flagged[k])} of {len(flagged[k])}" for k in (*kinds, *details))
        share = np.mean(found or [np.nan])
        return f"{measure}, {voice}", f"{share:.1%}", target, is_met(share), "; ".join(counts)

    details = ("of 3 letters or fewer", "last", "located")
    yield row("One lost word caught", [DROPPED], "95%", lambda share: share >= 0.95, details)
    yield row("Spoiled takes caught", FAULTS, "99%", lambda share: share >= 0.99)
    yield row("Good takes flagged", [GOOD], "2%", lambda share: share <= 0.02)
    yield row("One wrong word caught", ONE_WORD[1:], "none", lambda _: True)
    median, most = 1000 * np.percentile(errors, [50, 95])
    result, met = f"{median:.0f} ms, {most:.0f} ms", median <= 40 and most <= 120
    figures = f"median and 95th percentile of {len(errors)} words"
    yield f"Word starts against its own, {voice}", result, "40 ms, 120 ms", met, figures


def accuracy(texts="report", folder=None, *voices):
    with tempfile.TemporaryDirectory() as temporary:
        for voice in voices or list(VOICES)[: 2 if texts == "tuning" else None]:
            yield from rows(voice, takes(texts, voice, folder or temporary, FAULTS + ONE_WORD))


def _good_takes(count, folder):
    with tempfile.TemporaryDirectory() as temporary:
        made = islice(takes("report", next(iter(VOICES)), folder or temporary, ()), count)
        return [(take.samples, take.text) for take in made]


def _cpu(checker, samples, text):
    start = time.process_time()
    checker.check(Audio(samples, RATE), text, "en")
    return time.process_time() - start


def cpu(folder=None):
    """Both checkers hear each take in turn. The first take only warms them up."""
    checkers, made = [get_checker("align"), get_checker("whisper")], _good_takes(21, folder)
    ours, theirs = np.sum([[_cpu(c, *take) for c in checkers] for take in made][1:], axis=0)
    seconds, ratio = sum(len(samples) for samples, _ in made[1:]) / RATE, ours / theirs
    figures = f"{ours / seconds:.3f} and {theirs / seconds:.3f} CPU seconds for 1 s of audio"
    yield (
        "CPU of the align check, beside Whisper's",
        f"{ratio:.2f}x",
        "0.35x",
        ratio <= 0.35,
        figures,
    )


def growth(folder=None):
    """One piece of about 30 s, and one of about two minutes. Memory is that outside torch."""
    checker, made, measured = get_checker("align"), _good_takes(24, folder), []
    _cpu(checker, *made[0])
    for part in (made[:6], made):
        samples, text = np.concatenate([s for s, _ in part]), " ".join(t for _, t in part)
        seconds, spent = len(samples) / RATE, _cpu(checker, samples, text)
        tracemalloc.start()
        _cpu(checker, samples, text)
        measured.append((seconds, spent, tracemalloc.get_traced_memory()[1] / 1e6))
        tracemalloc.stop()
    longer, *costs = np.divide(measured[1], measured[0])
    figures = "; ".join(f"{s:.0f} s of audio: {c:.1f} s, {m:.0f} MB" for s, c, m in measured)
    for name, ratio in zip(("CPU", "Memory"), np.divide(costs, longer), strict=True):
        measure = f"{name} for 1 s of a long piece, beside a short one"
        yield measure, f"{ratio:.2f}x", "1.3x", ratio <= 1.3, figures


if __name__ == "__main__":
    for found in accuracy(*sys.argv[1:]):
        print(*found, sep=" | ")
