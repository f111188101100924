import io
import json
import signal

import numpy as np
import pytest
import soundfile

from voicehub_testing import Fault, Reply, tone_wav


def heard(file):
    return soundfile.read(io.BytesIO(file) if isinstance(file, bytes) else file, dtype="float32")[0]


def test_flags_options_and_the_key_reach_the_engine(voicehub, engine):
    (voicehub.folder / "me.wav").write_bytes(tone_wav())
    voicehub.env["VOICEHUB_API_KEY"] = "key-1234"
    flags = [
        "--language",
        "de",
        "--speed",
        "1.5",
        "--reference-audio",
        "me.wav",
        "--reference-text",
        "Hum.",
    ]
    options = [
        "-O",
        "speaker=42",
        "-O",
        "top-k=5",
        "-O",
        "x_vector_only_mode=False",
        "-O",
        "max_audio_seconds=inf",
    ]
    out, _ = voicehub(
        "say", "Guten Tag.", "-o", "out.flac", "--json", *engine.flags, *flags, *options
    )
    expected = {
        "language": "German",
        "speed": 1.5,
        "voice": "42",
        "x_vector_only_mode": False,
        "extra_params": {"top_k": 5},
    }
    assert engine.spoken[0].items() >= expected.items()
    assert engine.requests[0].headers["authorization"] == "Bearer key-1234"
    assert (
        json.loads(out).items() >= {"file_path": "out.flac", "pieces": 1, "backend": "vllm"}.items()
    )
    assert np.array_equal(heard(voicehub.folder / "out.flac"), engine.speech("Guten Tag."))


def test_text_comes_from_a_file_or_stdin_and_the_default_output_replaces_nothing(voicehub, engine):
    (voicehub.folder / "wide.txt").write_text("Café\r\nolé.", "utf-16")
    (voicehub.folder / "old.txt").write_text("Café olé.", "cp1252")
    voicehub("say", "-f", "wide.txt", *engine.flags)
    voicehub("say", *engine.flags, stdin="Café olé.\n".encode("utf-8-sig"))
    wrong = voicehub("say", "-f", "old.txt", "--encoding", "UTF-8", *engine.flags, status=2)
    assert "old.txt, line 1: not UTF-8" in wrong[1]
    voicehub("say", "-f", "old.txt", "--encoding", "cp1252", "--endpoint", engine.endpoint)
    assert [body["input"] for body in engine.spoken] == ["Café olé."] * 3
    assert {file.name for file in voicehub.folder.glob("*.wav")} == {
        "speech.wav",
        "speech-2.wav",
        "speech-3.wav",
    }


def test_the_config_file_names_models_and_voices(voicehub, engine):
    (voicehub.folder / "voicehub.yaml").write_text(
        f"models:\n  main: {{checkpoint: acme/one, backend: vllm, endpoint: '{engine.endpoint}',\n"
        "    options: {voice: ryan}}\n"
        "voices:\n  narrator: {model: main, options: {voice: vivian, instruct: Calm.}}\n"
    )
    for flags in (
        [],
        ["-m", "narrator"],
        ["--voice", "narrator", "--instruct", "Brisk."],
        ["-m", "main", "--voice", "aiden"],
    ):
        voicehub("say", "Hi.", *flags)
    assert [(body["voice"], body.get("instructions")) for body in engine.spoken] == [
        ("ryan", None),
        ("vivian", "Calm."),
        ("vivian", "Brisk."),
        ("aiden", None),
    ]
    assert "names: main, narrator" in voicehub("say", "Hi.", "-m", "mian", status=2)[1]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ([" "], "nothing to say"),
        (["Hi.", "-O", "temprature=1"], "Did you mean 'temperature'"),
        (["Hi.", "-O", "seed"], "name=value"),
        (["Hi.", "-O", "seed=abc"], "must be an integer"),
        (["Hi.", "-O", "text=other"], "does not take the option 'text'"),
        (["Hi.", "-f", "also.txt"], "not both"),
        (["-f", "missing.txt"], "No such file or directory: missing.txt"),
        (["Hi.", "--reference-audio", "missing.wav"], "missing.wav"),
        (["Hi.", "-o", ""], "needs the name"),
        (["Hi.", "--voice", "a", "-O", "speaker=b"], "twice"),
        (["Hi.", "-o", "."], "is a folder"),
        (["Hi.", "-o", "-", "--json"], "leave out --json"),
        (["Hi.", "--config", "missing.yaml"], "missing.yaml"),
        (["Hi.", "--model-type", "nonesuch"], "plugin must be installed"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(voicehub, engine, arguments, reason):
    out, err = voicehub("say", *engine.flags, *arguments, status=2)
    assert (out, err.count("\n"), engine.spoken) == (b"", 1, [])
    assert reason in err


def test_a_failed_engine_is_exit_1_and_the_old_file_stays(voicehub, engine):
    voicehub.env["VOICEHUB_API_KEY"] = "key-1234"
    (path := voicehub.folder / "out.wav").write_bytes(b"old")
    engine.fail(Fault.ECHOES_KEY)
    _, err = voicehub("say", "Hi.", "-o", "out.wav", *engine.flags, status=1)
    assert (
        err
        == "error: The engine answered 401: Invalid key: Bearer <redacted>. Check the API key.\n"
    )
    assert path.read_bytes() == b"old"


def test_a_pipe_gets_speech_while_stdin_is_still_open(voicehub, engine):
    first = engine.speech("Good morning.")
    with voicehub.start("say", "-o", "-", *engine.flags) as process:
        process.stdin.write(b"Good morning. And")
        process.stdin.flush()
        early = process.stdout.read(44 + 2 * len(first))
        process.stdin.write(b" goodbye.")
        process.stdin.close()
        late = process.stdout.read()
    assert (process.returncode, early[40:44]) == (0, b"\xff" * 4)
    assert np.array_equal(
        np.frombuffer(early[44:] + late, "<i2") / 32768, engine.speech("Good morning. And goodbye.")
    )


@pytest.mark.parametrize("fails", [False, True])
def test_redirected_output_gets_true_sizes_only_when_it_is_whole(voicehub, engine, fails):
    engine.fail(Fault.FAILS_MIDWAY, times=int(fails))
    with (path := voicehub.folder / "out.wav").open("wb") as file:
        voicehub("say", "Good morning.", "-o", "-", *engine.flags, stdout=file, status=int(fails))
    data = path.read_bytes()
    assert int.from_bytes(data[40:44], "little") == (
        0xFFFFFFFF if fails else 2 * len(engine.speech("Good morning."))
    )


@pytest.mark.parametrize("output", ["out.wav", "-"])
def test_ctrl_c_ends_the_request_and_leaves_no_file(voicehub, engine, output):
    # A suite that runs in the background ignores SIGINT, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    engine.fail(Fault.HANG)
    with voicehub.start(
        "say", "-o", output, *engine.flags, *(["Hi."] if output != "-" else [])
    ) as process:
        process.stdin.write(b"Hello there. ")
        process.stdin.flush()
        engine.wait_until(lambda: engine.spoken, 60)
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, b"interrupted\n")
    engine.wait_until(lambda: engine.requests[0].aborted)
    assert list(voicehub.folder.iterdir()) == []


def test_a_reader_that_leaves_ends_the_command_quietly(voicehub, engine):
    with voicehub.start("say", "One more sentence. " * 99, "-o", "-", *engine.flags) as process:
        process.stdout.read(100)
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (141, b"")


def test_long_work_shows_progress_on_stderr(voicehub, engine):
    # Pieces arrive in any order, and a bar needs work left after a second: so all are slow.
    engine.fail(Reply([1.1, tone_wav(15)]))
    out, err = voicehub("say", "One more sentence. " * 40, "--json", *engine.flags)
    assert (json.loads(out)["pieces"], len(engine.spoken)) == (3, 3)
    assert "Speaking: 100%" in err
