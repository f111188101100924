"""Missing speech: a take that is silence or hiss, or has too little sound for its text."""

import numpy as np

from voicehub._types import Audio, Samples

# Powers of a frame of 20 ms: -30, -50 and -75 dBFS.
_LOUD, _SOFT, _FAINT = 1e-3, 1e-5, 3e-8


class SoundMeter:
    """Measures how long a take has sound that may be speech, until that is `enough`."""

    def __init__(self, enough: float) -> None:
        self.enough, self.seconds = enough, 0.0
        self._rest: Samples = np.zeros(0, np.float32)
        self._background = np.inf

    def feed(self, audio: Audio) -> None:
        size = max(audio.sample_rate // 50, 1)
        step = 64 * size
        for start in range(0, len(audio.samples), step):
            if self.seconds and self.seconds >= self.enough:
                return
            samples = np.concatenate([self._rest, audio.samples[start : start + step]])
            whole = len(samples) - len(samples) % size
            frames, self._rest = samples[:whole].reshape(-1, size), samples[whole:]
            self.seconds += self._count_sound(frames) * size / audio.sample_rate

    def _count_sound(self, frames: Samples) -> int:
        """A frame that is not loud must differ from hiss, and if faint, rise above the rest."""
        loud = np.einsum("ij,ij->i", frames, frames) > _LOUD * frames.shape[1]
        if np.count_nonzero(loud) == len(frames):
            return len(frames)
        quiet = frames[~loud] - frames[~loud].mean(axis=1, keepdims=True)
        power = (quiet**2).mean(axis=1)
        # In hiss, a sample says nothing about the next.
        shaped = abs((quiet * np.roll(quiet, 1, axis=1)).mean(axis=1)) > 0.3 * power
        lows = np.minimum.accumulate(np.append(self._background, power))
        self._background = lows[-1]
        return int(loud.sum() + (shaped & (power > (10 * lows[1:]).clip(_FAINT, _SOFT))).sum())

    def shortfall(self, length: float) -> str | None:
        """What a take of this length lacks, in words that follow "The take"; or None."""
        if self.seconds >= self.enough:
            return None
        if not self.seconds:
            return f"is {length:.2f} s of silence or hiss"
        return f"has {self.seconds:.2f} s of sound, and its text needs at least {self.enough:.2f} s"
