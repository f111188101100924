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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello.\n\n~~~\n\nYour refund comes on Friday.",
         ["Hello.", "Your refund comes on Friday."]),
        ("One.\n\n~~~\n\nTwo.\n\n~~~\n\nThree.", ["One.", "Two.", "Three."]),
        ("Use <!-- to start. Then more.", ["Use <!-- to start. Then more."]),
        ("Use this.\n```\nThen more.", ["Use this.", "Then more."]),
        ("The price is ~~$50~~ $30.", ["The price is $30."]),
        ("Contains nuts: ❌ Vegan: ✅", ["Contains nuts: no, Vegan: yes"]),
        ("- [x] Pay rent\n- [ ] Call home", ["checked, Pay rent", "not checked, Call home"]),
        ("| Day | In | Out |\n|-|-|-|\n| Mon | | 2 |\n| Tue | 2 | |",
         ["Day, In, Out", "Mon, blank, 2", "Tue, 2, blank"]),
        ("See below.\n[Website]: https://example.org/help", ["See below.", "Website: example.org"]),
        (r"\(\frac{3}{4} + x \leq 10\)", ["three quarters plus x is less than or equal to 10"]),
        (r"$\sqrt{16}$", ["the square root of 16"]),
        ("It is $x + 1$", ["It is x plus 1"]),
        ("Buy\r- milk\r- eggs", ["Buy", "milk", "eggs"]),
    ],
)  # fmt: skip
def test_a_chat_answer_loses_no_word_and_no_value(gateway, engine, text, expected):
    before = len(engine.spoken)
    assert gateway.speak(text).status_code == 200
    # Pieces are asked for at the same time, and may come in any order.
    assert sorted(body["input"] for body in engine.spoken[before:]) == sorted(expected)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("<think>The caller wants", "no </think> closes"),
        ("Yes. <think>But", "no </think> closes"),
        (r"Take $\foo{x}$.", r"a formula that has \foo"),
    ],
)
def test_open_reasoning_and_a_hard_formula_are_refused_before_any_speech(
    gateway, engine, text, problem
):
    before = len(engine.spoken)
    assert problem in refusal(gateway.speak(text))
    assert len(engine.spoken) == before
