"""OmniRT's PCM service, with its quirks. `tests/indextts` holds it to the real routes."""

import re
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from voicehub_testing import Reply, tone_wav

RATE = 16000
CODES_PER_CHARACTER = 3
SAMPLES_PER_CODE = 1.72 * 256 * RATE / 22050


def speech(text, codes=None):
    """A ramp, so that a swap of the byte order or a lost chunk shows."""
    samples = int((codes or CODES_PER_CHARACTER * len(text)) * SAMPLES_PER_CODE)
    return (np.arange(samples) * 7 % 20000 - 10000).astype("<i2")


@dataclass
class Deployment:
    """The service's files, and a stand-in for its model."""

    root: Path
    enabled: bool = True
    url: str = ""
    #: (text, the clip's path, config) of each request that reached the model.
    spoken: list = field(default_factory=list)
    #: How many more requests fail after their first chunks, and how many babble to the budget.
    failures: int = 0
    babbles: int = 0
    pause: float = 0

    def __post_init__(self):
        self.voices, self.default_clip = self.root / "voices", self.root / "default.wav"
        (self.root / "config.yaml").write_text("version: 2.0\n")
        self.default_clip.write_bytes(tone_wav())
        for voice in ("clones/ada", "system/bruno"):
            (self.voices / voice).mkdir(parents=True)
            (self.voices / voice / "prompt.wav").write_bytes(tone_wav())
        (self.voices / "clones/unfinished").mkdir()

    def speak(self, text, clip, config):
        """20 ms chunks. The budget cuts them short with no sign."""
        self.spoken.append((text, clip, config))
        codes = 10_000 if self.babbles else CODES_PER_CHARACTER * len(text)
        self.babbles = max(self.babbles - 1, 0)
        pcm = speech(text, min(codes, config.get("max_mel_tokens", 1500))).tobytes()
        for start in range(0, len(pcm), 640):
            if start == 1280:
                time.sleep(self.pause)
                if self.failures:
                    self.failures -= 1
                    raise OSError("The device is out of memory.")
            yield pcm[start : start + 640]


class FakeService:
    """Answers for a `voicehub_testing.Server`."""

    def __init__(self, deployment):
        self._deployment = deployment

    def __call__(self, request):
        if (request.method, request.path) == ("GET", "/v1/text2audio/models"):
            schema = {"adapter_schema": "text2audio.service.v1", "models": ["indextts"]}
            return Reply.json({**schema, "statuses": [self._status()]})
        if (request.method, request.path) != ("POST", "/v1/text2audio/stream"):
            return Reply.json({"detail": "Not Found"}, 404)
        body = request.json
        if (model := body.get("model", "indextts")) != "indextts":
            return Reply.json({"detail": f"Unknown text2audio model: {model}"}, 404)
        if not self._deployment.enabled:
            return Reply.json({"detail": "IndexTTS runtime is disabled."}, 503)
        if not body.get("text", "").strip():
            return Reply.json({"detail": "text is required"}, 400)
        # Little-endian, whatever audio/L16 means. The status is 200 before any work is done.
        kind = f"audio/L16; rate={RATE}; channels=1"
        headers = {"Content-Type": kind, "x-audio-sample-rate": str(RATE)}
        return Reply(self._chunks(body), headers=headers)

    def _chunks(self, body):
        """An OSError makes the server break the connection, which is all that a caller learns."""
        yield b""
        config = dict(body.get("config", {}))
        config |= {name: body[name] for name in ("prompt_audio",) if name in body}
        clip = config.get("prompt_audio") or self._clip_of(body.get("voice") or "")
        Path(clip).stat()
        yield from self._deployment.speak(body["text"].strip(), clip, config)

    def _clip_of(self, voice):
        deployment = self._deployment
        clips = [deployment.voices / kind / voice / "prompt.wav" for kind in ("clones", "system")]
        known = [clip for clip in clips if re.fullmatch(r"[\w-]{3,80}", voice) and clip.is_file()]
        return str([*known, deployment.default_clip][0])

    def _status(self):
        deployment = self._deployment
        if not deployment.enabled:
            return {"id": "indextts", "connected": False, "reason": "runtime_disabled"}
        paths = {
            "model_dir": deployment.root,
            "cfg_path": deployment.root / "config.yaml",
            "prompt_audio": deployment.default_clip,
            "voices_dir": deployment.voices,
        }
        ready = paths["cfg_path"].exists() and deployment.default_clip.exists()
        return {
            **{"id": "indextts", "model": "IndexTeam/IndexTTS-2", "device": "auto"},
            **{"ready": ready, "connected": ready, "sample_rate": RATE},
            "reason": "runtime" if ready else "runtime_not_ready",
            "streaming_mode": "token_window",
            **{name: str(path) for name, path in paths.items()},
            **{f"{name}_exists": path.exists() for name, path in paths.items()},
        }
