"""The options that engines apply after the model: the pace and the sample rate."""

from collections.abc import Iterable, Iterator

from voicehub.plugin import Audio, Report
from voicehub_audio.internal import Resampler


def at_speed(events: Iterable[Audio | Report], speed: float) -> Iterator[Audio | Report]:
    """The same events, with their audio faster or slower at the same pitch."""
    from voicehub_audio.internal import Tempo

    tempo = None
    for event in events:
        if isinstance(event, Audio):
            rate = event.sample_rate
            tempo = tempo or Tempo(speed, rate)
            event = Audio(tempo.feed(event.samples), rate)
        yield event
    if tempo:
        yield Audio(tempo.finish(), rate)


def at_rate(events: Iterable[Audio | Report], rate: int) -> Iterator[Audio | Report]:
    """The same events, with their audio resampled."""
    resampler = Resampler(rate)
    for event in events:
        yield Audio(resampler.feed(event), rate) if isinstance(event, Audio) else event
    yield Audio(resampler.finish(), rate)
