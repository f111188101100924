"""The least that each checkpoint needs in order to speak."""

import base64

from voicehub_testing import tone_wav

from .rig.checkpoints import CHECKPOINTS

CLIP, OTHER_CLIP = tone_wav(2), tone_wav(3, pitch=330)
CLONE = {"reference_audio": CLIP, "reference_text": "A low hum."}

_NEEDS = {
    "qwen-base": CLONE,
    "qwen-design": {"instruct": "An old sailor."},
    "cosyvoice": CLONE,
    "index": {"reference_audio": CLIP},
    "index-2.5": {"reference_audio": CLIP},
    "moss-effect": {"ambient_sound": "Rain on a roof."},
    "moss-design": {"instruct": "An old sailor."},
}

#: Every checkpoint on every engine that serves it, as "backend/key".
EVERYWHERE = [f"vllm/{key}" for key in CHECKPOINTS] + [
    f"sglang/{key}" for key, checkpoint in CHECKPOINTS.items() if checkpoint.sglang
]


def least(where):
    key = where.partition("/")[2]
    return dict(_NEEDS.get(key, {"reference_audio": CLIP} if key.startswith("moss") else {}))


def data_url(wav):
    return "data:audio/wav;base64," + base64.b64encode(wav).decode()
