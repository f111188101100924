import json

import pytest
from conftest import decode, entry, refusal, samples


def last_input(engine):
    return engine.spoken[-1]["input"]


def test_text_is_markdown_unless_the_caller_says_otherwise(gateway, engine):
    assert gateway.speak("It ships on **Friday** 🎉").status_code == 200
    assert last_input(engine) == "It ships on Friday"
    gateway.speak("It ships on **Friday**", text_format="plain")
    assert last_input(engine) == "It ships on **Friday**"
    gateway.speak("Take 12 sql", spoken_forms=True, language="en", lexicon={"sql": "sequel"})
    assert last_input(engine) == "Take twelve sequel"
    reply = gateway.speak("<emphasis>Hi</emphasis>", text_format="ssml")
    assert "<emphasis> is not supported" in refusal(reply)


def test_the_config_sets_the_format_and_a_lexicon_file(serve, engine, tmp_path):
    (tmp_path / "words.yaml").write_text("sql: sequel")
    models = {
        "main": entry(engine, options={"lexicon": "words.yaml"}),
        "chat": entry(engine, options={"text_format": "markdown"}),
    }
    gateway = serve({"models": models, "server": {"text_format": "plain"}})
    gateway.speak("Use *sql*")
    assert last_input(engine) == "Use *sequel*"
    gateway.speak("Use *sql*", model="chat")
    assert last_input(engine) == "Use sql"


@pytest.mark.parametrize(
    "lexicon", ["voicehub.yaml", {"a": "x" * 21}, {f"w{n}": "x" for n in range(1001)}]
)
def test_a_callers_lexicon_is_no_file_and_is_bounded(gateway, lexicon):
    reply = gateway.speak(lexicon=lexicon)
    assert (reply.status_code, reply.json()["error"]["param"]) == (400, "lexicon")


@pytest.mark.parametrize("text", ["---", "😊", "...", f"<think>{'hm ' * 500}</think>"])
def test_a_request_with_nothing_to_say_gives_a_brief_silence(gateway, engine, text):
    before = len(engine.spoken)
    assert samples(gateway.speak(text).content).tolist() == [0] * 4800
    for fields in {"response_format": "mp3"}, {"response_format": "wav", "stream": False}:
        audio, rate, _ = decode(gateway.speak(text, **fields).content)
        assert (0.19 < len(audio) / rate < 0.3, audio.any()) == (True, False)
    assert len(engine.spoken) == before


@pytest.mark.parametrize("words", ["Run this.\n", ""])
def test_the_caller_is_told_of_a_skipped_fence(gateway, words):
    text = f"{words}```\nls\n```"
    assert "block of code was not spoken" in gateway.speak(text).headers["x-voicehub-warnings"]
    done = gateway.speak(text, stream_format="sse").text.strip().splitlines()[-1]
    assert "block of code was not spoken" in json.loads(done.partition(":")[2])["warnings"][0]
