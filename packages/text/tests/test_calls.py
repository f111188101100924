"""The stage as a model's caller meets it, on the fake engine."""

import asyncio
import subprocess
import sys

import numpy as np
import pytest

import voicehub
from voicehub import NothingToSayError, VoiceHubWarning
from voicehub_testing import Fault, Reply

RATE = 22050
MARKDOWN = {"text_format": "markdown"}


def sent(engine):
    return [body["input"] for body in engine.spoken]


@pytest.mark.parametrize("arrives", [False, True])
def test_pauses_are_exact_silence_at_the_rate_of_the_speech(model, engine, arrives):
    text = '<break time="1s"/>One.<break time="250ms"/>Two.<break time="2s"/>'
    with model.stream(iter(text) if arrives else text, **MARKDOWN) as stream:
        chunks = list(stream)
    pauses = [chunk for chunk in chunks if chunk.text.startswith("<break")]
    assert [len(chunk.audio) for chunk in pauses] == [RATE, round(RATE / 4), 2 * RATE]
    assert (chunks[0], chunks[-1]) == (pauses[0], pauses[2])
    assert not any(chunk.audio.any() for chunk in pauses)
    assert {chunk.sample_rate for chunk in chunks} == {RATE}
    assert "".join(text[slice(*span)] for span in dict.fromkeys(c.span for c in chunks)) == text
    speech = sum(len(engine.speech(words)) for words in ("One.", "Two."))
    assert stream.metadata["audio_seconds"] == pytest.approx(3.25 + speech / RATE, abs=1e-4)
    assert (stream.metadata["pieces"], sorted(sent(engine))) == (2, ["One.", "Two."])


def test_a_text_may_be_nothing_but_a_pause(model, engine):
    output = model.generate('<break time="1.5s"/>', text_format="ssml")
    assert np.array_equal(output.audio, np.zeros(round(1.5 * output.sample_rate)))
    assert sent(engine) == []


@pytest.mark.parametrize("text", ["😊", iter(["<think>Hm", "</think>"]), "---\n" * 400])
def test_markup_alone_is_nothing_to_say(model, text):
    with pytest.raises(NothingToSayError):
        model.generate(text, **MARKDOWN)


@pytest.mark.parametrize("form", [str, iter, lambda text: text + " More." * 200])
def test_a_skipped_fence_is_in_the_metadata(model, form):
    with pytest.warns(VoiceHubWarning, match="fenced"):
        output = model.generate(form("Run:\n```\nls\n```\nDone."), **MARKDOWN)
    assert output.metadata["warnings"] == ["A fenced block of code was not spoken."]


def test_a_truncated_piece_is_halved_by_what_is_spoken(model, engine):
    words = "and then a great many more words follow"
    text = "**First** x. [Second](https://example.org/a/long/address/of/no/weight) x."
    engine.fail(Fault.TRUNCATED, times=2)
    options = {"lexicon": {"x": words}, "concurrency": 1, "max_retries": 3, **MARKDOWN}
    spans = []
    model.generate(text, on_progress=spans.append, **options)
    assert sent(engine)[2:] == [f"First {words}.", f"Second {words}."]
    assert sorted(set(spans)) == [len("**First** x."), len(text)]


def test_an_error_spans_the_written_text(model, engine):
    text = "# Title\nThe **second** part."
    engine.fail(Reply(b"{}", status=400), when=lambda said: "second" in said)
    with pytest.raises(voicehub.LLMBackendRequestError) as caught:
        model.generate(text, **MARKDOWN)
    assert text[slice(*caught.value.span)] == "The **second** part."
    assert len(caught.value.audio) == len(engine.speech("Title")) + RATE // 2


def test_a_flush_speaks_what_the_stage_holds(model, engine):
    async def listen():
        heard = asyncio.Event()

        async def tokens():
            yield "Let me **look** [that"
            yield voicehub.FLUSH
            await asyncio.wait_for(heard.wait(), 30)
            yield " Done."

        async with model.astream(tokens(), **MARKDOWN) as stream:
            async for _ in stream:
                heard.set()
        await model.aclose()

    asyncio.run(listen())
    assert sent(engine) == ["Let me look [that", "Done."]


def test_spoken_forms_without_a_language_warn(model):
    with pytest.warns(VoiceHubWarning, match="needs a language"):
        assert model.plan("Take 12.", spoken_forms=True).pieces[0].spoken == "Take 12."
    assert model.plan("Take 12.", spoken_forms=True, language="en-US").pieces[0].spoken == (
        "Take twelve."
    )


@pytest.mark.parametrize("option", [MARKDOWN, {"spoken_forms": True}, {"lexicon": {"a": "b"}}])
def test_without_the_package_an_option_that_needs_it_names_the_extra(model, monkeypatch, option):
    hooks = voicehub._plugins.hooks.plugin_manager().hook
    monkeypatch.setattr(hooks, "voicehub_text_stage", lambda **_: None)
    with pytest.raises(voicehub.OptionalDependencyError, match=f"{next(iter(option))}.*text extra"):
        model.plan("Hi.", **option)
    assert model.plan("*Hi*", text_format="plain", spoken_forms=False).pieces[0].spoken == "*Hi*"


def test_nothing_is_loaded_for_text_that_needs_nothing():
    program = """
import sys, voicehub, voicehub.plugin as p
voicehub.register_llm_backend_support(p.speech_record("staged", "vllm", "any"))
model = voicehub.AutoModelForTextToSpeech.from_pretrained(
    "a", model_type="staged", llm_backend="vllm",
    llm_backend_config={"endpoint": "http://127.0.0.1:1"})
for text in "Good morning, Ann.", "It is **12** [now](a.b).":
    model.plan(text, text_format="markdown", spoken_forms=True, language="en")
    print(sorted({"markdown_it", "regex", "unicode_rbnf"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["[]", "['markdown_it', 'regex', 'unicode_rbnf']"], done


@pytest.mark.parametrize("paragraphs", [1, 100])
def test_a_plan_lists_the_warnings_of_a_text_of_any_length(model, paragraphs):
    text = "Here is the listing.\n\n" * paragraphs + "```\ncode\n```\n"
    with pytest.warns(VoiceHubWarning, match="fenced block"):
        plan = model.plan(text, **MARKDOWN)
    assert plan.warnings == ["A fenced block of code was not spoken."]
