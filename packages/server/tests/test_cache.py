"""The cache of speech: what it serves, what it never keeps, and what equal requests share."""

import asyncio
import json
import sqlite3
import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace

import httpx
import pytest
import yaml
from conftest import decode, entry

import voicehub
from voicehub import InvalidInputError
from voicehub._contract import checker as contract
from voicehub.plugin import Verdict
from voicehub_server import Gateway, GatewayError, Speech
from voicehub_server.cache import naming
from voicehub_server.cache.store import Store
from voicehub_testing import FakeEngine, Fault, Reply, speech_pcm, tone_wav

TEXT = "Please hold."
PCM = speech_pcm(TEXT, 24000)
BASE = "Qwen/Qwen3-TTS-12Hz-1.7B-Base"
KEYS = {"red": {"env": "RED", "chars_per_day": 3 * len(TEXT)}, "blue": {"env": "BLUE"}}


class Site:
    """A config with a cache, and the gateways that are started from it, in this process."""

    def __init__(self, folder, engine):
        self.folder, self.engine = folder, engine
        self.file = folder / "cache" / "speech-1.sqlite"
        self.models, self.server = {"main": entry(engine)}, {"cache": {"dir": "cache"}}

    def written(self):
        config = {"models": self.models, "server": self.server}
        (path := self.folder / "voicehub.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        return path

    def run(self, work):
        async def running():
            self.gateway = Gateway(config=self.written())
            transport = httpx.ASGITransport(self.gateway)
            self.http = httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1")
            async with self.gateway.running(), self.http, asyncio.timeout(60):
                return await work()

        return asyncio.run(running())

    async def post(self, key="-", **fields):
        body, headers = {"input": TEXT, "response_format": "pcm", **fields}, bearer(key)
        return await self.http.post("/v1/audio/speech", json=body, headers=headers)

    async def result(self, **fields):
        reply = await self.post(**fields)
        assert reply.status_code == 200, reply.text
        return reply.headers["x-voicehub-cache"]

    def results(self, *requests):
        """Of these requests, to a gateway that has just started."""

        async def work():
            return [await self.result(**fields) for fields in requests]

        return self.run(work)

    def listen(self, text, pause=None):
        """A task that hears a speech. Its `parts` grow meanwhile."""
        parts = []

        async def listener(part):
            parts.append(part)
            if pause:
                await pause.wait()

        speaking = self.gateway.caller("test").speak(Speech(text, format="pcm"), listener)
        return SimpleNamespace(task=asyncio.create_task(speaking), parts=parts)


def bearer(key):
    return {"authorization": f"Bearer {key}"}


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


@pytest.fixture
def make_site(tmp_path, monkeypatch):
    monkeypatch.setenv("RED", "red")
    monkeypatch.setenv("BLUE", "blue")
    with ExitStack() as stack:
        yield lambda **engine: Site(tmp_path, stack.enter_context(FakeEngine(**engine)))


@pytest.fixture
def site(make_site):
    return make_site()


def test_there_is_no_cache_unless_the_config_asks(site):
    site.server = {}

    async def work():
        return [await site.post(), await site.post()]

    assert not any("x-voicehub-cache" in reply.headers for reply in site.run(work))
    assert (len(site.engine.spoken), site.file.parent.exists()) == (2, False)


@pytest.mark.parametrize(
    "fields", [{"response_format": "mp3"}, {"response_format": "wav", "stream": False}]
)
def test_a_hit_is_the_same_reply_after_a_restart(site, caplog, fields):
    with caplog.at_level("INFO", "voicehub.server"):
        miss, hit = (site.run(lambda: site.post(**fields)) for _ in range(2))
    assert (hit.content, len(site.engine.spoken)) == (miss.content, 1)
    assert len(decode(hit.content)[0]) >= len(PCM) // 2
    differing = {name for name in miss.headers if miss.headers[name] != hit.headers[name]}
    assert differing == {"x-request-id", "x-voicehub-cache"}
    assert "cache=hit" in caplog.text
    assert 'cache_total{model="main",result="hit"} 1.0' in site.gateway.metrics()


def test_a_hit_has_the_word_timings_and_the_usage(site, monkeypatch):
    timed = [voicehub.Word("Please", (0, 6), 0, 0.3), voicehub.Word("hold", (7, 11), 0.3, 0.6)]
    aligner = SimpleNamespace(align=lambda *_: timed)
    monkeypatch.setattr("voicehub._dispatch.call.get_aligner", lambda _: aligner)

    def facts():
        reply = site.run(lambda: site.post(word_timings=True, stream_format="sse"))
        events = [json.loads(line[6:]) for line in reply.text.split("\n\n") if line]
        words = [word for event in events for word in event.get("words", ())]
        return reply.headers["x-voicehub-cache"], words, events[-1]

    miss, hit = facts(), facts()
    assert (miss[0], hit[0], hit[1:]) == ("miss", "hit", miss[1:])
    assert [word["text"] for word in hit[1]] == ["Please", "hold"]


def test_any_field_that_changes_the_reply_is_a_miss(site):
    requests = [
        *({}, {"input": "Please wait."}, {"voice": "ryan"}, {"speed": 2}, {"seed": 1}),
        *({"response_format": "wav"}, {"sample_rate": 8000}, {"stream": False}),
        *({"lexicon": {"hold": "wait"}}, {"lexicon": {"hold": "stay"}}, {"volume_multiplier": 0.5}),
        *({"text_format": "plain"}, {"instructions": "Calm."}),
    ]
    assert site.results(*requests, *requests) == ["miss"] * 13 + ["hit"] * 13


def test_a_key_gets_only_its_own_entries_and_a_hit_counts_against_its_quota(site):
    site.server["keys"] = KEYS

    async def work():
        results = [await site.result(key=key) for key in ("red", "red", "blue", "red", "blue")]
        return results, (await site.post("red")).json()["error"]["code"]

    assert site.run(work) == (["miss", "hit", "miss", "hit", "hit"], "insufficient_quota")


def test_a_miss_that_spans_a_reload_does_not_give_its_key_back_what_was_taken(site, monkeypatch):
    site.models["other"] = entry(site.engine)
    site.server["keys"] = {"blue": {"env": "BLUE"}}
    looking, reloaded = threading.Event(), threading.Event()
    monkeypatch.setattr(Store, "get", lambda *_: looking.set() or (reloaded.wait(30) and None))

    async def work():
        early = asyncio.create_task(site.post("blue"))
        await until(looking.is_set)
        site.server["keys"]["blue"]["models"] = ["main"]
        await site.gateway.reload(config=site.written())
        reloaded.set()
        return (await early).status_code, (await site.post("blue", model="other")).status_code

    assert site.run(work) == (200, 403)


def test_a_changed_lexicon_file_or_clip_file_is_a_miss(site):
    (words := site.folder / "words.yaml").write_text("hold: wait")
    (clip := site.folder / "me.wav").write_bytes(tone_wav(3))
    options = {"lexicon": "words.yaml", "reference_audio": "me.wav", "reference_text": "Hum."}
    site.models["main"] = entry(site.engine, BASE, options=options)

    async def work():
        results = [await site.result(), await site.result()]
        words.write_text("hold: stay on")
        results.append(await site.result())
        clip.write_bytes(tone_wav(3, pitch=330))
        return [*results, await site.result(), await site.result()]

    assert site.run(work) == ["miss", "hit", "miss", "miss", "hit"]
    assert site.engine.spoken[-1]["input"] == "Please stay on."


def test_a_stored_voice_that_is_replaced_is_a_miss(site):
    site.models["main"], site.server["voices_dir"] = entry(site.engine, BASE), "voices"
    form = {"name": "Ada", "consent": "Mine", "ref_text": "Hum.", "overwrite": "true"}

    async def work():
        results = []
        for pitch in (220, 330):
            files = {"audio_sample": tone_wav(3, pitch=pitch)}
            (await site.http.post("/v1/audio/voices", data=form, files=files)).raise_for_status()
            results += [await site.result(voice="Ada"), await site.result(voice="Ada")]
        return results

    assert site.run(work) == ["miss", "hit"] * 2


def test_a_reload_that_changes_the_voice_is_a_miss(site):
    async def work():
        results = [await site.result()]
        await site.gateway.reload(config=site.written())
        results.append(await site.result())
        site.models["main"]["options"] = {"voice": "ryan"}
        await site.gateway.reload(config=site.written())
        return [*results, await site.result()]

    assert site.run(work) == ["miss", "hit", "miss"]


@pytest.mark.parametrize("setting", [{"revision": "v2"}, {"precision": "int8"}])
def test_another_revision_or_precision_is_a_miss(site, setting):
    async def work():
        results = [await site.result()]
        model = site.gateway.models["main"].model
        model.settings = {**model.settings, **setting}  # only a model in this process takes these
        return [*results, await site.result()]

    assert site.run(work) == ["miss", "miss"]


def test_speech_of_weights_that_were_replaced_while_loaded_is_a_miss_after_a_restart(site):
    (weights := site.folder / "tuned" / "model.safetensors").parent.mkdir()
    weights.write_bytes(b"old")
    site.models = {"main": entry(site.engine, str(weights.parent), model_type="qwen3tts")}

    async def work():
        weights.write_bytes(b"newer")
        await site.gateway.reload(config=site.written())  # it keeps the model
        return [await site.result(voice="vivian")]

    assert site.run(work) + site.results(*[{"voice": "vivian"}] * 2) == ["miss", "miss", "hit"]


def test_another_version_of_voicehub_is_a_miss(site, monkeypatch):
    monkeypatch.setattr(naming, "software", naming.software.__wrapped__)
    assert site.results({}, {}) == ["miss", "hit"]
    monkeypatch.setattr(voicehub, "__version__", "9.0")
    assert site.results({}) == ["miss"]


def test_unchecked_speech_is_not_served_where_a_check_is_due(site, monkeypatch):
    heard = []
    checker = SimpleNamespace(check=lambda audio, text, _: heard.append(text) or Verdict(True))
    hooks = SimpleNamespace(voicehub_checker_fitness=SimpleNamespace(get_hookimpls=lambda: [1]))
    monkeypatch.setattr(contract, "plugin_manager", lambda: SimpleNamespace(hook=hooks))
    monkeypatch.setattr(contract, "AutoChecker", lambda optional: checker)
    monkeypatch.setattr(contract, "_shared", lambda name: checker)
    assert (site.results({}, {"stream": False}), heard) == (["miss", "miss"], [])
    monkeypatch.delenv("VOICEHUB_CHECK")
    assert (site.results(*[{"stream": False}] * 2), heard) == (["miss", "hit"], [TEXT])
    site.server["models"] = {"main": {"check": "auto"}}
    assert (site.results({}, {}), heard.count(TEXT)) == (["miss", "hit"], 2)


def test_a_broken_speech_is_not_kept(site):
    async def work():
        site.engine.fail(Fault.FAILS_MIDWAY, times=1)
        with pytest.raises(GatewayError, match="vocoder"):
            await site.listen(TEXT).task
        return await site.post()

    reply = site.run(work)
    assert (reply.headers["x-voicehub-cache"], reply.content) == ("miss", PCM)


def test_a_fallbacks_speech_is_not_kept_and_a_hit_needs_no_engine(site, engine):
    site.models["spare"], site.server["models"] = entry(engine), {"main": {"fallback": "spare"}}
    assert site.results({"input": "Kept."}) == ["miss"]
    site.engine.fail(Reply.error(500, "the worker died"))

    async def work():
        replies = [await site.post(input=text) for text in (TEXT, TEXT, "Kept.")]
        return [(r.headers["x-voicehub-cache"], r.headers["x-voicehub-model"]) for r in replies]

    assert site.run(work) == [("miss", "spare"), ("miss", "spare"), ("hit", "main")]


def test_equal_requests_make_one_and_stream_whoever_hangs_up_or_stalls(make_site):
    site = make_site(real_time_factor=0.5)
    text = "Please hold the line, and we will be with you."

    async def work():
        first = site.listen(text)
        await until(lambda: first.parts)
        stalled = site.listen(text, resume := asyncio.Event())
        others = [site.listen(text) for _ in range(18)]
        await until(lambda: all(each.parts for each in (stalled, *others)))
        assert not site.engine.requests[-1].finished
        first.task.cancel()
        await asyncio.gather(*(each.task for each in others))
        resume.set()
        await stalled.task
        return {b"".join(part.data for part in each.parts) for each in (stalled, *others)}

    assert (site.run(work), len(site.engine.spoken)) == ({speech_pcm(text, 24000)}, 1)
    assert site.results({"input": text}) == ["hit"]


def test_the_engine_stops_when_the_last_listener_hangs_up(make_site):
    site = make_site(real_time_factor=1)

    async def work():
        both = [site.listen("A speech that takes some seconds to say.") for _ in range(2)]
        await until(lambda: all(each.parts for each in both))
        for each in both:
            each.task.cancel()
        await until(lambda: site.engine.requests[-1].aborted)

    site.run(work)
    with closing(sqlite3.connect(site.file)) as db:
        assert db.execute("SELECT count(*) FROM speeches").fetchone() == (0,)


def test_the_file_keeps_its_bound_and_what_was_used_last(site):
    site.server["cache"]["max_mb"] = 1
    texts = [
        {"input": f"Number {letter} is a rather long sentence to say."} for letter in "ABCDEFGHIJKL"
    ]
    site.results(*(fields for text in texts for fields in ({}, text)))
    assert 600_000 < sum(file.stat().st_size for file in site.file.parent.iterdir()) <= 10**6
    assert site.results({}, texts[-1], texts[0]) == ["hit", "hit", "miss"]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE speeches SET audio = zeroblob(length(audio))",
        "UPDATE speeches SET facts = '{'",
        "UPDATE speeches SET audio = 7, checksum = NULL",
        lambda file: file.write_bytes(file.read_bytes()[:9000]),
        lambda file: file.write_text("No database. " * 500),
        lambda file: (file.unlink(), file.parent.rmdir()),
    ],
)
def test_damage_is_a_miss_and_is_mended(site, damage):
    site.results({})

    async def work():
        if callable(damage):
            damage(site.file)
        else:
            with closing(sqlite3.connect(site.file)) as db, db:
                db.execute(damage)
        return await site.post()

    reply = site.run(work)
    assert (reply.headers["x-voicehub-cache"], reply.content) == ("miss", PCM)
    assert site.results({}) == ["hit"]


def test_silence_long_texts_and_clips_at_a_url_are_spoken_anew(site):
    site.models["cloner"] = entry(site.engine, BASE)
    site.server["reference_domains"] = ["clips.example"]
    clip = {"model": "cloner", "reference_audio": "https://clips.example/a.wav", "ref_text": "Hum."}
    requests = [{"input": "---"}, {"input": TEXT + " " * 4096}, clip]
    assert site.results(*requests, *requests) == ["miss"] * 6


def test_a_folder_that_cannot_be_made_stops_the_start(site):
    (site.folder / "cache").write_text("Mine.")
    with pytest.raises(InvalidInputError, match=r"cache\.dir cannot be written to"):
        site.results()
    assert (site.folder / "cache").read_text() == "Mine."
