"""The client on the whole of OmniRT's service, around the makers' classes."""

import pytest
from omnirt.models.indextts.runtime import IndexTTSStreamingRuntime
from omnirt.server.text2audio_app import create_text2audio_app

from voicehub import AutoModelForTextToSpeech, TruncatedSpeechError
from voicehub_testing import tone_wav

from .real_makers import makers  # noqa: F401
from .serving import serving


@pytest.fixture
def model(makers, tmp_path):  # noqa: F811
    (clip := tmp_path / "default.wav").write_bytes(tone_wav(1))
    app, folder = create_text2audio_app(), makers.folder
    app.state.indextts_runtime = IndexTTSStreamingRuntime(
        model_dir=folder, cfg_path=folder / "config.yaml", prompt_audio=clip, device="cpu"
    )
    with (
        serving(app) as url,
        AutoModelForTextToSpeech.from_pretrained(
            model_type="indextts", llm_backend_config={"endpoint": url}
        ) as model,
    ):
        yield model


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"streaming_mode": "segment"},
        {"token_window_size": 4, "token_window_hop": 5},
        {"token_window_context": 0, "token_window_overlap_ms": 40, "do_sample": False},
    ],
)
def test_the_silent_cut_is_told_from_whole_speech(model, options):
    output = model.generate("Good day.", max_new_tokens=60, **options)
    assert len(output.audio) / output.sample_rate == pytest.approx(1, abs=0.08)  # 50 codes
    with pytest.raises(TruncatedSpeechError):
        model.generate("Good day.", max_new_tokens=49, **options)
