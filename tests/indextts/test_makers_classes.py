"""The package's tests of the native backend, on the makers' own classes."""

import os
import subprocess
import sys

import numpy as np
from test_native import *  # noqa: F403
from test_native import VOICE

from .real_makers import makers  # noqa: F401


def test_the_real_loader_leaves_stdout_to_the_audio(makers, tmp_path):  # noqa: F811
    """Nothing is patched here, so the random weights never stop, and the command says so."""
    (clip := tmp_path / "me.wav").write_bytes(VOICE)
    command = [sys.executable, "-m", "voicehub_cli", "say", "Good day.", "-o", "-"]
    command += ["-m", makers.folder, "--reference-audio", clip]
    command += ["-O", "max_new_tokens=30", "-O", "token_window_size=10", "--seed", "1"]
    done = subprocess.run(command, capture_output=True, cwd=os.environ["INDEXTTS_CHECKOUT"])
    assert (done.returncode, b"budget of 30 tokens" in done.stderr) == (1, True), done.stderr
    assert done.stdout.startswith(b"RIFF")
    assert 0 < len(np.frombuffer(done.stdout[44:], "<i2")) <= 51 * 256
