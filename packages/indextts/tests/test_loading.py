import subprocess
import sys
import warnings
from types import SimpleNamespace

import pytest

from voicehub import (
    AutoModelForTextToSpeech,
    InvalidInputError,
    LLMBackendCompatibilityError,
    OptionalDependencyError,
)
from voicehub_indextts.native import loading


def load(checkpoint, device="auto"):
    return AutoModelForTextToSpeech.from_pretrained(
        checkpoint, model_type="indextts", device=device, lazy_load=False
    )


@pytest.mark.parametrize(
    ("asked", "device", "half"),
    [
        ("cpu", "cpu", False),
        ("cuda:1", "cuda:1", True),
        ("npu", "npu:0", True),
        ("Ascend", "npu:0", True),
        ("ascend:2", "npu:2", True),
    ],
)
def test_the_device_and_its_precision_reach_the_makers_constructor(
    makers, monkeypatch, asked, device, half
):
    monkeypatch.setitem(sys.modules, "torch_npu", SimpleNamespace())
    monkeypatch.setattr(loading, "torch_device", str)
    load(makers.folder, asked)
    assert makers.built == [
        {
            "cfg_path": str(makers.folder / "config.yaml"),
            "model_dir": str(makers.folder),
            **{"device": device, "use_fp16": half, "use_cuda_kernel": False},
        }
    ]


def test_dtype_turns_half_precision_off_and_is_refused_where_it_cannot_hold(makers, monkeypatch):
    monkeypatch.setattr(loading, "torch_device", str)

    def load_in(device, dtype):
        settings = {"model_type": "indextts", "device": device, "dtype": dtype, "lazy_load": False}
        AutoModelForTextToSpeech.from_pretrained(makers.folder, **settings).close()
        return makers.built[-1]["use_fp16"]

    assert (load_in("cuda", "float32"), load_in("cuda", "float16")) == (False, True)
    with pytest.raises(LLMBackendCompatibilityError, match="only in float32 on cpu"):
        load_in("cpu", "float16")


def test_torch_npu_is_checked_before_the_makers_package(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch_npu", None)
    monkeypatch.setitem(sys.modules, "indextts.infer_v2", None)
    with pytest.raises(OptionalDependencyError, match=r"needs torch_npu.*CANN"):
        load(tmp_path, "ascend")
    with pytest.raises(OptionalDependencyError, match="makers' checkout"):
        load(tmp_path)


def test_the_probe_says_whether_the_makers_package_is_there(monkeypatch):
    model = AutoModelForTextToSpeech.from_pretrained(model_type="indextts")
    monkeypatch.setitem(sys.modules, "indextts", None)
    assert "makers' checkout" in model.probe().problems[0]
    monkeypatch.setitem(sys.modules, "indextts", SimpleNamespace(__spec__="found"))
    assert model.probe().problems == ()


def test_a_device_that_does_not_work(makers):
    with pytest.raises(InvalidInputError, match="'gpu' cannot be used"):
        load(makers.folder, "gpu")


def test_a_checkpoint_that_is_missing_or_of_another_version_is_refused(makers):
    with pytest.raises(
        LLMBackendCompatibilityError, match=r"and not IndexTeam/IndexTTS-2\.5.*vllm"
    ):
        load("IndexTeam/IndexTTS-2.5")
    with pytest.raises(FileNotFoundError, match="no folder"):
        load(makers.folder / "missing")
    (makers.folder / "config.yaml").write_text("version: 1.5\n")
    with pytest.raises(LLMBackendCompatibilityError, match=r"has version 1\.5"):
        load(makers.folder)
    (makers.folder / "config.yaml").unlink()
    with pytest.raises(InvalidInputError, match=r"no config\.yaml"):
        load(makers.folder)
    assert not makers.built


def test_a_name_is_downloaded(makers, monkeypatch):
    hub = SimpleNamespace(
        snapshot_download=lambda name, revision: {"IndexTeam/IndexTTS-2": makers.folder}[name]
    )
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    load(None)
    assert makers.built[0]["model_dir"] == str(makers.folder)
    with pytest.raises(OSError, match="Could not get IndexTeam/other"):
        load("IndexTeam/other")


def test_the_makers_import_cannot_silence_our_warnings(makers, monkeypatch):
    def importing(name):
        warnings.filterwarnings("ignore", category=UserWarning)
        return sys.modules[name]

    monkeypatch.setattr(loading, "import_module", importing)
    before = list(warnings.filters)
    load(makers.folder)
    assert warnings.filters == before


def test_nothing_heavy_is_imported_before_the_first_use():
    program = (
        "import sys, voicehub; voicehub.list_llm_backend_support(); "
        "assert 'numpy' not in sys.modules; "
        "voicehub.AutoModelForTextToSpeech.from_pretrained(model_type='indextts').support; "
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
