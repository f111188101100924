"""`say` with subtitles, and through the loudspeaker."""

import ctypes.util
import json

import numpy as np
import pytest
import soundfile

ALIGNER = """
import re
from voicehub.plugin import Word, hookimpl

class Beeps:
    def align(self, audio, text, language):
        at = 0
        return [Word(w[0], w.span(), at, at := at + 0.06 * len(w[0]))
                for w in re.finditer(r"\\S+", text)]

@hookimpl(tryfirst=True)
def voicehub_aligner(language):
    return Beeps()
"""
needs_portaudio = pytest.mark.skipif(
    not (ctypes.util.find_library("portaudio") and ctypes.util.find_library("asound")),
    reason="needs PortAudio on ALSA",
)


def test_subtitles_show_what_is_said_as_it_was_written(voicehub, engine):
    voicehub.install("beeps", ALIGNER)
    text = '# Sums\n\n<think>No.</think>It is **$5**, "[they](http://x.y/z.)" say.'
    text += '<break time="2s"/> Pay'
    flags = [
        "--text-format=markdown",
        "--spoken-forms",
        "--language=en",
        "--subtitles=a.srt",
        "--subtitles=a.json",
    ]
    out, _ = voicehub("say", text, "-o=a.wav", "--json", *flags, *engine.flags)
    audio, rate = soundfile.read(voicehub.folder / "a.wav", dtype="float32")
    words = json.loads((voicehub.folder / "a.json").read_bytes())["words"]
    assert [word["text"] for word in words] == ["Sums", "It", "is", "$5", "they", "say", "Pay"]
    assert [text[slice(*w["span"])] for w in json.loads(out)["words"]] == [w["text"] for w in words]
    for index, said in {3: "five dollars,", 6: "Pay"}.items():
        heard = audio[round(words[index]["start"] * rate) : round(words[index]["end"] * rate)]
        assert np.array_equal(heard, engine.speech(said))
    cues = (voicehub.folder / "a.srt").read_text("utf-8").splitlines()
    assert cues[2::4] == ["Sums", 'It is $5, "they" say.', "Pay"]
    assert cues[9].startswith(f"00:00:{words[6]['start']:06.3f}".replace(".", ","))


@pytest.mark.parametrize("output", ["a.wav", "-"])
def test_speed_stretches_a_family_that_has_none_with_its_subtitles(voicehub, presets, output):
    voicehub.install("beeps", ALIGNER)
    text = 'Good <sub alias="morning">am</sub>.<break time="1s"/>Sit down.'
    flags = ["--speed=2", "--subtitles=a.srt", "-o", output, *presets]
    with (voicehub.folder / "out.wav").open("wb") as stdout:
        voicehub("say", text, *flags, stdout=stdout)
    sound = soundfile.info(voicehub.folder / ("out.wav" if output == "-" else output))
    assert sound.duration == pytest.approx((12 + 8) * 0.06 / 2 + 1, abs=0.001)
    cues = (voicehub.folder / "a.srt").read_text("utf-8").splitlines()
    assert cues[2::4] == ["Good am.", "Sit down."]
    assert cues[5] == "00:00:01,360 --> 00:00:01,600"


@pytest.mark.parametrize("stream", [False, True])
def test_a_request_stretches_a_family_that_has_no_speed(voicehub, engine, presets, stream):
    request = {"text": "Sit down.", "model": "presets/a", "endpoint": engine.endpoint}
    request |= {"options": {"speed": 0.5}, "stream": stream}
    (voicehub.folder / "r.json").write_text(json.dumps(request))
    voicehub("run", "r.json")
    assert soundfile.info(voicehub.folder / "r.wav").frames == 2 * len(engine.speech("Sit down."))


def test_subtitles_are_refused_before_anything_is_spoken(voicehub, engine):
    assert "Use .srt" in voicehub("say", "Hi.", "--subtitles=a.txt", *engine.flags, status=2)[1]
    flags = ["--language=de", "--subtitles=a.srt", *engine.flags]
    assert "align extra" in voicehub("say", "Hi.", *flags, status=2)[1]
    assert (engine.spoken, list(voicehub.folder.iterdir())) == ([], [])


def sound_card(voicehub, settings):
    (config := voicehub.plugins / "asound.conf").write_text(settings)
    voicehub.env["ALSA_CONFIG_PATH"] = str(config)


@needs_portaudio
@pytest.mark.parametrize("flags", [[], ["-o", "a.wav"]])
def test_the_loudspeaker_gets_every_sample(voicehub, engine, flags):
    played, text = voicehub.plugins / "played", "One sentence is here. Another follows it."
    card = f'type file format raw file "{played}" slave.pcm {{ type null }}'
    sound_card(voicehub, f"pcm.default {{ {card} }}")
    voicehub("say", "--play", *flags, *engine.flags, stdin=text.encode())
    assert engine.speech(text).tobytes() in played.read_bytes()
    assert [path.name for path in voicehub.folder.iterdir()] == flags[1:]
    if flags:
        assert soundfile.info(voicehub.folder / "a.wav").frames == len(engine.speech(text))


@needs_portaudio
def test_play_says_that_there_is_no_sound_device(voicehub, engine):
    sound_card(voicehub, "pcm.default { type hw card 31 }")
    assert "no sound device" in voicehub("say", "Hi.", "--play", *engine.flags, status=2)[1]
    assert engine.spoken == []


def test_play_names_the_missing_library(voicehub, engine):
    (voicehub.plugins / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    assert "libportaudio2" in voicehub("say", "Hi.", "--play", *engine.flags, status=2)[1]
    assert engine.spoken == []


def test_models_all_names_the_extra_of_each_absent_family(voicehub):
    listed = json.loads(voicehub("models", "--all", "--json")[0])
    installed = json.loads(voicehub("models", "--json")[0])
    absent = {entry["model_type"]: entry["extra"] for entry in listed if "extra" in entry}
    assert listed[: len(installed)] == installed
    assert ("orpheustts" in {entry["model_type"] for entry in installed}) != (
        absent.get("orpheustts") == "orpheus"
    )
