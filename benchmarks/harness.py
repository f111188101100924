"""The engine runs in another process, so that its CPU is not counted."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from voicehub import AutoModelForTextToSpeech, TTSModel

CHECKPOINT = "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"
#: The fake engine speaks this in 5.1 s: 245 kB of WAV.
TEXT = (
    "The quick brown fox jumps over the lazy dog and then it runs far away into the deep green "
    "northern woods."
)
BODY = {"model": CHECKPOINT, "input": TEXT, "voice": "ryan", "response_format": "wav"}

#: What was measured, the result, the target, whether it is met, and the figures behind it.
Row = tuple[str, str, str, bool, str]

_SERVE = """
import json, sys
from voicehub_testing import FakeEngine
with FakeEngine(**json.loads(sys.argv[1])) as engine:
    print(engine.endpoint, flush=True)
    sys.stdin.read()
"""


@contextmanager
def engine(**settings: Any) -> Iterator[str]:
    with engine_process(**settings) as (endpoint, _):
        yield endpoint


@contextmanager
def engine_process(**settings: Any) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    command = [sys.executable, "-c", _SERVE, json.dumps(settings)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        yield process.stdout.readline().strip(), process


def model(endpoint: str) -> TTSModel:
    return AutoModelForTextToSpeech.from_pretrained(
        CHECKPOINT, llm_backend="vllm", llm_backend_config={"endpoint": endpoint}
    )


_PEAK = "\nprint([line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line][0])"


def peak_megabytes(program: str) -> float:
    """Run a program in a new interpreter, and return its peak resident memory."""
    done = subprocess.run([sys.executable, "-c", program + _PEAK], check=True, capture_output=True)
    return int(done.stdout) * 1024 / 1e6


def model_program(endpoint: str) -> str:
    return (
        "from voicehub import AutoModelForTextToSpeech as Auto\n"
        f"model = Auto.from_pretrained({CHECKPOINT!r}, llm_backend='vllm', "
        f"llm_backend_config={{'endpoint': {endpoint!r}}})\n"
    )


def sdk_program(endpoint: str) -> str:
    return (
        "import openai\n"
        f"speech = openai.OpenAI(base_url='{endpoint}/v1', api_key='x').audio.speech\n"
    )
