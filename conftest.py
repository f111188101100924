"""For every tests folder: what the tests cache stays out of the user's own cache."""

import os
from pathlib import Path

os.environ.setdefault("VOICEHUB_CACHE_DIR", str(Path.home() / ".cache/voicehub-tests/cache"))
