"""From process start to the first saved file."""

import tempfile
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.harness import BODY, TEXT, Row, engine, model_program, peak_megabytes, sdk_program


def startup() -> Iterator[Row]:
    with engine() as endpoint, tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/speech.wav"
        programs = {
            "VoiceHub": model_program(endpoint)
            + f"model.generate({TEXT!r}, voice='ryan', output_file={path!r})",
            "httpx": "import httpx\n"
            f"reply = httpx.post('{endpoint}/v1/audio/speech', json={BODY!r})\n"
            f"open({path!r}, 'wb').write(reply.content)",
            "openai": sdk_program(endpoint) + f"speech.create(**{BODY!r}).write_to_file({path!r})",
        }
        runs: dict[str, list[tuple[float, float]]] = {name: [] for name in programs}
        for _ in range(8):  # the first writes the bytecode, and is not counted
            for name, program in programs.items():
                start = time.perf_counter()
                memory = peak_megabytes(program)
                runs[name].append((time.perf_counter() - start, memory))
    seconds = {name: median(run[0] for run in done[1:]) for name, done in runs.items()}
    memory = {name: max(run[1] for run in done[1:]) for name, done in runs.items()}
    ratio = seconds["VoiceHub"] / seconds["openai"]
    figures = ", ".join(f"{name} {value:.2f} s" for name, value in seconds.items())
    yield "Start to first saved file", f"{ratio:.2f}x openai", "1x", ratio <= 1, figures
    figures = f"httpx {memory['httpx']:.0f} MB, openai {memory['openai']:.0f} MB"
    yield (
        "Its peak memory",
        f"{memory['VoiceHub']:.0f} MB",
        "70 MB",
        memory["VoiceHub"] <= 70,
        figures,
    )
