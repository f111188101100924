"""The kernel as other compilers, flags and CPUs build it, and its wheels: `nox -s kernels`."""

import ctypes
import os
import platform
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from reference import check_kernel

from voicehub_kernels import Kernel
from voicehub_kernels.layout import METHODS
from voicehub_kernels.library import library_file, open_library

FOLDER = Path(__file__).parent.parent
COMPILER = runpy.run_path(str(FOLDER / "compiler.py"))
X86_PATHS, ARM_FLAGS = COMPILER["X86_PATHS"], COMPILER["OTHER_PATHS"]["portable"]
SANITISED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-O1"]
#: A command, its flags, and what runs its output. Given no flag for its width of vector, a
#: compiler builds that from narrower ones, so any CPU can run AVX-512's source.
BUILDS = {
    "8 lanes, sanitised": ("cc", [*X86_PATHS["avx2"][:2], *SANITISED], []),
    "16 lanes, sanitised": ("cc", [*X86_PATHS["avx512"][:2], *SANITISED], []),
    "ARM": ("aarch64-linux-gnu-gcc", [*ARM_FLAGS, "-static"], ["qemu-aarch64"]),
}


class Relay:
    """Stands in for a library, and has `relay.c` make all of a layer when asked for its start."""

    def __init__(self, process, lanes):
        self.process, self.lanes = process, lanes
        self.strip_count = open_library(library_file("portable")).strip_count

    def panel_width(self):
        return 2 * self.lanes

    def scratch_size(self, layer):
        return 0

    def convolve(self, layer, call, first, end, scratch):
        if first:
            return
        inputs, outputs = layer.padded_inputs, layer.padded_outputs
        depth = {"direct": layer.taps, "spectral": layer.points * 1.5 - 1}
        floats = [
            (call.out, call.out_rows * layer.outputs),
            (call.sums, self.strip_count(layer, call.out_rows) * 4 * layer.outputs),
            (call.x, call.rows * layer.inputs),
            (call.scale, inputs),
            (call.shift, inputs),
            *((call.add[i], call.add_stride[i] * call.out_rows or layer.outputs) for i in (0, 1)),
            (layer.snake, 2 * inputs),
            (layer.bias, outputs),
            (layer.weights, depth.get(METHODS[layer.method], layer.taps / 4) * inputs * outputs),
            (layer.steps, outputs),
            (layer.integer_sums, outputs),
            (layer.tap_sums, inputs * outputs),
        ]
        arrays = [(address or 0, int(4 * count) if address else 0) for address, count in floats]
        self.process.stdin.write(bytes(layer) + bytes(call))
        for address, size in arrays:
            self.process.stdin.write(size.to_bytes(8, "little") + ctypes.string_at(address, size))
        self.process.stdin.flush()
        for address, size in arrays[:2]:
            answer = self.process.stdout.read(size)
            assert len(answer) == size, "The program stopped: see its standard error."
            ctypes.memmove(address, answer, size)


@pytest.mark.parametrize("build", BUILDS)
def test_another_build_agrees_with_numpy(build, tmp_path):
    command, flags, runner = BUILDS[build]
    program = tmp_path / "relay"
    sources = [FOLDER / "tests/relay.c", "-pthread", "-Wall", "-Wextra", "-Werror", "-Wno-psabi"]
    subprocess.run([command, *COMPILER["FLAGS"], *flags, *sources, "-o", program], check=True)
    with subprocess.Popen([*runner, program], stdin=-1, stdout=-1) as process:
        library = Relay(process, lanes=int(flags[0].removeprefix("-DLANES=")))
        for precision in ("exact", "int8"):
            check_kernel(Kernel(build, precision, library), cases=20 if runner else 60)
    assert process.returncode == 0


def wheel(folder, compiler):
    """Build and unpack it. Gives its name, and what the kernel in it says of itself."""
    variables = os.environ | {"CC": compiler, "PYTHONPATH": f"{folder}{os.pathsep}{FOLDER}/tests"}
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=FOLDER, env=variables, check=True)
    (file,) = folder.glob("*.whl")
    with zipfile.ZipFile(file) as archive:
        archive.extractall(folder)
    program = (
        "import reference, voicehub_kernels.kernel as k\n"
        "if kernel := k.find_kernel(): reference.check_kernel(kernel, cases=30)\n"
        "print(k.describe_kernel())"
    )
    return file.name, subprocess.check_output([sys.executable, "-c", program], env=variables)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_compiled_wheel_is_for_this_platform_and_any_python(compiler, tmp_path):
    name, description = wheel(tmp_path, compiler)
    assert name.endswith(f"-py3-none-linux_{platform.machine()}.whl")
    assert description.startswith((b"avx", b"portable"))


@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
def test_with_no_working_compiler_the_wheel_is_pure_and_has_no_kernel(compiler, tmp_path):
    name, description = wheel(tmp_path, compiler)
    assert name.endswith("-py3-none-any.whl")
    assert description.startswith(b"none: it was installed with no C compiler")
