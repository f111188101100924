"""What needs no cluster: the callable, and how many workers a job gets."""

from contextlib import closing

import pyarrow as pa
import pytest

from voicehub import InvalidInputError
from voicehub_narrate.internal import Place, Recipe
from voicehub_ray import Speak
from voicehub_ray.cluster import Share, share
from voicehub_testing import Reply
from voicehub_voices import ModelChoice

ENGINE = {"backend": "vllm", "endpoint": "http://127.0.0.1:1", "model_type": "qwen3tts"}


def test_every_row_comes_out_with_its_audio_or_its_problem(engine, says):
    engine.fail(Reply.error(400, "no thanks"), when=lambda text: text == "Refused.")
    texts = ["One.", None, "Refused.", "Four."]
    batch = pa.table({"n": [1, 2, 3, 4], "text": texts, "voice": [None, None, None, "vivian"]})
    model = ModelChoice(engine.served, backend="vllm", endpoint=engine.endpoint)
    with closing(Speak(model, {"voice": "ryan"}, option_columns=["voice"], jobs=1)) as speak:
        one, two, three, four = speak(batch).to_pylist()
        with pytest.raises(InvalidInputError, match="audio would be replaced"):
            speak(batch.append_column("audio", batch["n"]))
    assert (one["n"], one["problem"], says(one["audio"]["bytes"], "One.")) == (1, None, True)
    assert (two["audio"], two["problem"]) == (None, "it has no text.")
    assert "no thanks" in three["problem"]
    assert says(four["audio"]["bytes"], "Four.")
    assert [body["voice"] for body in engine.spoken] == ["ryan", "ryan", "vivian"]


def test_a_voice_that_each_worker_would_invent_is_refused(engine):
    model = ModelChoice(model_type="fishtts", backend="vllm", endpoint=engine.endpoint)
    with closing(Speak(model)) as speak:
        (row,) = speak(pa.table({"text": ["Hello."]})).to_pylist()
    assert ("invent another voice" in row["problem"], engine.spoken) == (True, [])


@pytest.mark.parametrize(
    ("model", "jobs", "expected"),
    [
        ({"model_type": "piper"}, None, Share(16, 1, False)),
        ({"model_type": "piper"}, 3, Share(3, 1, False)),
        ({**ENGINE, "device": "cuda"}, None, Share(2, 2, True)),
        (ENGINE, None, Share(4, 1, False)),
        (ENGINE, 70, Share(16, 4, False)),
    ],
)
def test_a_worker_gets_a_core_or_a_gpu_and_an_engine_no_more_than_its_jobs(model, jobs, expected):
    recipe = Recipe(choice=ModelChoice(**model), folder=Place("."), jobs=jobs)
    assert share(recipe, {"CPU": 16, "GPU": 2}, tasks=100) == expected
