"""The environment of every tests folder."""

import os
from pathlib import Path

# What the tests cache stays out of the user's own cache.
os.environ.setdefault("VOICEHUB_CACHE_DIR", str(Path.home() / ".cache/voicehub-tests/cache"))
# Stand-in engines and tiny models make no speech, so tests check it only where they ask to.
os.environ["VOICEHUB_CHECK"] = "off"
