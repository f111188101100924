"""Compile the kernel, once for each kind of CPU. The wheel's build calls this as its hook.

In a checkout, `python compiler.py` writes the libraries beside the Python source.
"""

import os
import platform
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PACKAGE = HERE / "src/voicehub_kernels"
# Never -ffast-math, which would cancel the additions that round, nor -march=native.
FLAGS = ["-std=gnu11", "-O2", "-ftree-vectorize", "-ffp-contract=fast"]
#: Each path's flags. PANELS is 2 where the CPU has 32 vector registers.
X86_PATHS = {
    "avx2": ["-DLANES=8", "-DPANELS=1", "-mavx2", "-mfma", "-mtune=haswell"],
    "avx512": ["-DLANES=16", "-DPANELS=2", "-mavx512f", "-mavx512vnni", "-mfma"],
    "portable": ["-DLANES=4", "-DPANELS=1"],  # last, since its file says that all are there
}
# On ARM, GCC's early scheduling would push some of the product's sums out of the registers.
OTHER_PATHS = {"portable": ["-DLANES=4", "-DPANELS=2", "-fno-schedule-insns"]}


def compile_paths(folder: Path) -> list[Path]:
    """Write a library for each path that this Python's kind of CPU may have."""
    is_x86 = platform.machine() == "x86_64" and sys.maxsize > 2**32
    # Under Rosetta, the compiler's own architecture may not be Python's.
    target = ["-arch", platform.machine()] if sys.platform == "darwin" else []
    paths = X86_PATHS if is_x86 else OTHER_PATHS
    command = [*shlex.split(os.environ.get("CC") or "cc"), *FLAGS, *target, "-fPIC", "-shared"]
    for name, flags in paths.items():
        output = folder / f"lib{name}.so"
        subprocess.run([*command, *flags, HERE / "c/kernel.c", "-o", output], check=True)
    return [folder / f"lib{name}.so" for name in paths]


def wheel_tag() -> str:
    """The libraries use nothing of Python's, so one wheel serves every version."""
    system = sysconfig.get_platform()
    if sys.platform == "darwin":  # Python's own may be `universal2`
        system = f"macosx_{platform.mac_ver()[0].split('.')[0]}_0_{platform.machine()}"
    return "py3-none-" + system.replace("-", "_").replace(".", "_")


def get_build_hook() -> type:
    """hatchling calls this. It is imported here, since the tests run without it."""
    from hatchling.builders.hooks.plugin.interface import BuildHookInterface

    class Compile(BuildHookInterface):
        def initialize(self, version: str, build_data: dict) -> None:
            self.scratch = tempfile.TemporaryDirectory()  # several builds may share this tree
            if sys.platform == "win32":  # MSVC lacks the notation, and MinGW misaligns vectors
                return
            try:
                files = compile_paths(PACKAGE if version == "editable" else Path(self.scratch.name))
            except (OSError, subprocess.CalledProcessError) as error:
                self.app.display_warning(f"Installing without the kernel: {error}")
                return
            build_data.update(pure_python=False, tag=wheel_tag())
            if version != "editable":
                build_data["force_include"] |= {str(f): f"{PACKAGE.name}/{f.name}" for f in files}

        def finalize(self, version: str, build_data: dict, artifact_path: str) -> None:
            self.scratch.cleanup()

    return Compile


if __name__ == "__main__":
    compile_paths(PACKAGE)
