"""How the makers' runtime for Triton is built and started."""

from urllib.parse import urlsplit

_CHECKOUT = "/workspace/CosyVoice"  # where the makers' script expects to be
#: The makers' model posts to its language model at this port.
_LANGUAGE_MODEL_PORT = 8000
_USUAL_PORT = 18001

#: The first opens a shell in the makers' image, in which the others and the launch command run.
INSTALL_COMMANDS = (
    "docker run -it --gpus all --net host --shm-size 2g soar97/triton-cosyvoice:25.06",
    f"git clone --recursive https://github.com/FunAudioLLM/CosyVoice.git {_CHECKOUT}",
    f"cd {_CHECKOUT}/runtime/triton_trtllm && git checkout ace7c47",
    "bash run_cosyvoice3.sh 0 2",
)


def launch_command(endpoint: str) -> str:
    """Start the language model, and Triton with gRPC alone: its HTTP would take the same port."""
    url = urlsplit(endpoint)
    host = "127.0.0.1" if url.hostname in ("127.0.0.1", "localhost") else "0.0.0.0"
    port, note = url.port or _USUAL_PORT, ""
    if port == _LANGUAGE_MODEL_PORT:
        port, note = _USUAL_PORT, f"  # the language model needs {port}: change the endpoint"
    return (
        "mpirun -np 1 --allow-run-as-root --oversubscribe trtllm-serve serve trt_engines_bfloat16 "
        "--tokenizer hf_cosyvoice3_llm --max_batch_size 64 --kv_cache_free_gpu_memory_fraction 0.4 "
        f"& PYTHONPATH={_CHECKOUT}:{_CHECKOUT}/third_party/Matcha-TTS "
        "tritonserver --model-repository model_repo_cosyvoice3_copy --allow-http false "
        f"--allow-metrics false --grpc-address {host} --grpc-port {port}{note}"
    )
