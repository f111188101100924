"""Named keys: their models, quotas and voices. tests/gateway has every route, and Redis."""

import asyncio
import json
import logging
import time
from base64 import b64decode
from contextlib import asynccontextmanager
from functools import wraps
from types import SimpleNamespace

import httpx
import pytest
import yaml
from conftest import entry, refusal

from voicehub import InvalidInputError
from voicehub_server import ArrivingText, Gateway, GatewayError, Speech
from voicehub_server.keys import quotas
from voicehub_testing import FakeEngine, Reply, speech_pcm, tone_wav

BASE = "Qwen/Qwen3-TTS-12Hz-1.7B-Base"
VOICES = "/v1/audio/voices"
TEN = "Ten signs."
CLIPS = {key: tone_wav(2, pitch=pitch) for key, pitch in (("a", 220), ("b", 330), ("old", 440))}


def run(test):
    return wraps(test)(lambda **fixtures: asyncio.run(asyncio.wait_for(test(**fixtures), 60)))


class Teams:
    """A gateway in this process. The secret of the key `a` is `secret-a`, and `old` has no name."""

    def __init__(self, folder, engine, spare):
        self.folder, self.engine, self.spare = folder, engine, spare

    def config(self, server=(), **keys):
        keys = {"a": {}, "b": {}} | keys
        for name in (*keys, "old"):
            (self.folder / name).write_text(f"secret-{name}\n")
        config = {
            "models": {
                "main": entry(self.engine),
                "cloner": entry(self.engine, BASE),
                "spare": entry(self.spare),
            },
            "voices": {"anna": {"options": {"voice": "vivian"}}},
            "server": {
                "keys": {name: {"file": name} | key for name, key in keys.items()},
                "keys_file": "old",
                "voices_dir": "voices",
                **dict(server),
            },
        }
        (path := self.folder / "voicehub.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        return path

    @asynccontextmanager
    async def __call__(self, server=(), **keys):
        self.gateway = Gateway(config=self.config(server, **keys))
        self.http = httpx.AsyncClient(transport=httpx.ASGITransport(self.gateway))
        async with self.gateway.running(), self.http:
            yield self.gateway

    def ask(self, key, method, path, **more):
        headers = {"authorization": f"Bearer secret-{key}"}
        return self.http.request(method, f"http://127.0.0.1{path}", headers=headers, **more)

    def speak(self, key, text=TEN, **fields):
        body = {"input": text, "response_format": "pcm", **fields}
        return self.ask(key, "POST", "/v1/audio/speech", json=body)

    async def left(self, key):
        """What a text that is too long is told."""
        return int(refusal(await self.speak(key, "x" * 9000), 429).split()[4])

    def store(self, key, name="Ada", **fields):
        form = {"name": name, "consent": f"Form {key}", "ref_text": "Words.", **fields}
        return self.ask(key, "POST", VOICES, data=form, files={"audio_sample": CLIPS[key]})

    async def listed(self, key):
        cards = (await self.ask(key, "GET", VOICES)).json()["uploaded_voices"]
        return [(card["name"], card["consent"]) for card in cards]

    async def heard(self, key, **fields):
        """Whose recording the engine is sent."""
        assert (await self.speak(key, **fields)).status_code == 200
        clip = b64decode(self.engine.spoken[-1]["ref_audio"].partition(",")[2])
        return next(owner for owner, wav in CLIPS.items() if wav[44:] == clip[44:])


@pytest.fixture
def teams(tmp_path):
    with FakeEngine() as engine, FakeEngine() as spare:
        yield Teams(tmp_path, engine, spare)


async def ignore(_):
    pass


@run
async def test_a_key_sees_only_its_models_and_the_first_is_its_default(teams):
    async with teams({"unknown_models": "main"}, a={"models": ["spare"]}):
        assert (await teams.speak("a", model="tts-1")).headers["x-voicehub-model"] == "spare"
        for fields in (
            *({"model": name} for name in ("main", "MAIN", "anna", BASE)),
            *({"voice": name} for name in ("anna", "main:ryan", "main:default")),
            {"omnirt_model": "main"},
        ):
            assert "may not use" in refusal(await teams.speak("a", **fields), 403)
        assert "no model" in refusal(await teams.speak("a", model="another/model"))
        for path, field in (("/v1/models", "data"), ("/v1/audio/models", "models")):
            assert [m["id"] for m in (await teams.ask("a", "GET", path)).json()[field]] == ["spare"]
        refusal(await teams.ask("a", "GET", "/v1/models/main"), 404)
        assert "anna" not in (await teams.ask("a", "GET", VOICES)).text
        assert "No model here can use" in refusal(await teams.store("a"))
        assert teams.engine.spoken == []


@run
async def test_only_a_fallback_among_the_keys_models_gets_its_text_and_it_is_counted_once(teams):
    keys = {"a": {"models": ["main"], "chars_per_day": 99}, "b": {"chars_per_day": 99}}
    async with teams({"models": {"main": {"fallback": "spare"}}}, **keys):
        teams.engine.fail(Reply.error(401, "Broken."))
        refusal(await teams.speak("a"), 502)
        assert teams.spare.spoken == []
        assert (await teams.speak("b")).content == speech_pcm(TEN, 24000)
        assert (await teams.left("a"), await teams.left("b")) == (99, 89)


@run
async def test_a_quota_is_never_overrun_and_a_refused_request_costs_nothing(teams, monkeypatch):
    async with teams(a={"chars_per_day": 35}):
        refusal(await teams.speak("a", temperature=-1))
        replies = await asyncio.gather(*(teams.speak("a") for _ in range(8)))
        assert sorted(reply.status_code for reply in replies) == [200] * 3 + [429] * 5
        assert len(teams.engine.spoken) == 3
        reply = await teams.speak("a")
        assert "has 5 of its 35 characters left today, and this needs 10" in refusal(reply, 429)
        assert reply.json()["error"]["code"] == "insufficient_quota"
        assert 0 < int(reply.headers["retry-after"]) <= 86400
        assert (await teams.speak("a", "Five.")).is_success
        assert (await teams.speak("b")).is_success
        monkeypatch.setattr(quotas, "time", SimpleNamespace(time=lambda: time.time() + 86400))
        assert await teams.left("a") == 35


@run
async def test_text_in_parts_is_counted_as_it_comes_and_only_what_was_spoken_is_kept(teams):
    async with teams(a={"chars_per_day": 60}) as gateway:
        text, heard = ArrivingText(1000), asyncio.Event()

        async def listener(_):
            heard.set()

        caller = gateway.caller("test", key="secret-a")
        speaking = asyncio.create_task(caller.speak(Speech(text, format="pcm"), listener))
        text.add(TEN)
        text.flush()
        await heard.wait()
        text.add(" And then")
        text.add(" far more than is left" * 2)
        with pytest.raises(GatewayError, match="has 41 of its 60"):
            await speaking
        assert await teams.left("a") == 50


@run
async def test_a_hang_up_pays_for_the_pieces_that_had_begun_and_a_failed_file_for_none(teams):
    story = "One more sentence of the story. " * 60 + "The end."
    async with teams(a={"chars_per_day": 5000}) as gateway:
        teams.engine.fail(Reply.error(400, "No."), when=lambda text: "The end" in text)
        refusal(await teams.speak("a", story, stream=False))
        assert await teams.left("a") == 5000
        begun = []

        async def hang_up(part):
            begun.append(part.begun_to)
            raise ConnectionResetError

        with pytest.raises(GatewayError, match="hung up"):
            await gateway.caller("test", key="secret-a").speak(Speech(story, format="pcm"), hang_up)
        assert 0 < 5000 - await teams.left("a") == begun[0] < len(story)


@run
async def test_requests_of_two_keys_reach_the_engine_in_turns(teams):
    server = {"models": {"main": {"concurrency": 1, "queue": 3}}}
    async with teams(server) as gateway:
        main, go_on = gateway.models["main"], asyncio.Event()
        first = Speech("A0.", format="pcm")
        tasks = [gateway.caller("test", key="secret-a").speak(first, lambda _: go_on.wait())]
        tasks = [asyncio.create_task(tasks[0])]
        for text in ("A1.", "A2.", "A3.", "B1.", "B2."):
            while main.active + main.queued < len(tasks):
                await asyncio.sleep(0.001)
            tasks.append(asyncio.create_task(teams.speak(text[0].lower(), text)))
        assert "queue is full" in refusal(await teams.speak("a"), 429)
        go_on.set()
        await asyncio.gather(*tasks)
    assert "".join(body["input"] for body in teams.engine.spoken) == "A0.B1.A1.B2.A2.A3."


@run
async def test_a_long_text_lets_another_key_speak_before_its_end_and_loses_no_word(teams):
    story, audio = "One more sentence of the story. " * 100, []
    async with teams({"models": {"main": {"concurrency": 1}}}) as gateway:
        other = []

        async def listener(part):
            audio.append(part.data)
            if not other:
                other.append(asyncio.create_task(teams.speak("b")))
                while not (gateway.models["main"].queued or other[0].done()):
                    await asyncio.sleep(0.001)

        await gateway.caller("test", key="secret-a").speak(Speech(story, format="pcm"), listener)
        assert (await other[0]).content == speech_pcm(TEN, 24000)
    assert teams.engine.spoken[-1]["input"] != TEN
    assert len(b"".join(audio)) >= len(speech_pcm(story, 24000))
    said = (body["input"] for body in teams.engine.spoken if body["input"] != TEN)
    assert sorted(" ".join(said).split()) == sorted(story.split())


@run
async def test_a_keys_concurrency_holds_over_all_models_and_across_a_reload(teams):
    keys = {"a": {"concurrency": 1}}
    async with teams({"queue": 0}, **keys) as gateway:
        heard = asyncio.Event()

        async def stall(_):
            heard.set()
            await asyncio.Future()

        story = Speech("One more sentence of the story. " * 60, format="pcm")
        holding = asyncio.create_task(gateway.caller("test", key="secret-a").speak(story, stall))
        await heard.wait()
        await gateway.reload(config=teams.config({"queue": 0}, **keys))
        assert "The key a is busy" in refusal(await teams.speak("a", model="spare"), 429)
        assert (await teams.speak("b")).is_success
        holding.cancel()
        await asyncio.wait([holding])
        assert (await teams.speak("a")).is_success


@run
async def test_the_log_the_metrics_and_usage_name_the_key_and_count_its_characters(teams, caplog):
    caplog.set_level(logging.INFO, "voicehub")
    async with teams() as gateway:
        events = (await teams.speak("a", stream_format="sse")).text.split("data: ")
        refusal(await teams.ask("b", "GET", "/metrics"), 403)
        refusal(await teams.speak("wrong"), 401)
        metrics = gateway.metrics()
    usage = json.loads(events[-1])["usage"]
    assert (usage["characters"], usage["input_tokens"]) == (10, 5)
    assert usage["audio_seconds"] == len(speech_pcm(TEN, 24000)) / 48000
    assert 'voicehub_characters_total{key="a",model="main"} 10.0' in metrics
    assert 'voicehub_requests_total{key="b",model="",route="/metrics",status="403"} 1.0' in metrics
    assert "status=200 key=a model=main" in caplog.text
    assert "status=401 total_s" in caplog.text
    assert "secret-" not in caplog.text + metrics


def test_a_model_with_no_tokens_reports_its_characters(serve, tmp_path):
    (tmp_path / "weights").touch()
    gateway = serve({"models": {"hum": {"model_type": "hummer"}}})
    done = json.loads(gateway.speak(TEN, stream_format="sse").text.split("data: ")[-1])
    tokens = {"input_tokens": 10, "output_tokens": 0, "total_tokens": 10}
    assert done["usage"] == tokens | {"characters": 10, "audio_seconds": 1}


@run
async def test_a_reload_changes_keys_on_open_connections_and_keeps_the_days_count(teams):
    async with teams(a={"chars_per_day": 15}) as gateway:
        a, b, old = (gateway.caller("test", key=f"secret-{key}") for key in ("a", "b", "old"))
        await a.speak(Speech(TEN), ignore)
        config = teams.config(a={"chars_per_day": 25, "models": ["spare"]})
        (teams.folder / "b").write_text("secret-new # rotated\nsecret-newer")
        (teams.folder / "old").write_text("secret-other")
        await gateway.reload(config=config)
        await a.speak(Speech(TEN), ignore)
        assert (len(teams.spare.spoken), await teams.left("a")) == (1, 5)
        with pytest.raises(GatewayError, match="no longer valid"):
            await b.speak(Speech(TEN), ignore)
        await old.speak(Speech(TEN), ignore)
        assert [(await teams.speak(k)).status_code for k in ("b", "new", "newer")] == [
            401,
            200,
            200,
        ]
        (teams.folder / "b").write_text("secret-a")
        with pytest.raises(InvalidInputError, match="The key b has the same secret as a"):
            await gateway.reload(config=config)
        assert (await teams.speak("new")).is_success


@run
async def test_a_public_route_speaks_only_as_the_key_that_keyless_names(teams):
    async def say(_):
        return Speech(TEN)

    async with teams() as gateway:
        gateway.add_endpoint("GET", "/say", say, public=True)
        assert "keyless" in refusal(await teams.ask("none", "GET", "/say"), 403)
        home = {"file": None, "chars_per_day": 10}
        await gateway.reload(config=teams.config({"keyless": "home"}, home=home))
        assert [(await teams.ask("none", "GET", "/say")).status_code for _ in "12"] == [200, 429]
        for key in ("none", "home"):
            refusal(await teams.speak(key), 401)


@run
async def test_another_keys_voice_is_answered_exactly_as_one_that_does_not_exist(teams):
    async def answers(key):
        replies = [
            *[await teams.speak(key, voice=v) for v in ("Ada", "cloner:Ada", "Ada+ryan", "a/Ada")],
            await teams.speak(key, model="Ada"),
            await teams.speak(key, model="Adda"),
            await teams.speak(key, model="cloner", voice="ada"),
            await teams.speak(key, model="cloner", speaker="Ada"),
            await teams.ask(key, "GET", "/v1/models/Ada"),
            await teams.ask(key, "GET", VOICES),
            await teams.ask(key, "GET", f"{VOICES}?model=Ada"),
            await teams.ask(key, "DELETE", f"{VOICES}/Ada"),
        ]
        listed = await teams.gateway.caller("test", key=f"secret-{key}").voices()
        return [(r.status_code, r.content) for r in replies], listed, await teams.gateway.voices()

    async with teams({"models": {"main": {"fallback": "cloner"}}}):
        before = await answers("b"), await answers("old")
        assert (await teams.store("a")).is_success
        assert (await answers("b"), await answers("old")) == before
        teams.engine.fail(Reply.error(401, "Broken."), when=lambda text: text == "Fall back.")
        await teams.speak("b", "Fall back.", voice="Ada")
        assert not any("ref_audio" in body for body in teams.engine.spoken)
        assert await teams.heard("a", voice="ada") == await teams.heard("a", model="Ada") == "a"


@run
async def test_each_key_may_store_one_name_and_has_max_voices_of_its_own(teams):
    async with teams({"max_voices": 1}):
        for key in CLIPS:
            assert "warning" not in (await teams.store(key, overwrite="true")).json()
        for key in CLIPS:
            assert await teams.listed(key) == [("Ada", f"Form {key}")]
            assert await teams.heard(key, voice="Ada") == key
        assert "limit of 1" in refusal(await teams.store("b", "Bo"))
        assert (await teams.ask("b", "DELETE", f"{VOICES}/Ada")).is_success
        assert [await teams.heard(key, voice="Ada") for key in CLIPS] == ["a", "old", "old"]


@pytest.mark.parametrize("owner", ["a", "old"])
@run
async def test_a_shared_voice_or_everyones_is_used_but_never_replaced_or_deleted(teams, owner):
    async with teams(a={"share_voices_with": ["b"]}, c={}) as gateway:
        await teams.store(owner)
        refusal(await teams.store("b", "ADA"), 403)
        refusal(await teams.store("b", overwrite="true"), 403)
        refusal(await teams.ask("b", "DELETE", f"{VOICES}/Ada"), 403)
        assert await teams.heard("b", voice="Ada") == owner
        assert await teams.listed("b") == [("Ada", f"Form {owner}")]
        await teams.store("b", "Bo")
        assert await teams.listed("a") == [("Ada", f"Form {owner}")]
        assert len(await teams.listed("c")) == (owner == "old")
        await gateway.reload(config=teams.config())
        assert len(await teams.listed("b")) == 1 + (owner == "old")


@pytest.mark.parametrize(
    ("server", "problem"),
    [
        ({"keys": {"a": "sk-hidden"}}, "secrets are named"),
        ({"keys": {"a": {"key": "sk-hidden"}}}, "secrets are named"),
        ({"keys": {"a": {"env": "sk-hidden"}}}, "name of an environment variable"),
        ({"keys": {"a": {"env": "NO_SUCH_VARIABLE"}}}, "keys.a.env names NO_SUCH_VARIABLE"),
        ({"keys": {"a": {"file": "gone"}}}, "keys.a.file .* cannot be read"),
        ({"keys": {"a": {"file": "old"}}}, "same secret as a key with no name"),
        ({"keys": {"a": {}}}, "needs env or file"),
        ({"keys": {"../a": {"file": "a"}}}, "line .* a key's name is"),
        ({"keys": {"a": {"file": "a", "scope": []}}}, "Did you mean 'scopes'"),
        ({"keys": {"a": {"file": "a", "scopes": ["all"]}}}, "'speak', 'voices' or 'metrics'"),
        ({"keys": {"a": {"file": "a", "models": ["mian"]}}}, "Did you mean 'main'"),
        ({"keys": {"a": {"file": "a", "models": []}}}, "at least 1"),
        ({"keys": {"a": {"file": "a", "share_voices_with": ["z"]}}}, "no key is named 'z'"),
        ({"keyless": "z"}, "no key is named 'z'"),
        ({"limits_store": "redis://:sk-hidden@127.0.0.1"}, "limits_password_env"),
    ],
)
def test_a_mistake_in_the_keys_is_named_and_no_secret_is_repeated(teams, server, problem):
    with pytest.raises(InvalidInputError, match=problem) as raised:
        Gateway(config=teams.config(server))
    assert "sk-hidden" not in str(raised.value)
