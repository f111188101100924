"""What takes the place of the GPU in both engines: a model that hums, and absent imports."""

import asyncio
import dataclasses
import hashlib
import importlib.machinery
import importlib.metadata
import json
import socket
import sys
import types

import numpy as np
import uvicorn
from fastapi import Request

CHUNKS = 4


class ToneModel:
    """Makes one second of 440 Hz for any request, and records what the engine gave it.

    Tests steer it through POST /rig: "fail" dies half way, "length" runs out of budget,
    "slow" takes a second a chunk, and "stall" and "mute" wait to be cancelled, after one chunk
    and before any.
    """

    def __init__(self, checkpoint):
        self.checkpoint, self.script, self.calls = checkpoint, None, []

    async def speak(self, inputs):
        call, script = {"inputs": describe(inputs), "cancelled": False}, self.script
        self.calls.append(call)
        rate = self.checkpoint.sample_rate
        tone = (0.3 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)).astype(np.float32)
        try:
            for index, chunk in enumerate(np.array_split(tone, CHUNKS)):
                stalled = (script, index) in (("mute", 0), ("stall", 1))
                await asyncio.sleep(60 if stalled else 1 if script == "slow" else 0.002)
                if (script, index) == ("fail", 2):
                    raise RuntimeError("the tone generator failed")
                yield np.stack([chunk, chunk]) if self.checkpoint.channels == 2 else chunk
        except (asyncio.CancelledError, GeneratorExit):
            call["cancelled"] = True
            raise

    def ending(self, budget):
        """The finish reason, and how many tokens were used."""
        return ("length", budget) if self.script == "length" else ("stop", 12)

    def attach(self, app, parse):
        """`parse` gives what the engine's own command line makes of a list of words."""

        @app.post("/rig/launch")
        async def launch(request: Request):
            try:
                return parse(await request.json())
            except (Exception, SystemExit) as error:
                return {"error": repr(error)}

        @app.get("/rig/packages")
        async def packages():
            return {
                found.name: {
                    "version": found.version,
                    "extras": found.metadata.get_all("Provides-Extra"),
                }
                for name in ("vllm", "vllm-omni", "sglang-omni")
                for found in importlib.metadata.distributions(name=name)
            }

        @app.post("/rig")
        async def steer(request: Request):
            self.script, self.calls = (await request.json())["script"], []

        @app.get("/rig")
        async def report():
            return self.calls


def describe(value):
    """JSON data that differs when the value does. Audio and other bulk becomes a digest."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {str(key): describe(item) for key, item in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | str) and len(value) > 600:
        return hashlib.sha1(repr(value).encode()).hexdigest()
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    return value if isinstance(value, str | int | float | None) else type(value).__name__


class _Anything:
    """Survives whatever a module does with an import while it is being imported itself."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments, **keywords):
        decorating = len(arguments) == 1 and not keywords and callable(arguments[0])
        return arguments[0] if decorating else self

    def __getitem__(self, _):
        return self

    __or__ = __ror__ = __getitem__

    def __mro_entries__(self, _):
        return (type("Absent", (), {"__class_getitem__": classmethod(lambda cls, _: cls)}),)

    def __instancecheck__(self, _):
        return False


def absent(*packages):
    """Let these packages, and everything in them, be imported although they are not there."""

    class Finder:
        def find_spec(self, name, path=None, target=None):
            if f"{name}.".startswith(tuple(f"{package}." for package in packages)):
                return importlib.machinery.ModuleSpec(name, self, is_package=True)
            return None

        def create_module(self, spec):
            return types.ModuleType(spec.name)

        def exec_module(self, module):
            module.__getattr__ = _Anything().__getattr__

    sys.meta_path.insert(0, Finder())


async def serve(apps):
    """Serve each app on a free loopback port, print the ports, and run until stdin closes."""
    servers, ports = [], {}
    for name, app in apps.items():
        listener = socket.create_server(("127.0.0.1", 0))
        app.state.server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
        servers.append(asyncio.create_task(app.state.server.serve([listener])))
        ports[name] = listener.getsockname()[1]
    print("PORTS", json.dumps(ports), flush=True)
    await asyncio.to_thread(sys.stdin.read)
    for app in apps.values():
        app.state.server.should_exit = app.state.server.force_exit = True
    await asyncio.wait(servers, timeout=5)
