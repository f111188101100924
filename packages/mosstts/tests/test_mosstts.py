import pytest

from voicehub import (
    LLMBackendCompatibilityError,
    MissingSpeechError,
    RunawaySpeechError,
    VoiceHubWarning,
)
from voicehub.plugin import wav_header
from voicehub_testing import FakeEngine, Reply, tone_wav

CLIP = {"reference_audio": tone_wav()}
LONG = "One more sentence. " * 30


def sent(dialect, name, text="Hello.", seconds=1, **options):
    with FakeEngine(dialect) as engine:
        engine.fail(Reply(tone_wav(seconds, 8000)))
        with engine.model(f"OpenMOSS-Team/{name}") as model:
            output = model.generate(text, **options)
    assert len(output.audio) == 8000 * seconds * len(engine.spoken)
    return engine.spoken


@pytest.mark.parametrize(
    ("name", "options", "field"),
    [
        ("MOSS-TTS-v1.5", CLIP | {"language": "pl"}, "language"),
        ("MOSS-TTS-Local-Transformer-v1.5", CLIP | {"reference_text": "Hum."}, "ref_text"),
        ("MOSS-TTS-Realtime", CLIP, "ref_audio"),
        ("MOSS-TTS-Nano", {"voice": "ryan"}, "voice"),
        ("MOSS-TTSD-v1.0", CLIP | {"ref_audio_2": tone_wav(3)}, "ref_audio_2"),
        ("MOSS-VoiceGenerator", {"instruct": "An old sailor."}, "instructions"),
    ],
)
def test_each_variant_sends_its_own_field_to_vllm(name, options, field):
    (body,) = sent("vllm", name, **options)
    assert isinstance(body[field], str)
    assert body["max_new_tokens"] == 4096


def test_a_sound_effect_needs_no_text_and_cannot_run_away():
    (body,) = sent("vllm", "MOSS-SoundEffect", "", seconds=60, ambient_sound="Rain.")
    assert (body["input"], body["ambient_sound"]) == ("", "Rain.")
    assert "max_new_tokens" not in body  # the engine would aim for that length


@pytest.mark.parametrize(
    ("dialect", "name", "options", "reason"),
    [
        ("vllm", "MOSS-TTS-v1.5", {}, "needs reference_audio"),
        ("vllm", "MOSS-TTS-v1.5", CLIP | {"reference_text": "Hum."}, "reference_text for MOSS-TTS"),
        ("vllm", "MOSS-TTS-v1.5", CLIP | {"ambient_sound": "Rain."}, "ambient_sound"),
        ("vllm", "MOSS-TTS-v1.5", CLIP | {"text": "${token:9} Hi."}, "aloud"),
        ("vllm", "MOSS-TTS-Nano", CLIP | {"temperature": 1}, "temperature"),
        ("vllm", "MOSS-SoundEffect", {}, "needs ambient_sound"),
        ("vllm", "MOSS-VoiceGenerator", CLIP, "reference_audio"),
        ("sglang", "MOSS-TTSD-v1.0", {}, "no pipeline"),
        ("sglang", "MOSS-TTS-v1.5", {"language": "pl"}, "only for MOSS-TTS-Local"),
        ("sglang", "MOSS-TTS-v1.5", {"reference_audio": tone_wav(101, 8000)}, "100 s"),
        ("sglang", "MOSS-TTS-v1.5", {"token_count": 9, "duration_tokens": 9}, "one of them"),
        ("sglang", "MOSS-TTS-v1.5", {"text": "${token:900} " + LONG}, "Use token_count"),
    ],
)
def test_what_would_be_refused_or_ignored(dialect, name, options, reason):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        sent(dialect, name, **options)


def test_a_set_length_is_one_piece_and_widens_the_runaway_bound():
    assert len(sent("sglang", "MOSS-TTS-v1.5", LONG, token_count=900, seconds=72)) == 1
    assert len(sent("sglang", "MOSS-TTS-v1.5", "${token:500} Hi.", seconds=40)) == 1


def test_languages_reach_sglang_in_its_own_spelling():
    assert sent("sglang", "MOSS-TTS-Local", language="fa")[0]["language"] == "Persian (Farsi)"


def test_a_folder_that_the_engine_would_take_for_another_variant_warns():
    with FakeEngine() as engine, pytest.warns(VoiceHubWarning, match="Move the folder"):
        assert engine.model("/usr/local/MOSS-TTS").sample_rate == 24000


def test_a_seed_that_cannot_repeat_a_take_warns():
    with pytest.warns(VoiceHubWarning, match="does not seed"):
        sent("vllm", "MOSS-TTS-v1.5", seed=1, **CLIP)


@pytest.mark.parametrize("dialect", ["vllm", "sglang"])
def test_pauses_add_to_the_runaway_bound(dialect):
    text = "Breathe in. [pause 20s] Breathe out. [pause 19.5s]"
    assert len(sent(dialect, "MOSS-TTS-v1.5", text, seconds=45, **CLIP)) == 1
    assert len(sent(dialect, "MOSS-TTS-v1.5", text, seconds=90, speed=0.5, **CLIP)) == 1
    for said, seconds in ((text, 90), (text.replace("pause", "laugh"), 45)):
        with pytest.raises(RunawaySpeechError):
            sent(dialect, "MOSS-TTS-v1.5", said, seconds=seconds, **CLIP)


@pytest.mark.parametrize(
    ("dialect", "name", "text", "options"),
    [
        ("vllm", "MOSS-SoundEffect", LONG, {"ambient_sound": "A knock.", "duration_seconds": 1}),
        ("vllm", "MOSS-TTSD-v1.0", "[S1] Ah. [S2] Oh. " * 5, CLIP),
        ("vllm", "MOSS-TTS-v1.5", "Hi. " + "[pause 0.1s] " * 20, CLIP),
        ("sglang", "MOSS-TTS-v1.5", LONG, {"token_count": 12}),
        ("sglang", "MOSS-TTS-v1.5", "${token:12} " + LONG[:200], {}),
    ],
    ids=["sound effect", "speakers", "pauses", "token_count", "prefix"],
)
def test_tags_and_a_set_length_are_not_taken_for_missing_speech(dialect, name, text, options):
    assert len(sent(dialect, name, text, seconds=1, **options)) == 1


def test_a_pause_excuses_silence_but_not_lost_words():
    with FakeEngine("sglang") as engine, engine.model("OpenMOSS-Team/MOSS-TTS-v1.5") as model:
        engine.fail(Reply(wav_header(8000, 2 * 8000 * 20) + bytes(2 * 8000 * 20)))
        assert len(model.generate("[pause 20s]").audio) == 8000 * 20
        with pytest.raises(MissingSpeechError):
            model.generate("Breathe in. [pause 20s]")
