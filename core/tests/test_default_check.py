"""When speech is checked although nobody asked."""

import asyncio
import time
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from voicehub import ConfigFile, WrongWordsError
from voicehub import options as o
from voicehub._contract import checker as contract
from voicehub.plugin import SpeechAdapter, Supervisor, Verdict, speech_record
from voicehub_testing import FakeEngine, Reply, speech_pcm
from voicehub_testing.sound import wav

TEXT = "Do not press the button."


def saying(text):
    """Unlike the fake engine's own replies, this one passes for speech."""
    return Reply(wav(speech_pcm(text, 24000), 24000))


@pytest.fixture(autouse=True)
def ear(monkeypatch):
    """An installed checker that knows English, is unsure of Latin, and hears a take's length."""
    ear = SimpleNamespace(texts=[], seconds=0)

    def check(audio, text, language):
        ear.texts.append(text)
        time.sleep(ear.seconds)
        return Verdict(2 * len(audio.samples) == len(speech_pcm(text, 24000)), "", "too short.")

    def call_hook(spec, text="", **_):
        if spec is contract.voicehub_checkers:
            return [{"ear": lambda: SimpleNamespace(check=check)}]
        return [{"ear": 0.5 if "Lorem" in text else 2 * text.isascii()}]

    hooks = SimpleNamespace(voicehub_checker_fitness=SimpleNamespace(get_hookimpls=lambda: [ear]))
    monkeypatch.setattr(contract, "call_hook", call_hook)
    monkeypatch.setattr(contract, "plugin_manager", lambda: SimpleNamespace(hook=hooks))
    monkeypatch.delenv("VOICEHUB_CHECK")
    yield ear
    contract._cached.cache_clear()


@pytest.fixture
def skipping(register):
    """Gives an engine that drops "not" from its first takes, and a model on it."""
    with ExitStack() as stack:

        def pair(times=1, config=None, **record):
            register(replace(speech_record("skips", "vllm", "any"), **record))
            engine = stack.enter_context(FakeEngine())
            engine.fail(saying("Do press the button."), times=times, when=lambda t: "not" in t)
            engine.fail(saying(TEXT))
            return engine, stack.enter_context(engine.model("a/b", "skips", **(config or {})))

        yield pair


def test_whole_speech_that_lacks_a_word_is_made_again(skipping):
    engine, model = skipping()
    output = model.generate(TEXT)
    assert np.array_equal(output.audio, engine.speech(TEXT))
    assert (output.metadata["checked"], output.metadata["retries"]) == (True, 1)


@pytest.mark.parametrize("way", ["False", "off", "variable", "option", "record"])
def test_each_way_to_go_unchecked_says_so(skipping, ear, monkeypatch, way):
    _, model = skipping(can_skip_words=way != "record")
    monkeypatch.setenv("VOICEHUB_CHECK", "OFF" if way == "variable" else "")
    model.options = {"check": "off"} if way == "option" else {}
    output = model.generate(TEXT, check={"False": False, "off": "off"}.get(way))
    assert (output.metadata["checked"], ear.texts) == (False, [])
    assert model.generate(TEXT, check=True).metadata["checked"]


def test_a_config_file_turns_it_off_for_one_voice(skipping, tmp_path):
    engine, _ = skipping()
    (path := tmp_path / "voicehub.yaml").write_text(
        f"models: {{m: {{checkpoint: a/b, model_type: skips, endpoint: '{engine.endpoint}'}}}}\n"
        "voices: {quick: {options: {check: off}}}"
    )
    checkers = [ConfigFile(path).load(name).plan().checker for name in ("m", "quick")]
    assert list(map(repr, checkers)) == ["AutoChecker(language=None)", "None"]


def test_a_stream_is_checked_only_if_a_server_holds_it_back(skipping, ear):
    engine, model = skipping()

    async def heard(whole):
        stream = model.astream(TEXT, supervisor=Supervisor(whole=whole), stream_format="audio")
        return np.concatenate([chunk.audio async for chunk in stream]), stream.metadata["checked"]

    audio, checked = asyncio.run(heard(True))
    assert (np.array_equal(audio, engine.speech(TEXT)), checked) == (True, True)
    assert asyncio.run(heard(False))[1] is False
    assert len(ear.texts) == 2


@pytest.mark.parametrize("other", ["Лорем ипсум долор.", "Lorem ipsum dolor sit."])
def test_a_piece_in_no_language_that_a_checker_knows_passes_unheard(skipping, ear, other):
    _, model = skipping(times=0)
    output = model.generate(f"{TEXT}\n\n{other}", piece_chars=30)
    assert (output.metadata["checked"], ear.texts) == (False, [TEXT])


def test_a_sound_effect_is_not_checked(skipping, ear):
    class Effects(SpeechAdapter):
        def needs_text(self, options):
            return False

    assert not skipping(adapter=Effects)[1].generate("Rain, not thunder.").metadata["checked"]
    assert ear.texts == []


def test_the_fake_engines_beeps_are_checked_only_on_request(connect, ear):
    _, model = connect()
    assert [model.generate(TEXT, check=c).metadata["checked"] for c in (None, "auto")] == [
        False,
        True,
    ]
    assert ear.texts == [TEXT]


def test_a_slow_check_does_not_use_up_the_engines_timeout(skipping, ear):
    _, model = skipping(times=0, config={"timeout": 1})
    ear.seconds = 1.1
    assert model.generate(TEXT).metadata["checked"]


@pytest.mark.parametrize("greedy", [False, True])
def test_a_retake_that_no_seed_can_change_has_another_pace(skipping, greedy):
    sampled = {"seed": o.SEED, **o.sampling()} if greedy else {}
    engine, model = skipping(times=2, options=o.schema(speed=o.SPEED, **sampled))
    model.generate(TEXT, speed=4, **{"temperature": 0} if greedy else {})
    first, *retakes = (body["speed"] for body in engine.spoken)
    assert first == 4
    assert len({pace for pace in retakes if 3.84 <= pace <= 3.92}) == 2


def test_a_retake_that_nothing_can_change_is_not_made(skipping):
    engine, model = skipping(options=o.schema(seed=o.SEED, **o.sampling()))
    with pytest.raises(WrongWordsError):
        model.generate(TEXT, temperature=0)
    assert len(engine.spoken) == 1
