import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub import AutoModelForTextToSpeech
from voicehub_indextts.native.windows import Windows
from voicehub_testing import tone_wav


def run(windows, codes):
    return np.concatenate([*(windows.add(code) for code in range(codes)), windows.finish()])


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.integers(1, 150),
    st.integers(4, 60),
    st.integers(1, 60),
    st.integers(0, 20),
    st.integers(0, 22050),
)
def test_every_sample_comes_once_and_in_order(codes, size, hop, context, overlap):
    def positions(so_far, start, frames):
        assert context == 0 or len(so_far) - start <= max(size, hop + context)
        return np.arange(frames * 256, dtype=np.float32) + start * 172 // 100 * 256

    windows = Windows(positions, size=size, hop=hop, context=context, overlap=overlap)
    assert np.array_equal(run(windows, codes), np.arange(codes * 172 // 100 * 256))


def test_each_code_sounds_within_a_frame_of_its_place_in_the_whole_segment(makers):
    """The stand-in model holds one level for each code."""
    model = AutoModelForTextToSpeech.from_pretrained(makers.folder, model_type="indextts")
    windows = {"token_window_size": 7, "token_window_hop": 9, "token_window_overlap_ms": 0}
    whole, joined = (
        model.generate("Hello.", reference_audio=tone_wav(), seed=1, **options).audio[::256]
        for options in ({}, windows)
    )
    near = np.stack([np.roll(whole, shift) for shift in (-1, 0, 1)])
    assert len(set(whole)) > 45
    assert np.abs(near - joined).min(axis=0).max() < 1e-6


def test_windows_that_disagree_are_joined_without_a_click():
    def largest_step(overlap):
        levels = iter([0.5, -0.5] * 3)
        windows = Windows(
            lambda codes, start, frames: np.full(frames * 256, next(levels), np.float32),
            **{"size": 10, "hop": 20, "context": 8, "overlap": overlap},
        )
        return np.abs(np.diff(run(windows, 60))).max()

    assert largest_step(0) == 1
    assert largest_step(1323) < 0.001
