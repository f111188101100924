"""Real vLLM and real SGLang on a CPU, each started by the command that `doctor` prints."""

import shlex
from contextlib import contextmanager
from pathlib import Path

import httpx

from voicehub import AutoModelForTextToSpeech
from voicehub.internal import adapter_of

from ..environments import environment, free_port, started

HERE = Path(__file__).parent

_ON_A_CPU = {
    "vllm": "--enforce-eager --worker-cls vllm_on_cpu.Worker "
    """-cc '{"custom_ops":["none"]}'""",
    "sglang": "--device cpu --attention-backend torch_native "
    "--sampling-backend pytorch --grammar-backend none --max-total-tokens 16384 "
    "--disable-overlap-schedule",
}
_VARIABLES = {
    "PYTHONPATH": str(HERE / "shims"),
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "SGLANG_HOST_IP": "127.0.0.1",
    "SGLANG_USE_CPU_ENGINE": "1",
}


def install(backend):
    excluded = HERE / f"{backend}-excluded.txt"
    return environment(
        HERE / f"{backend}-server.txt", "--excludes", excluded, torch=backend == "vllm"
    )


@contextmanager
def serving(backend, checkpoint):
    """Serve an exported checkpoint. Gives the endpoint."""
    python = install(backend)
    endpoint = f"http://127.0.0.1:{free_port()}"
    model = AutoModelForTextToSpeech.from_pretrained(
        checkpoint, llm_backend=backend, llm_backend_config={"endpoint": endpoint}
    )
    assert list(adapter_of(model).install_commands) == [
        f"uv pip install {(HERE / f'{backend}-server.txt').read_text().split()[0]}"
    ]
    program, *arguments = shlex.split(f"{model.launch_command()} {_ON_A_CPU[backend]}")
    script = [] if program == "python" else [python.with_name(program)]

    def healthy(_):
        try:
            return httpx.get(f"{endpoint}/health", timeout=30, trust_env=False).is_success
        except httpx.TransportError:
            return False

    with started(
        python, [*script, *arguments], checkpoint.parent / f"{backend}.log", healthy, **_VARIABLES
    ):
        yield endpoint
