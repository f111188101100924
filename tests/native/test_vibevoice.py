import re

import numpy as np
import pytest
import soundfile
import torch

from voicehub import InvalidInputError, LLMBackendCompatibilityError, TruncatedSpeechError, Word
from voicehub.plugin import Clip, Verdict
from voicehub_testing import tone_wav
from voicehub_testing.conformance import FamilyConformance

from .. import docs
from .promises import ANY_LENGTH, TEXT, Promises, adapter_of, load

# diffusers' scheduler makes an array of a tensor, in a way that numpy has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:__array_:DeprecationWarning:diffusers")

#: Of 15 and 30 frames, by which a prompt tells them apart.
CLIPS = [tone_wav(2, pitch=220), tone_wav(4, pitch=330)]
QUICK = {"num_inference_steps": 2}


class TestConformance(FamilyConformance):
    model_type = "vibevoice"
    calls = ({"seed": 1, **QUICK, **ANY_LENGTH},)
    values = {"num_inference_steps": [1, 3], "max_new_tokens": [10, 100]}

    @pytest.fixture(autouse=True)
    def _checkpoint(self, tiny):
        self.checkpoint = tiny("vibevoice")


class TestPromises(Promises):
    model_type, clone = "vibevoice", {"reference_audio": CLIPS[0], **QUICK}
    test_a_clip_is_encoded_once_for_all_pieces_and_calls = None  # two encoders share a class


@pytest.fixture
def model(tiny):
    model = load(tiny("vibevoice"), "vibevoice").load()
    model.generation_config = ANY_LENGTH | QUICK
    return model


@pytest.fixture
def prompts(model):
    """What the model is given for each piece, with each clip as its number of frames."""
    adapter, given = adapter_of(model), []

    def note(_, arguments, keywords):
        if (ids := keywords.get("input_ids")) is not None and ids.shape[1] > 1:
            text = re.sub(r"<\|vision_(start|end)\|>", "", adapter.tokenizer.decode(ids[0]))
            given.append(re.sub(r"(<\|vision_pad\|>)+", lambda m: str(m[0].count("<")), text))

    adapter._model.register_forward_pre_hook(note, with_kwargs=True)
    return given


def test_apples_gpu_gets_float32_unless_another_type_is_asked_for(tiny):
    plain = adapter_of(load(tiny("vibevoice"), "vibevoice"))
    half = adapter_of(load(tiny("vibevoice"), "vibevoice", dtype="float16"))
    assert [plain.dtype("cuda:0"), plain.dtype("mps:0")] == ["auto", "float32"]
    assert half.dtype("mps:0") == "float16"


@pytest.mark.parametrize("speakers", [0, 1, 2])
def test_the_audio_is_transformers_own_for_the_same_seed(model, tiny, speakers):
    from transformers import AutoModelForTextToWaveform, AutoProcessor

    lines, clips = [TEXT, "So soon?"][: speakers or 1], CLIPS[:speakers]
    script = "\n".join(f"Speaker {number}: {line}" for number, line in enumerate(lines, 1))
    voices = {"prompt_audios": clips} if clips else {}
    ours = model.generate(script, **voices, guidance_scale=2, seed=7).audio

    chat = [{"role": str(n), "content": [{"type": "text", "text": t}]} for n, t in enumerate(lines)]
    for turn, clip in zip(chat, clips, strict=False):
        turn["content"].append({"type": "audio", "audio": Clip("", clip).samples(24000)})
    processor = AutoProcessor.from_pretrained(tiny("vibevoice"))
    inputs = processor.apply_chat_template(
        chat, tokenize=True, return_dict=True, return_tensors="pt"
    )
    makers = AutoModelForTextToWaveform.from_pretrained(tiny("vibevoice"))
    torch.manual_seed(7)
    (theirs,) = makers.generate(
        **inputs, guidance_scale=2.0, num_diffusion_steps=2, max_new_tokens=50
    )
    # Clips that are encoded in one batch round differently.
    np.testing.assert_allclose(ours, theirs.flatten(), rtol=0, atol=1e-5 * (speakers > 1))


def test_each_speaker_keeps_a_voice_across_pieces_and_its_clip_is_encoded_once(model, prompts):
    encoded, stem = [], adapter_of(model)._model.model.audio_tower.encoder.stem
    stem.register_forward_hook(lambda *_: encoded.append(1))
    script = (
        f"[S2] Who is it?\nSpeaker 1: Me. {TEXT} {TEXT}\n\nSpeaker 2: Then we must run for it now."
    )
    model.generate(script, prompt_audios=CLIPS, piece_chars=45)
    assert prompts == [
        "0=30;1=15;0:Who is it?;1:Me.;",
        f"0=15;0:{TEXT};",
        f"0=15;0:{TEXT};",
        "0=30;0:Then we must run for it now.;",
    ]
    assert len(encoded) == 2


def test_an_invented_voice_is_cloned_for_later_pieces_and_not_for_the_next_call(model, prompts):
    model.generate(f"{TEXT} {TEXT}", piece_chars=30)
    model.generate(TEXT)
    assert prompts == [f"0:{TEXT};", f"0=10;0:{TEXT};", f"0:{TEXT};"]


def test_the_budget_that_follows_the_text_is_seen_when_it_is_spent(tiny):
    with pytest.raises(TruncatedSpeechError, match="all of its 81 tokens"):
        load(tiny("vibevoice", endless=True), "vibevoice").generate("Hi.", **QUICK)


def test_a_checker_expects_no_tag_to_be_spoken_and_its_words_keep_their_places(model):
    class Ear:
        reads_phonemes = True

        def check(self, audio, text, language):
            texts.append(text)
            at = text.index("No")
            return Verdict(True, words=(Word("No", (at, at + 2), 0, 0.1),))

        align = check

    texts, script = [], "Speaker 1: Yes.[S1]No."
    (word,) = model.generate(script, check=Ear(), word_timings=True).words
    assert (texts[0].split(), script[slice(*word.span)]) == (["Yes.", "No."], "No")


def test_a_speaker_with_no_clip_is_refused_before_anything_loads(tiny):
    model = load(tiny("vibevoice"), "vibevoice")
    with pytest.raises(InvalidInputError, match="Speaker 2 has no voice"):
        model.generate("[S1] Yes. [S2] No.")
    with pytest.raises(LLMBackendCompatibilityError, match="not both"):
        model.generate(TEXT, reference_audio=CLIPS[0], prompt_audios=CLIPS)
    assert not model.is_loaded


def test_the_makers_own_format_is_refused_before_a_download():
    with pytest.raises(LLMBackendCompatibilityError, match=r"VibeVoice-1\.5B-hf"):
        load("microsoft/VibeVoice-1.5B", None).generate(TEXT)


def test_the_example_of_the_manual(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, clip in zip(("me.wav", "you.wav"), CLIPS, strict=True):
        (tmp_path / name).write_bytes(clip)
    (example,) = (block for block in docs.blocks("docs/guides/native.md") if "[S1]" in block)
    checkpoint = f"{str(tiny('vibevoice'))!r}, model_type='vibevoice'"
    changes = {'"vibevoice/VibeVoice-1.5B-hf"': checkpoint, "output": "min_audio_seconds=0, output"}
    docs.run(f"from voicehub import AutoModelForTextToSpeech\n{example}", changes)
    assert soundfile.info("talk.wav").duration == pytest.approx(10 / 7.5)
