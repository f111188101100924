"""Test a family or a program against a speech engine that fails on request."""

from voicehub_testing.engine import FakeEngine
from voicehub_testing.replies import Fault, Reply
from voicehub_testing.server import Request
from voicehub_testing.sound import tone_wav

__all__ = ["FakeEngine", "Fault", "Reply", "Request", "tone_wav"]
