import io
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest
import soundfile
from fake_soulx import FakeSoulX, fields_of, voice
from hypothesis import given, settings
from hypothesis import strategies as st

import voicehub
from voicehub_soulx.script import dialogue, turns
from voicehub_testing import Reply, Server, tone_wav

CHECKOUT = os.environ.get("SOULX_CHECKOUT")


def cast(speakers):
    clips = [tone_wav(pitch=200 + n) for n in range(speakers)]
    return {"prompt_audios": clips, "prompt_texts": [f"第{n}位" for n in range(speakers)]}


def connect(endpoint, **config):
    return voicehub.AutoModelForTextToSpeech.from_pretrained(
        "Soul-AILab/SoulX-Podcast-1.7B", llm_backend_config={"endpoint": endpoint, **config}
    )


@pytest.fixture
def model(endpoint):
    with connect(endpoint) as model:
        yield model


# What the script is, what the server alone makes of it, and what it should make.
LOSSY = [
    (1, "One.\nTwo.", [(1, "One.")], [(1, "One.Two.")]),
    (1, " [S1]One.[S1]Two.", [(1, "[S1]One.[S1]Two.")], [(1, "One.Two.")]),
    (2, "[S1]One.\nTwo.\n[S2]Yes.", [(1, "One."), (2, "Yes.")], [(1, "One.Two."), (2, "Yes.")]),
    (2, "[S1]A [sic] B[S2]Yes", [(1, "A"), (2, "Yes")], [(1, "A(sic)B"), (2, "Yes")]),
    (2, "[S1]One[s2]Two【S1】Three", [(1, "One")], [(1, "One"), (2, "Two"), (1, "Three")]),
    (2, "[S1] [S2]Yes", None, [(2, "Yes")]),
]


@pytest.mark.parametrize(("speakers", "script", "alone", "_"), LOSSY)
def test_the_server_alone_loses_text(endpoint, speakers, script, alone, _):
    reply = httpx.post(
        f"{endpoint}/generate",
        data={"dialogue_text": script, "prompt_texts": ["a"] * speakers},
        files=[("prompt_audio", ("a.wav", tone_wav()))] * speakers,
        timeout=60,
    )
    assert reply.status_code == (200 if alone else 500)
    if alone:
        assert soundfile.info(io.BytesIO(reply.content)).subtype == "FLOAT"
        assert np.array_equal(soundfile.read(io.BytesIO(reply.content))[0], voice(alone))


@pytest.mark.parametrize("route", ["sync", "task"])
@pytest.mark.parametrize(("speakers", "script", "_", "whole"), LOSSY)
def test_every_word_is_spoken_by_its_speaker(model, route, speakers, script, _, whole):
    output = model.generate(script, route=route, **cast(speakers))
    assert output.sample_rate == 24000
    assert np.array_equal(output.audio, voice(whole))
    assert ("task_id" in output.metadata) == (route == "task")


def test_a_long_script_goes_as_tasks_and_keeps_its_speakers(model):
    long = "This goes on for a while. " * 50
    output = model.generate(f"[S4]\n\nFirst.\n\n[S3]{long}[S1]Last.", **cast(4))
    first = long[: 26 * 38]
    spoken = [(4, "First."), (3, first), (3, long[len(first) :]), (1, "Last.")]
    assert len(output.audio) == len(voice(spoken))
    assert np.allclose(output.audio, voice(spoken), atol=1e-3)


@pytest.mark.parametrize("route", ["sync", "task"])
@pytest.mark.parametrize(("speakers", "sizes"), [(2, [17]), (3, [8, 8, 1]), (4, [7, 7, 3])])
def test_no_request_is_long_enough_to_forget_a_speaker(route, speakers, sizes):
    script = [(n % speakers + 1, f"Line{n}.") for n in range(17)]
    with Server(fake := FakeSoulX()) as server, connect(server.endpoint) as model:
        output = model.generate(dialogue(script), route=route, **cast(speakers))
    sent = [fields_of(r)["dialogue_text"][0] for r in fake.requests if r.method == "POST"]
    assert [text.count("[S") for text in sent] == sizes
    assert np.array_equal(output.audio, voice(script))


def test_a_script_that_arrives_in_bits_keeps_its_speakers(model):
    script = iter("[S2]Good morning. It is late. [S1]Indeed.")
    audio = np.concatenate([chunk.audio for chunk in model.stream(script, **cast(2))])
    assert np.array_equal(audio, voice([(2, "Good morning."), (2, "It is late."), (1, "Indeed.")]))


@pytest.mark.parametrize("route", ["sync", "task"])
def test_the_servers_reason_reaches_the_caller(model, route):
    with pytest.raises(voicehub.LLMBackendRequestError, match="模型推理失败: 显存不足"):
        model.generate("FAIL", route=route, **cast(1))


def test_a_probe_reports_the_servers_version_and_load(model):
    engine = model.probe()
    assert (engine.backend, engine.problems) == ("soulx", ())
    assert "1.0.0 (hf, no GPU, 0 active tasks)" in engine.engine


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("Hello. [S1]Hi", cast(2), "Nobody speaks 'Hello.'"),
        ("[S1]Hi [S3]Ho", cast(2), r"has \[S3\]"),
        ("[S1]Hi [S2]Ho", cast(1), r"\[S1\] only"),
        ("[S1]Hi [S12]Ho", cast(4), r"has \[S12\]"),
        ("[S1]Hi [Speaker 2] Ho", cast(2), "would be read aloud"),
        ("[S1]Hi [S2: no] Ho", cast(2), "would be read aloud"),
        ("[S1] [S2]", cast(2), "nothing to say"),
        ("[S1]Hi", cast(5), "4 at most"),
        ("[S1]Hi", cast(2) | {"prompt_texts": ["a"]}, "has 2 and prompt_texts has 1"),
        ("Hi", cast(1) | {"reference_audio": tone_wav()}, "not both"),
        ("Hi", {}, "needs reference_audio"),
        ("Hi", cast(1) | {"prompt_audios": ["http://127.0.0.1/a.wav"]}, "local clip"),
        ("Hi", cast(1) | {"seed": 2**32}, "seed must be at most"),
        ("Hi there. " * 200, cast(1) | {"piece_chars": 4000}, "silently cut"),
    ],
)
def test_a_bad_text_or_option_is_refused_before_any_request(text, options, reason):
    with (
        Server(fake := FakeSoulX()) as server,
        connect(server.endpoint) as model,
        pytest.raises(ValueError, match=reason),
    ):
        model.generate(text, **options)
    assert not fake.requests


def test_sampling_is_sent_and_length_picks_the_route():
    sampling = {"seed": 7, "temperature": 0.5, "top_k": 9, "top_p": 0.4, "repetition_penalty": 1.5}
    with Server(fake := FakeSoulX()) as server, connect(server.endpoint) as model:
        model.generate("Short.", reference_audio=tone_wav(), reference_text="Words.", **sampling)
        model.generate("Long enough. " * 40, **cast(1))
    short, long = (request for request in fake.requests if request.method == "POST")
    assert (short.path, long.path) == ("/generate", "/generate-async")
    assert {name: float(fields_of(short)[name][0]) for name in sampling} == sampling
    assert fields_of(short)["prompt_audio"] == [tone_wav()]


def test_a_turn_that_fills_the_servers_limit_is_truncated():
    with (
        Server(lambda _: Reply(tone_wav(120))) as server,
        connect(server.endpoint) as model,
        pytest.raises(voicehub.TruncatedSpeechError, match="120 s"),
    ):
        model.generate("Hello.", max_audio_seconds=0, **cast(1))


@pytest.mark.parametrize(
    ("task", "reason"),
    [
        ({"status": "pending"}, "timed out"),
        ({"status": "completed", "result_url": "/download/../health"}, "no file"),
        ({}, "not a SoulX-Podcast task"),
    ],
)
def test_a_task_that_gives_no_speech_is_an_error(task, reason):
    with (
        Server(lambda _: Reply.json({"task_id": "a", **task})) as server,
        connect(server.endpoint, timeout=1) as model,
        pytest.raises(voicehub.LLMBackendRequestError, match=reason),
    ):
        model.generate("Hello.", route="task", **cast(1))


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 4), st.text("aS1 \n\r\u2028[]好")), min_size=1))
def test_no_letter_is_lost_or_changes_speaker(script):
    script = [(speaker, words.replace("S", "S-")) for speaker, words in script]
    sent = dialogue(turns("".join(f"[S{n}]{words}" for n, words in script), 4))
    heard = re.findall(r"\[S(\d)\]([^\[\]\n]+)", sent)

    def letters(lines):
        return [(int(n), char) for n, words in lines for char in words if char.isalnum()]

    assert letters(heard) == letters(script)


def test_the_launch_command_names_the_checkpoints_own_folder(tmp_path):
    def launch(checkpoint, host):
        config = {"endpoint": f"http://{host}:18080"}
        model = voicehub.AutoModelForTextToSpeech.from_pretrained(
            checkpoint, model_type="soulx", llm_backend_config=config
        )
        return shlex.split(model.launch_command())[2:]

    assert launch("Soul-AILab/SoulX-Podcast-1.7B-dialect", "127.0.0.1") == [
        *("--model", "pretrained_models/SoulX-Podcast-1.7B-dialect"),
        *("--host", "127.0.0.1", "--port", "18080"),
    ]
    (folder := tmp_path / "my tune").mkdir()
    assert launch(folder, "gpu.example")[:4] == ["--model", str(folder), "--host", "0.0.0.0"]


@pytest.mark.skipif(not CHECKOUT, reason="SOULX_CHECKOUT names no repository")
def test_the_makers_own_script_takes_the_launch_command(tmp_path):
    _, script, *flags = shlex.split(connect("http://127.0.0.1:18080").launch_command())
    command = [sys.executable, Path(CHECKOUT, script), *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    # It parses the flags, and then stops for want of the weights.
    assert (done.returncode, done.stderr) == (1, "")
    assert "pretrained_models/SoulX-Podcast-1.7B" in done.stdout
