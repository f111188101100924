"""`python -m voicehub_testing [DIALECT [MODEL]] [--port N]` runs the fake engine until Ctrl-C."""

import argparse
import threading
from contextlib import suppress

from voicehub_testing import FakeEngine

parser = argparse.ArgumentParser(prog="python -m voicehub_testing", description="A fake engine.")
parser.add_argument("dialect", nargs="?", default="vllm", choices=["vllm", "sglang", "openai"])
parser.add_argument("model", nargs="?", default="fake/model", help="what it claims to serve")
parser.add_argument("--port", type=int, default=0, help="on loopback (default: a free one)")
arguments = parser.parse_args()
try:
    engine = FakeEngine(arguments.dialect, served=arguments.model, port=arguments.port)
except (OSError, OverflowError) as error:
    parser.error(f"Cannot listen on port {arguments.port}: {error}")
with engine, suppress(KeyboardInterrupt):
    print(engine.endpoint, flush=True)
    threading.Event().wait()
