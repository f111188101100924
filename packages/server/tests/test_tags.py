"""Under the default settings, tags and `speed` mean here what they mean in Python."""

import numpy as np
import pytest
from conftest import CUSTOM_VOICE, hear, refusal, samples, send, session

from voicehub import InvalidInputError
from voicehub_voices import Voice

TAGGED = (
    'Drink <sub alias="water">H2O</sub> at gate <say-as interpret-as="characters">AB</say-as>.'
    ' <break time="700ms"/> Then rest.'
)
REFUSED = 'Say <prosody rate="slow">this</prosody> now.'


def in_python(engine, text, **options):
    with engine.model(CUSTOM_VOICE) as model:
        return Voice(model, {"voice": "ryan", **options}, stretch=True).generate(text).audio


def over_the_socket(gateway, text, **settings):
    with session(gateway) as socket:
        send(socket, "session.config", **settings)
        for start in range(0, len(text), 5):
            send(socket, "input.text", text=text[start : start + 5])
        send(socket, "input.done")
        return hear(socket)


def longest_silence(audio):
    return np.diff(np.flatnonzero(np.abs(audio) > 0.01)).max() / 24000


@pytest.mark.parametrize("stream", [True, False])
def test_the_speech_route_honours_sub_say_as_and_break(gateway, engine, stream):
    before = len(engine.spoken)
    heard = samples(gateway.speak(TAGGED, stream=stream).content)
    said = sorted(body["input"] for body in engine.spoken[before:])
    assert said == ["Drink water at gate A B.", "Then rest."]
    assert heard == pytest.approx(in_python(engine, TAGGED), abs=1e-4)
    assert longest_silence(heard) == pytest.approx(0.7, abs=0.02)


def test_the_socket_honours_tags_that_arrive_in_fragments(gateway, engine):
    pcm, _ = over_the_socket(gateway, TAGGED)
    assert samples(pcm) == pytest.approx(in_python(engine, TAGGED), abs=1e-4)


@pytest.mark.parametrize("stream", [True, False])
def test_speed_gives_the_speech_and_the_break_their_lengths_in_python(gateway, engine, stream):
    heard = samples(gateway.speak(TAGGED, speed=2, stream=stream).content)
    expected = in_python(engine, TAGGED, speed=2)
    assert len(heard) == pytest.approx(len(expected), abs=8)
    assert longest_silence(heard) == pytest.approx(longest_silence(expected), abs=0.05)


def test_a_tag_that_cannot_be_honoured_is_refused_in_pythons_words(gateway, engine):
    before = len(engine.spoken)
    with pytest.raises(InvalidInputError, match="prosody") as refused:
        in_python(engine, REFUSED)
    assert refusal(gateway.speak(REFUSED)) == str(refused.value)
    pcm, event = over_the_socket(gateway, REFUSED)
    assert (pcm, event["status"], event["message"]) == (b"", 400, str(refused.value))
    assert len(engine.spoken) == before
