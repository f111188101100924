"""Stored voices, on two replicas that share a folder."""

import asyncio
import base64
import io
import signal
import threading
import wave
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import pytest
from conftest import entry, hear, refusal, samples, send, serving, session

from voicehub import AutoModelForTextToSpeech, InvalidInputError
from voicehub_server import Gateway
from voicehub_testing import FakeEngine, Reply, tone_wav
from voicehub_voices import StoredVoice, VoiceStore

BASE = "Qwen/Qwen3-TTS-12Hz-1.7B-Base"
CLIP, OTHER = tone_wav(2, pitch=220), tone_wav(2, pitch=330)
OTHER_URL = "data:audio/wav;base64," + base64.b64encode(OTHER).decode()
VOICES = "/v1/audio/voices"
MOST = 3
OVER = {"overwrite": "true"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("voices")


@pytest.fixture(scope="module")
def replicas(root, engine):
    """One names the folder in its config. The other, which has only Fish, by the flag."""
    first = {
        "models": {
            "main": entry(engine),
            "cloner": entry(engine, BASE),
            "fish": entry(engine, "fishaudio/s2-pro"),
        },
        "voices": {"narrator": {"options": {"voice": "vivian"}}},
        "server": {"voices_dir": "../common", "max_voices": MOST, "max_body_bytes": 2**21},
    }
    second = {"models": {"fish": entry(engine, "fishaudio/s2-pro")}}
    (root / "a").mkdir()
    (root / "b").mkdir()
    with (
        serving(root / "a", first) as one,
        serving(root / "b", second, "--voices-dir", str(root / "common")) as two,
    ):
        yield one, two


@pytest.fixture
def one(replicas, root):
    yield replicas[0]
    for file in root.glob("common/*"):
        file.unlink()


def upload(gateway, name="Ada", clip=CLIP, **fields):
    form = {"name": name, "consent": "form 7", "ref_text": "Hum."} | fields
    parts = {field: (None, value) for field, value in form.items() if value is not None}
    return gateway.http.post(VOICES, files=parts | {"audio_sample": ("me.wav", clip)})


def listed(gateway, **query):
    return [voice["id"] for voice in gateway.http.get(VOICES, params=query).json()["voices"]]


def cloned(gateway, engine, **fields):
    """Speak, and return the clip and the transcript that the engine was given."""
    reply = gateway.speak("Hi.", **fields)
    assert reply.status_code == 200, reply.text
    assert np.array_equal(samples(reply.content), engine.speech("Hi."))
    sent = engine.spoken[-1]
    assert "voice" not in sent
    return base64.b64decode(sent["ref_audio"].partition(",")[2]), sent.get("ref_text")


def test_a_voice_is_stored_replaced_and_deleted_for_every_replica(one, replicas, engine):
    two = replicas[1]
    assert "Ada" not in listed(two)
    answer = upload(one, speaker_description="Calm").json()
    assert (answer["id"], answer["models"], "warning" in answer) == (
        "Ada",
        ["cloner", "fish"],
        False,
    )
    assert (answer["success"], answer["voice"]["consent"]) == (True, "form 7")
    assert cloned(two, engine, voice="ADA") == (CLIP, "Hum.")
    (card,) = two.http.get(VOICES).json()["uploaded_voices"]
    assert (card["name"], card["ref_text"], card["speaker_description"]) == ("Ada", "Hum.", "Calm")

    assert "replaced" in upload(one, "ada", OTHER, ref_text="La.", **OVER).json()["warning"]
    assert cloned(two, engine, voice="Ada") == (OTHER, "La.")

    assert two.http.delete(f"{VOICES}/Ada").json()["deleted"] is True
    assert "has no voice" in refusal(one.speak(model="cloner", voice="Ada"))
    assert "not found" in refusal(one.http.delete(f"{VOICES}/Ada"), 404)


@pytest.mark.parametrize("name", ["Ada", "ada", " ADA ", "Ａｄａ"])
@pytest.mark.parametrize("overwrite", [None, "", "false", "0"])
def test_a_name_that_is_stored_is_a_409_and_keeps_its_voice(one, root, name, overwrite):
    upload(one)
    (file,) = root.glob("common/*")
    before = file.read_bytes()
    reply = upload(one, name, OTHER, consent="form 8", overwrite=overwrite)
    assert "set overwrite" in refusal(reply, 409)
    assert (list(root.glob("common/*")), file.read_bytes()) == ([file], before)


def test_of_uploads_at_once_to_two_replicas_one_is_stored(one, replicas, engine):
    clips = [tone_wav(1, pitch=200 + 20 * number) for number in range(8)]

    def attempt(number):
        return upload(replicas[number % 2], clip=clips[number], ref_text=f"Take {number}.")

    with ThreadPoolExecutor(8) as pool:
        statuses = [reply.status_code for reply in pool.map(attempt, range(8))]
    assert sorted(statuses) == [200] + [409] * 7
    winner = statuses.index(200)
    assert cloned(one, engine, voice="Ada") == (clips[winner], f"Take {winner}.")


def test_callers_are_served_while_their_voice_is_replaced(one, engine, root):
    takes = {"Hum.": CLIP, "La.": OTHER}
    voices = [
        StoredVoice.checked("Ada", c, consent="c", reference_text=t) for t, c in takes.items()
    ]
    (store := VoiceStore(root / "common")).add(voices[0])
    done = threading.Event()

    def replace():
        for voice in voices * 2000:
            if not done.is_set():
                store.add(voice, overwrite=True)

    with ThreadPoolExecutor(1) as pool:
        replacing = pool.submit(replace)
        try:
            heard = [cloned(one, engine, voice="Ada") for _ in range(25)]
        finally:
            done.set()
    replacing.result()
    assert all(clip == takes[words] for clip, words in heard)


@pytest.mark.parametrize(
    "beside",
    [
        {"ref_audio": OTHER_URL},
        {"reference_audio": OTHER_URL, "reference_text": "La."},
        {"ref_text": "La."},
        {"extra_params": {"ref_text": "La."}},
        {"references": [{"audio_path": OTHER_URL, "text": "La."}]},
        {"speaker_embedding": [0.5]},
        {"speaker": "ryan"},
    ],
    ids=lambda beside: next(iter(beside)),
)
def test_a_clip_or_a_transcript_beside_a_stored_voice_is_a_400(one, engine, beside):
    upload(one)
    before = len(engine.spoken)
    for names in ({"voice": "Ada"}, {"model": "fish", "voice": "ada"}, {"model": "Ada"}):
        reply = one.speak(**names, **beside)
        assert "its own clip" in refusal(reply)
        assert reply.json()["error"]["param"] in {*beside, *beside.get("extra_params", ())}
    with session(one) as socket:
        send(socket, "session.config", voice="Ada", **beside)
        assert "its own clip" in hear(socket)[1]["message"]
    assert len(engine.spoken) == before


def test_unset_fields_may_stand_beside_a_stored_voice(one, engine):
    upload(one)
    assert cloned(one, engine, voice="Ada", ref_audio=None, ref_text="", seed=1) == (CLIP, "Hum.")


def test_a_recording_of_the_config_takes_no_clip_unless_it_is_a_default(serve, engine, tmp_path):
    (tmp_path / "default.wav").write_bytes(tone_wav(1))
    (tmp_path / "me.wav").write_bytes(CLIP)
    mine = {"options": {"reference_audio": "me.wav", "reference_text": "Hum."}}
    default = {"reference_audio": "default.wav", "reference_text": "Oh."}
    voices = {"me": mine, "alloy": mine, "steady": {"options": {"seed": 1}}}
    gateway = serve({"models": {"main": entry(engine, BASE, options=default)}, "voices": voices})
    other = {"ref_audio": OTHER_URL, "ref_text": "La."}
    assert "its own clip" in refusal(gateway.speak(voice="me", **other))
    for voice in ("default", "alloy", "steady"):
        assert cloned(gateway, engine, voice=voice, **other) == (OTHER, "La.")


def test_a_stored_voice_speaks_on_any_model_that_clones(one, engine):
    upload(one)
    for model in ("cloner", "fish", "tts-1"):
        assert cloned(one, engine, model=model, voice={"id": "Ada"}) == (CLIP, "Hum.")
    assert engine.spoken[-1]["model"] == BASE
    assert cloned(one, engine, model="ada", voice="alloy") == (CLIP, "Hum.")
    refused = one.speak(model="main", voice="Ada")
    assert "only on a Base checkpoint" in refusal(refused)
    assert refused.json()["error"]["param"] == "voice"
    assert ["Ada" in listed(one, model=name) for name in ("main", "cloner", "")] == [0, 1, 1]
    models = one.http.get("/v1/audio/models").json()["models"]
    assert [model["id"] for model in models if model["clones"]] == ["cloner", "fish"]
    with session(one) as socket:
        send(socket, "session.config", voice="Ada")
        send(socket, "input.text", text="Over here.")
        send(socket, "input.done")
        assert np.array_equal(samples(hear(socket)[0]), engine.speech("Over here."))
    assert engine.spoken[-1]["ref_text"] == "Hum."


def test_a_voice_with_no_transcript_is_for_the_models_that_need_none(one, replicas, engine):
    assert "needs ref_text" in refusal(upload(replicas[1], ref_text=None))
    assert upload(one, ref_text=None).json()["models"] == ["cloner"]
    assert cloned(one, engine, voice="Ada") == (CLIP, None)
    assert engine.spoken[-1]["x_vector_only_mode"] is True
    assert "needs reference_text" in refusal(one.speak(model="fish", voice="Ada"))
    assert "Ada" not in listed(one, model="fish")


def test_our_own_client_uploads_speaks_and_deletes(one, engine):
    backend = {"backend": "vllm", "endpoint": one.url}
    with AutoModelForTextToSpeech.from_pretrained(BASE, llm_backend_config=backend) as model:
        model.upload_voice("Ada.v2", CLIP, consent="form 7", reference_text="Hum.")
        assert "Ada.v2" in model.list_voices()
        assert np.array_equal(model.generate("Hi.", voice="Ada.v2").audio, engine.speech("Hi."))
        assert engine.spoken[-1]["ref_text"] == "Hum."
        again = {"consent": "form 8", "reference_text": "La."}
        with pytest.raises(InvalidInputError, match="set overwrite"):
            model.upload_voice("ada.V2", OTHER, **again)
        assert cloned(one, engine, voice="Ada.v2") == (CLIP, "Hum.")
        model.upload_voice("Ada.v2", OTHER, **again, overwrite=True)
        assert cloned(one, engine, voice="Ada.v2") == (OTHER, "La.")
        model.delete_voice("Ada.v2")
        assert "Ada.v2" not in model.list_voices()


@pytest.mark.parametrize("name", ["My new voice", "O'Hara", "Zoë", "प्रिया", "李" * 64, "con", "7"])
def test_a_voice_may_be_named_as_people_write_names(one, engine, root, name):
    assert upload(one, name).json()["id"] == name
    assert cloned(one, engine, voice=name.upper()) == (CLIP, "Hum.")
    assert [file.parent.name for file in root.rglob("*.zip")] == ["common"]
    assert one.http.delete(f"{VOICES}/{name}").status_code == 200


@pytest.mark.parametrize(
    "name",
    [
        *(
            "",
            " ",
            "../up",
            "a/b",
            "a\\b",
            "/tmp/a",
            ".hidden",
            "a..b",
            "c:d",
            "a\0",
            "<b>",
            "x" * 65,
        ),
        *("default", "NARRATOR", "ｎａｒｒａｔｏｒ", "main", "alloy", "tts-1", "Ryan"),
    ],
)
def test_a_name_cannot_be_a_path_or_another_voices(one, root, name):
    reply = upload(one, name)
    assert "name" in refusal(reply)
    assert (reply.json()["error"]["param"], list(root.rglob("*.zip"))) == ("name", [])


@pytest.mark.parametrize(
    ("change", "field", "words"),
    [
        ({"clip": tone_wav(0.5)}, "audio_sample", "too short"),
        ({"clip": tone_wav(31)}, "audio_sample", "30 s at most"),
        ({"clip": tone_wav(2, pitch=0)}, "audio_sample", "is silent"),
        ({"clip": CLIP[:-100]}, "audio_sample", "cut short"),
        ({"clip": b""}, "audio_sample", "is empty"),
        ({"clip": b"clip.wav"}, "audio_sample", "not audio"),
        ({"consent": None}, "consent", "is missing"),
        ({"consent": " "}, "consent", "permission"),
        ({"ref_text": "x" * 2001}, "ref_text", "ref_text is longer"),
        ({"ref_text": "Ça va.".encode("cp1252")}, "ref_text", "UTF-8"),
        ({"ref_text": "Hum.".encode("utf-16-le")}, "ref_text", "UTF-8"),
        ({"ref_txt": "Hum."}, "ref_txt", "ref_text"),
        ({"overwrite": "perhaps"}, "overwrite", "true or false"),
        ({"type": "prompt"}, "audio_sample", "only from a recording"),
        ({"speaker_embedding": "[1]"}, "audio_sample", "only from a recording"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_is_explained_and_keeps_the_old_voice(one, engine, change, field, words):
    upload(one, clip=OTHER)
    reply = upload(one, **OVER | change)
    assert (words in refusal(reply), reply.json()["error"]["param"]) == (True, field), reply.text
    assert cloned(one, engine, voice="Ada") == (OTHER, "Hum.")


def test_a_body_that_is_no_whole_form_is_refused(one):
    assert "multipart" in refusal(one.http.post(VOICES, json={"name": "Ada"}))
    parts = {"audio_sample": CLIP, "name": (None, "A"), "consent": (None, "c"), "ref_text": b"Hum."}
    request = one.http.build_request("POST", VOICES, files=parts)
    headers, body = {"content-type": request.headers["content-type"]}, request.read()
    assert "cut short" in refusal(one.http.post(VOICES, content=body[:-42], headers=headers))
    assert "not valid" in refusal(
        one.http.post(VOICES, content=body.replace(b":", b" "), headers=headers)
    )
    assert "limit" in refusal(upload(one, clip=bytes(2**21)), 413)
    assert one.http.post(VOICES, content=body, headers=headers).json()["ref_text"] == "Hum."


def test_a_stereo_clip_and_a_saved_transcript_are_made_plain(one, engine):
    with wave.open(stereo := io.BytesIO(), "wb") as file:
        file.setparams((2, 2, 24000, 0, "NONE", ""))
        file.writeframes(np.frombuffer(CLIP[44:], "<i2").repeat(2).tobytes())
    upload(one, clip=stereo.getvalue(), ref_text="\ufeffÇa va,\r\nZoë?\r\n")
    assert cloned(one, engine, voice="Ada") == (CLIP, "Ça va, Zoë?")


def test_the_count_is_limited_even_for_uploads_at_once(one):
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda number: upload(one, f"v{number}"), range(6)))
    kept = [reply.json()["id"] for reply in replies if reply.is_success]
    assert len(kept) == MOST
    assert all("limit of 3" in refusal(reply) for reply in replies if reply.is_error)
    assert upload(one, kept[0], **OVER).status_code == 200


def test_a_damaged_voice_is_an_error_that_spares_the_others(one, engine, root):
    upload(one)
    upload(one, "Bo")
    (file,) = root.glob("common/ada-*")
    file.write_bytes(file.read_bytes()[:-30])
    message = refusal(one.speak(voice="Ada"))
    assert ("is damaged" in message, str(root) in message) == (True, False)
    assert {"Ada", "Bo"} & set(listed(one)) == {"Bo"}
    assert (upload(one).status_code, upload(one, **OVER).status_code) == (409, 200)
    assert cloned(one, engine, voice="Ada") == (CLIP, "Hum.")


def test_with_no_folder_the_refusal_names_the_flag(gateway):
    assert "--voices-dir" in refusal(upload(gateway), 405)
    assert "--voices-dir" in refusal(gateway.http.delete(f"{VOICES}/Ada"), 404)


def test_a_fallback_that_clones_keeps_the_voice(serve, engine):
    with FakeEngine() as failing:
        models = {"cloner": entry(failing, BASE), "fish": entry(engine, "fishaudio/s2-pro")}
        server = {"voices_dir": "kept", "models": {"cloner": {"fallback": "fish"}}}
        gateway = serve({"models": models, "server": server})
        upload(gateway)
        failing.fail(Reply(b"{}", status=500))
        assert cloned(gateway, engine, voice="Ada") == (CLIP, "Hum.")


def test_other_protocols_list_a_stored_voice_under_each_model_that_clones(one, root):
    async def voices():
        async with (gateway := Gateway(config=root / "a/voicehub.yaml")).running():
            return await gateway.voices()

    upload(one)
    found = {voice.model: voice for voice in asyncio.run(voices()) if voice.name == "Ada"}
    assert (list(found), "en" in found["cloner"].languages) == (["cloner", "fish"], True)


@pytest.mark.parametrize("tenths", [20, 50, 53, 56, 60])  # the size of the last read matters
def test_an_upload_whose_caller_has_hung_up_is_not_stored(one, root, tenths):
    form = {"name": "Gone", "consent": "Mine", "ref_text": "Hum."}
    files, headers = {"audio_sample": tone_wav(tenths / 10)}, {"x-request-id": f"gone-{tenths}"}
    request = one.http.build_request("POST", VOICES, data=form, files=files, headers=headers)
    one.process.send_signal(signal.SIGSTOP)  # so that it finds the body and the hang-up together
    try:
        with closing(HTTPConnection(request.url.host, request.url.port, timeout=10)) as connection:
            connection.request("POST", VOICES, request.read(), request.headers)
    finally:
        one.process.send_signal(signal.SIGCONT)
    assert one.wait_for(rf"gone-{tenths} .*status=(\d+)")[1] == "499"
    assert list(root.glob("common/*")) == []
