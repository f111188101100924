"""Which path runs, and what is said about it."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from voicehub import InvalidInputError
from voicehub_kernels import find_kernel
from voicehub_kernels.hooks import voicehub_installation


def pretend(monkeypatch, level):
    library = SimpleNamespace(cpu_level=lambda: level)
    monkeypatch.setattr("voicehub_kernels.kernel.open_library", lambda file: library)


@pytest.mark.skipif(not Path("/proc/cpuinfo").exists(), reason="Only Linux lists the features.")
def test_the_path_is_the_widest_that_linux_says_the_cpu_has():
    features = set(re.findall(r"\w+", Path("/proc/cpuinfo").read_text()))
    widest = "avx512" if "avx512f" in features else "avx2" if "avx2" in features else "portable"
    precision = "int8" if "avx512_vnni" in features else "exact"
    assert (find_kernel().name, find_kernel("int8").precision) == (widest, precision)


@pytest.mark.parametrize(
    ("level", "forced", "expected"),
    [
        (0, "", "portable exact"),
        (1, "", "avx2 exact"),
        (2, "", "avx512 exact"),
        (3, "", "avx512 int8"),
        (3, "avx2", "avx2 exact"),
        (1, "avx2-int8", "avx2 int8"),
    ],
)
def test_int8_is_granted_only_where_it_gains_or_is_forced(monkeypatch, level, forced, expected):
    pretend(monkeypatch, level)
    monkeypatch.setenv("VOICEHUB_KERNEL", forced)
    kernel = find_kernel("int8")
    assert f"{kernel.name} {kernel.precision}" == expected
    assert find_kernel().precision == "exact"
    assert (kernel.key == find_kernel().key) == (kernel.precision == "exact")


@pytest.mark.parametrize(("level", "forced"), [(1, "avx512"), (2, "avx512-int8"), (3, "fast")])
def test_a_path_that_the_cpu_lacks_is_refused(monkeypatch, level, forced):
    pretend(monkeypatch, level)
    monkeypatch.setenv("VOICEHUB_KERNEL", forced)
    with pytest.raises(InvalidInputError, match="have only: portable, avx2"):
        find_kernel()


def test_an_unknown_precision_is_refused():
    with pytest.raises(InvalidInputError, match="exact or int8"):
        find_kernel("half")


@pytest.mark.parametrize(
    ("level", "forced", "said"),
    [
        (3, "", "avx512, with int8"),
        (1, "", "avx2, exact only"),
        (1, "none", "none, as VOICEHUB_KERNEL asks"),
    ],
)
def test_doctor_is_told_the_path(monkeypatch, level, forced, said):
    pretend(monkeypatch, level)
    monkeypatch.setenv("VOICEHUB_KERNEL", forced)
    assert voicehub_installation() == {"CPU kernel": said}
