"""Test a family or a program against a speech engine that fails on request."""

from voicehub_testing.engine import FakeEngine
from voicehub_testing.replies import Fault, Reply
from voicehub_testing.server import Request, Server
from voicehub_testing.sound import speech_pcm, tone_wav
from voicehub_testing.tokens import write_checkpoint

__all__ = [
    "FakeEngine",
    "Fault",
    "Reply",
    "Request",
    "Server",
    "speech_pcm",
    "tone_wav",
    "write_checkpoint",
]
