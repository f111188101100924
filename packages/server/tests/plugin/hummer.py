"""A vendor's plugin: a native family that loads once the file `weights` exists, and a route."""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np

from voicehub import LLMBackendSupport
from voicehub import options as o
from voicehub.plugin import Adapter, Audio, Family, hookimpl


class Hummer(Adapter):
    concurrency = 1

    def load(self, options):
        while not Path("weights").exists():
            time.sleep(0.01)
        if Path("weights").read_text() == "damaged":
            raise RuntimeError(f"cannot read {Path('weights').absolute()}")
        print("hummer loaded", file=sys.stderr, flush=True)

    def start(self, job):
        print("hummer spoke", file=sys.stderr, flush=True)
        if "Grumble" in job.text:
            self.warn(f"grumbles at {job.text[8:]} in /srv/voices/hum.bin")
        yield Audio(np.full(22050, job.options.get("level", 0.5), np.float32), 22050)


_OPTIONS = o.schema(level=o.number("Loudness."), cache=o.text("A folder.", format="server-path"))
_RECORD = LLMBackendSupport(
    "hummer", "native", ("speech",), "speech", "numpy", "any", options=_OPTIONS, adapter=Hummer
)
FAMILY = Family(api=1, model_type="hummer", default_checkpoint="hum", records=(_RECORD,))


@hookimpl
def voicehub_routes(gateway):
    from voicehub_server import Speech

    if os.environ.get("HANG_UP_AT_START"):
        signal.raise_signal(signal.SIGHUP)

    async def hum(request):
        """Hum, in an older service's dialect."""
        fields = await request.json()
        return Speech(
            fields.pop("words", None),
            options=fields,
            format="pcm",
            sample_rate=16000,
            headers={"Content-Type": "audio/L16; rate=16000"},
        )

    async def states(_):
        return {name: [m.model.model_type, m.ready] for name, m in gateway.models.items()}

    gateway.add_endpoint("POST", "/hum", hum)
    gateway.add_endpoint("GET", "/hum", states, public=True)
