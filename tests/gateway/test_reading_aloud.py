"""Piper reads text that has marks and figures, and Whisper must hear what a person would say."""

import re
from pathlib import Path

import av
import numpy as np
import openai
import pytest

from voicehub.internal import get_checker
from voicehub.plugin import Audio
from voicehub_cli import main

from .processes import gateway

pytestmark = pytest.mark.filterwarnings("ignore")  # transformers' own

STEADY = {"noise_scale": 0, "noise_w_scale": 0}  # so that Whisper hears the same each time
BOOK = Path(__file__).with_name("book-text.txt")
MARKS = r"asterisk|\bhash|slash|roman|underscore|https?\b|\*|#"
ANSWER = """<think>The user wants a refund policy.</think>
## Your order 🎉

Here are the **three** steps:

1. Open [your account](https://example.org/account/orders?id=7)
2. Pay the **$12.50** that you owe
3. Wait for the driver

Henry VIII never had it so *easy*.
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    config = {"models": {"piper": {"model_type": "piper", "options": STEADY}}}
    with gateway(tmp_path_factory.mktemp("served"), config) as process:
        yield process


@pytest.fixture(scope="module")
def hear():
    whisper = get_checker("whisper")

    def listen(path):
        with av.open(str(path)) as file:
            floats = av.AudioResampler("flt", "mono", 16000)
            parts = [p.to_ndarray()[0] for f in file.decode(audio=0) for p in floats.resample(f)]
        heard = whisper.check(Audio(np.concatenate(parts), 16000), "Text.", "English").heard
        print(heard)
        return heard.lower()

    return listen


def send(served, text, path, **fields):
    with openai.OpenAI(base_url=f"{served.url}/v1", api_key="unused") as client:
        speech = client.audio.speech.create(model="tts-1", voice="alloy", input=text, **fields)
        speech.write_to_file(path)
    return path


def test_a_chat_answer_from_the_openai_sdk(served, hear, tmp_path):
    heard = hear(send(served, ANSWER, tmp_path / "answer.mp3"))
    assert re.findall(f"{MARKS}|refund|example|party", heard) == []
    price = r"(\$12\.50|(12|twelve) dollars.{1,6}(50|fifty) cents)"
    assert re.search(f"order.*steps.*your account.*{price}.*driver.*henry.*easy", heard)


def test_whisper_hears_markdowns_marks_if_they_are_spoken(served, hear, tmp_path):
    as_written = {"extra_body": {"text_format": "plain", "spoken_forms": False}}
    text = "Henry VIII never had it so **easy**. Add 1/2 cup."
    assert re.search(MARKS, hear(send(served, text, tmp_path / "a.mp3", **as_written)))


def test_a_books_text_is_read_aloud_whole(hear, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steady = [f"-O{name}=0" for name in STEADY]
    assert main(["narrate", str(BOOK), "-o", "book.wav", *steady]) == 0
    heard = hear("book.wav")
    assert re.findall(MARKS, heard) == ["slash", "underscore"]  # of the address, which is all said
    assert re.search(
        "(8th|viii).*million.*1897.*captain.*square miles.*example.*never said that.*cup", heard
    )
