"""What the align checker catches, how it times words, and what it costs.

python -m benchmarks.checker_align tuning|retuning|report BOOK FOLDER [VOICE ...]
python -m benchmarks.checker_align recordings LIST FOLDER

BOOK is a clone of a Standard Ebooks repository. LIST has a line for each good recording: its group,
file and text, between tabs. Takes, and what the model hears in them, are kept in FOLDER, so that
thresholds can be tried again at no cost. They are never set on the report's voices or book.
"""

import hashlib
import pickle
import sys
import time
import tracemalloc
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks import checker_takes as t
from benchmarks.checker_takes import GOOD, RATE
from voicehub import AutoModelForTextToSpeech
from voicehub.plugin import Audio
from voicehub_align import AlignChecker
from voicehub_align.checkpoints import ENGLISH
from voicehub_align.judge import judge
from voicehub_align.onnx_model import OnnxModel

_model = cache(partial(OnnxModel, ENGLISH))
#: Each measure's faults, and the share of them that must be caught.
_TARGETS = {
    "One dropped word": ([t.DROPPED], 0.96),
    "A dropped negation, number or sign": ([t.NEGATION, t.NUMBER, t.SIGN], 0.99),
    "One word replaced": ([t.REPLACED], 0.85),
    "One word repeated": ([t.REPEATED], 0.9),
    "One word added": ([t.ADDED], 0),
    "A cut end, or noise after it": ([t.CUT, t.NOISE], 0),
}


def _verdict(samples, text, folder):
    def hear(samples):
        path = Path(folder, "heard", hashlib.sha1(samples.tobytes()).hexdigest())
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(pickle.dumps(_model().hear(samples)))
        return pickle.loads(path.read_bytes())

    return judge(samples, hear, text, "en")


def _counts(flagged, names):
    return "; ".join(f"{name} {sum(flagged[name])} of {len(flagged[name])}" for name in names)


def accuracy(part, book, folder, *voices):
    flagged, errors, voices = defaultdict(list), [], voices or t.VOICES[part]
    for voice in voices:
        for take in t.planned(part, book, voice, folder):
            verdict = _verdict(t.made(take, voice).samples, take.text, folder)
            flagged[take.fault].append(not verdict.ok)
            if verdict.ok != (take.fault == GOOD):
                print(voice, take.fault, take.said, verdict.reason, sep=" | ", file=sys.stderr)
            if take.fault == GOOD:
                flagged[voice].append(not verdict.ok)
                own = take.starts
                errors += [abs(w.start - own[w.span[0]]) for w in verdict.words if w.span[0] in own]
    share, worst = np.mean(flagged[GOOD]), max(np.mean(flagged[voice]) for voice in voices)
    yield "Good takes flagged", f"{share:.2%}", "0.5%", share <= 0.005, _counts(flagged, [GOOD])
    yield "In the worst voice", f"{worst:.1%}", "2%", worst <= 0.02, _counts(flagged, voices)
    for name, (faults, target) in _TARGETS.items():
        share = np.mean([bad for fault in faults for bad in flagged[fault]] or [np.nan])
        wanted = f"{target:.0%}" if target else "none"
        yield f"{name}, caught", f"{share:.1%}", wanted, share >= target, _counts(flagged, faults)
    median, most = 1000 * np.percentile(errors, [50, 95])
    result, met = f"{median:.0f} ms, {most:.0f} ms", median <= 40 and most <= 120
    figures = f"median and 95th percentile of {len(errors)} words"
    yield "Word starts against the voice's own", result, "40 ms, 120 ms", met, figures


def recordings(listing, folder):
    flagged = defaultdict(list)
    for line in Path(listing).read_text("utf-8").splitlines():
        group, file, text = line.split("\t")
        samples, rate = soundfile.read(Path(listing).parent / file, dtype="float32", always_2d=True)
        verdict = _verdict(soxr.resample(samples.mean(axis=1), rate, RATE), text, folder)
        flagged[group].append(not verdict.ok)
        if not verdict.ok:
            print(file, text, verdict.heard, verdict.reason, sep=" | ", file=sys.stderr)
    for group, found in flagged.items():
        yield "Recordings flagged", f"{np.mean(found):.1%}", "none", True, _counts(flagged, [group])


def _good_takes(count):
    texts = Path(__file__).with_name("checker_report.txt").read_text("utf-8").splitlines()[:count]
    with AutoModelForTextToSpeech.from_pretrained(model_type="piper") as piper:
        return [(soxr.resample(*piper.generate(text), RATE), text) for text in texts]


def _cpu(listen, samples, text):
    start = time.process_time()
    listen(samples, text)
    return time.process_time() - start


def _check(samples, text):
    AlignChecker().check(Audio(samples, RATE), text, "en")


def cpu():
    """The whole check, beside the model alone in float32 on torch. A first take warms both up."""
    from voicehub_align.torch_model import TorchModel

    peer, made = TorchModel(ENGLISH, "cpu"), _good_takes(9)
    peer._model.float()
    listeners = _check, lambda samples, _: peer.hear(samples)
    ours, theirs = np.sum([[_cpu(c, *take) for c in listeners] for take in made][1:], axis=0)
    seconds, ratio = sum(len(samples) for samples, _ in made[1:]) / RATE, ours / theirs
    figures = f"{ours / seconds:.3f} and {theirs / seconds:.3f} CPU seconds for 1 s of audio"
    yield "CPU of the check, beside torch's", f"{ratio:.2f}x", "0.65x", ratio <= 0.65, figures


def growth():
    """One piece of about 30 s, and one of about two minutes. Memory is that outside the model."""
    made, measured = _good_takes(24), []
    _check(*made[0])
    for part in (made[:6], made):
        samples, text = np.concatenate([s for s, _ in part]), " ".join(t for _, t in part)
        seconds, spent = len(samples) / RATE, _cpu(_check, samples, text)
        tracemalloc.start()
        _check(samples, text)
        measured.append((seconds, spent, tracemalloc.get_traced_memory()[1] / 1e6))
        tracemalloc.stop()
    longer, *costs = np.divide(measured[1], measured[0])
    figures = "; ".join(f"{s:.0f} s of audio: {c:.1f} s, {m:.0f} MB" for s, c, m in measured)
    for name, ratio in zip(("CPU", "Memory"), np.divide(costs, longer), strict=True):
        measure = f"{name} for 1 s of a long piece, beside a short one"
        yield measure, f"{ratio:.2f}x", "1.3x", ratio <= 1.3, figures


if __name__ == "__main__":
    part, *rest = sys.argv[1:]
    for found in recordings(*rest) if part == "recordings" else accuracy(part, *rest):
        print(*found, sep=" | ")
