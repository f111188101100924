import shutil
import sys

import pytest

from voicehub import InvalidInputError
from voicehub_kernels import Workspace, find_kernel


@pytest.fixture(autouse=True)
def _compiled(monkeypatch):
    monkeypatch.delenv("VOICEHUB_KERNEL", raising=False)
    if sys.platform == "win32" or not shutil.which("cc"):
        pytest.skip("There is no C compiler.")
    assert find_kernel(), "The kernel was not compiled. In a checkout, run compiler.py."


@pytest.fixture(
    params=[
        *(f"{path} exact" for path in ("portable", "avx2", "avx512")),
        *(f"{path} int8" for path in ("portable-int8", "avx2-int8", "avx512")),
    ]
)
def each_kernel(request, monkeypatch):
    """Each path and precision that this CPU can run."""
    path, precision = request.param.split()
    monkeypatch.setenv("VOICEHUB_KERNEL", path)
    try:
        kernel = find_kernel(precision)
    except InvalidInputError:
        pytest.skip(f"This CPU has no {path}.")
    if kernel.precision != precision:
        pytest.skip("This CPU has no VNNI.")
    return kernel


@pytest.fixture
def kernel():
    return find_kernel()


@pytest.fixture
def work():
    with Workspace() as workspace:
        yield workspace
