"""`python -m voicehub_testing [DIALECT [MODEL]]` runs the fake engine until Ctrl-C."""

import argparse
import threading
from contextlib import suppress

from voicehub_testing import FakeEngine

parser = argparse.ArgumentParser(prog="python -m voicehub_testing", description="A fake engine.")
parser.add_argument("dialect", nargs="?", default="vllm", choices=["vllm", "sglang", "openai"])
parser.add_argument("model", nargs="?", default="fake/model", help="what it claims to serve")
arguments = parser.parse_args()
with FakeEngine(arguments.dialect, served=arguments.model) as engine, suppress(KeyboardInterrupt):
    print(engine.endpoint, flush=True)
    threading.Event().wait()
