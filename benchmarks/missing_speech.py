"""How far real speech stays from being taken for missing speech."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row
from voicehub import AutoModelForTextToSpeech
from voicehub._media.missing import SoundMeter
from voicehub._media.text.measure import least_seconds
from voicehub.plugin import Audio

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
SPEEDS = (0.5, 1, 2, 4)
PROSE = Path(__file__).with_name("checker_report.txt").read_text("utf-8").splitlines()[::15]
MARKED = (
    "A.",
    "Shh!",
    "Mmm... hmm?!",
    "Through thick thoughts, she sought straight strengths.",
    "[S1] <laugh> Well (sighs) that went *badly*. <|speaker:1|>[whispering] Nooooooo!!!!!!",
    "==== ---------- Chapter ~~~~~~~~ One ______ ((( ))) ...",
)


def missing_speech() -> Iterator[Row]:
    margins: dict[float, list[float]] = {speed: [] for speed in SPEEDS}
    model = AutoModelForTextToSpeech.from_pretrained(model_type="piper")
    for voice in VOICES:
        for speed in SPEEDS:
            for text in (*PROSE, *MARKED):
                output = model.generate(text, voice=voice, speed=speed, min_audio_seconds=0)
                meter = SoundMeter(enough=float("inf"))
                meter.feed(Audio(output.audio, output.sample_rate))
                margins[speed].append(meter.seconds / least_seconds(text, speed))
    every = [margin for found in margins.values() for margin in found]
    refused = sum(margin < 1 for margin in every)
    least = ", ".join(f"{min(found):.1f}x at speed {speed}" for speed, found in margins.items())
    result = f"{refused} of {len(every)}"
    yield "Good takes refused as missing speech", result, "0", not refused, f"least margin: {least}"
