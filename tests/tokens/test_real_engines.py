"""No fake: a real engine serves the export, and must give the audio that the native model does."""

import json
import pkgutil
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

from voicehub import AutoModelForTextToSpeech, TruncatedSpeechError

from .. import docs
from .servers import serving

pytestmark = pytest.mark.filterwarnings("ignore:.*ignores seed unless")
CONTEXTS = {"orpheustts": 8192, "llasa": 2048}


@pytest.fixture(scope="session", params=["vllm", "sglang"])
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def endpoint(tuned, backend):
    with serving(backend, tuned.export) as endpoint:
        yield endpoint


@pytest.fixture
def external(tuned, backend, endpoint):
    # The export itself says which family and codec it is for.
    with AutoModelForTextToSpeech.from_pretrained(
        tuned.export, llm_backend=backend, llm_backend_config={"endpoint": endpoint}
    ) as model:
        model.generation_config = tuned.native.generation_config
        yield model


def joined(chunks):
    return np.concatenate([chunk.audio for chunk in chunks])


def test_the_engine_gives_the_native_audio_whole_and_streamed(tuned, external):
    expected = tuned.native.generate(tuned.text, seed=3).audio
    assert (len(expected), expected.std() > 0) == (tuned.samples, True)
    assert np.array_equal(external.generate(tuned.text, seed=3).audio, expected)
    for model in (external, tuned.native):
        np.testing.assert_allclose(joined(model.stream(tuned.text, seed=3)), expected, atol=1e-5)


def test_overlapping_requests_do_not_mix(tuned, external):
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda seed: external.generate(tuned.text, seed=seed), range(4)))
    for seed, output in enumerate(outputs):
        assert np.array_equal(output.audio, tuned.native.generate(tuned.text, seed=seed).audio)


@pytest.mark.parametrize("stream", [False, True])
def test_a_spent_budget_is_an_error(tuned, external, stream):
    speak = external.stream if stream else external.generate
    with pytest.raises(TruncatedSpeechError, match="budget of 30 tokens"):
        # A retry would halve the text, and the model has learnt only the whole.
        list(speak(tuned.text, max_new_tokens=30, max_retries=0))


@pytest.mark.parametrize("stream", [False, True])
def test_the_engines_shorter_context_is_learnt_from_its_refusal(
    tuned, external, stream, monkeypatch
):
    # A family that knows no limit, and wants more than the launch command gave the engine.
    adapter = pkgutil.resolve_name(external.support.adapter)
    monkeypatch.setattr(adapter, "context_length", 2**31)
    monkeypatch.setattr(adapter, "tokens_per_second", 1000)
    result = external.stream(tuned.text) if stream else external.generate(tuned.text)
    list(result)
    assert result.metadata["retries"] == 1
    used = result.metadata["input_tokens"] + result.metadata["max_new_tokens"]
    assert used == CONTEXTS[tuned.model_type] - 1


def test_every_sampling_option_is_accepted_and_sglang_tells_its_mode(
    tuned, external, backend, endpoint
):
    output = external.generate(
        tuned.text, temperature=0.5, top_p=0.9, top_k=0, min_p=0.1, repetition_penalty=1.1
    )
    assert len(output.audio) == tuned.samples
    if backend == "sglang":
        info = httpx.get(f"{endpoint}/server_info", trust_env=False).json()
        assert '"enable_deterministic_inference": false' in json.dumps(info)


def test_doctor_recognises_the_engine(external, backend):
    engine = external.probe()
    assert (engine.backend, engine.problems) == (backend, ())


def test_the_docs_example(tuned, backend, endpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    replacements = {
        '"canopylabs/orpheus-3b-0.1-ft"': repr(str(tuned.export)),
        '"hubertsiuzdak/snac_24khz"': repr(str(tuned.codec)),
        "http://127.0.0.1:8000": endpoint,
        '"vllm"': repr(backend),
        "output_file=": "min_audio_seconds=0, output_file=",
    }
    assert (
        len(docs.run(docs.blocks("docs/guides/tokens.md")[0], replacements)["output"].audio)
        == tuned.samples
    )
