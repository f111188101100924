import numpy as np
import pytest

from voicehub import LLMBackendCompatibilityError, UnknownModelError, VoiceHubWarning
from voicehub_testing import FakeEngine, tone_wav

CLIP = tone_wav()


def sent(dialect, text="Hello.", **options):
    with (
        FakeEngine(dialect, sample_rate=44100) as engine,
        engine.model("fishaudio/s2-pro") as model,
    ):
        output = model.generate(text, **options)
    assert len(output.audio) >= len(engine.speech(text))
    assert np.array_equal(output.audio[:1000], engine.speech(text)[:1000])
    return engine.spoken


def test_vllm_gets_a_flat_reference_and_the_familys_defaults():
    (body,) = sent("vllm", reference_audio=CLIP, reference_text="Hum.", temperature=0.8)
    assert (body["ref_audio"][:22], body["ref_text"]) == ("data:audio/wav;base64,", "Hum.")
    assert (body["extra_params"], body["max_new_tokens"]) == (
        {"temperature": 0.8, "top_p": 0.9, "top_k": 30},
        1024,
    )


def test_sglang_gets_a_list_of_references_whose_transcripts_are_optional():
    (one,) = sent("sglang", reference_audio=CLIP)
    (two,) = sent(
        "sglang", references=[{"audio": CLIP}, {"audio": "https://example.org/b.wav", "text": "B."}]
    )
    assert two["references"] == [
        *one["references"],
        {"audio_path": "https://example.org/b.wav", "text": "B."},
    ]
    assert "ref_audio" not in one


@pytest.mark.parametrize(
    ("dialect", "options", "reason"),
    [
        ("vllm", {"reference_audio": CLIP}, "needs reference_text"),
        ("vllm", {"text": "Hi <|im_end|>"}, "control token"),
        ("vllm", {"language": "en"}, "language"),
        ("vllm", {"chunk_length": 200}, "native-only"),
        ("sglang", {"top_k": 31}, "at most 30"),
        ("sglang", {"voice": "nobody"}, "no voice"),
        ("sglang", {"references": [{"text": "A."}]}, "audio"),
        ("sglang", {"references": [{"audio": CLIP}], "reference_audio": CLIP}, "in place of"),
    ],
)
def test_what_would_be_refused_or_ignored(dialect, options, reason):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        sent(dialect, **options)


def test_long_text_keeps_its_voice_and_its_speaker_tag():
    first, *rest = sent("vllm", "<|speaker:1|>" + "One more sentence. " * 40)
    assert [(body["ref_text"], body["input"][:13]) for body in rest] == [
        (first["input"], "<|speaker:1|>")
    ] * 2


def test_drama_is_not_taken_for_s2_pro():
    with FakeEngine("sglang") as engine:
        with pytest.raises(UnknownModelError):
            engine.model("fishaudio/drama-3")
        with pytest.warns(VoiceHubWarning, match="model_type='openai'"):
            model = engine.model("fishaudio/drama-3", "fishtts")
        with model:
            assert np.array_equal(model.generate("Hello.").audio, engine.speech("Hello."))
    assert "top_k" not in engine.spoken[0]
    with FakeEngine("vllm") as engine, pytest.warns(VoiceHubWarning):
        assert engine.model("fishaudio/drama-3", "fishtts").launch_command() is None
