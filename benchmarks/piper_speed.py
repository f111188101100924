"""Piper beside piper-tts."""

from collections.abc import Iterator

from benchmarks.cpu_voices import SENTENCES, in_turns, peer_session, ratio_row
from benchmarks.harness import Row
from voicehub import AutoModelForTextToSpeech

STEADY = {"noise_scale": 0, "noise_w_scale": 0}  # so that both make speech of the same length


def piper() -> Iterator[Row]:
    from piper import PiperVoice, SynthesisConfig

    from voicehub_piper.voices import REPOSITORY, voices_of

    graph, _ = voices_of(REPOSITORY).find(None)
    peer = PiperVoice(peer_session(graph), PiperVoice.load(graph).config)
    model, settings = AutoModelForTextToSpeech.from_pretrained(graph), SynthesisConfig(**STEADY)
    for (length, text), target in zip(SENTENCES.items(), (0.4, 0.6), strict=True):
        theirs, stream, whole = in_turns(
            15,
            peer.config.sample_rate,
            lambda text=text: (c.audio_float_array for c in peer.synthesize(text, settings)),
            lambda text=text: (chunk.audio for chunk in model.stream(text, **STEADY)),
            lambda text=text: [model.generate(text, **STEADY).audio],
        )
        name, more = f"Piper, {length} sentence", f"; {stream.seconds:.1f} s of audio"
        first = stream.first_audio, theirs.first_audio
        yield ratio_row(f"{name}: first audio", *first, "piper-tts", target, more)
        yield ratio_row(f"{name}: CPU, streamed", stream.cpu, theirs.cpu, "piper-tts", 1.2)
        yield ratio_row(f"{name}: CPU of `generate`", whole.cpu, theirs.cpu, "piper-tts", 1.05)
