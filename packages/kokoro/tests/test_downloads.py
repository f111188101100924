"""Downloads, from a stand-in for the hub."""

import threading
from concurrent.futures import ThreadPoolExecutor

from kokoro_folder import kokoro_folder

from voicehub import AutoModelForTextToSpeech


def test_a_download_blocks_only_its_own_callers_and_is_made_once(monkeypatch, tmp_path):
    folder, begun, done, asked = kokoro_folder(), threading.Event(), threading.Event(), []
    graph = folder / "onnx/model_quantized.onnx"

    def cached(_, name, revision):
        if name == "onnx/model.onnx":
            return str(graph) if done.is_set() else None
        return str(folder / name)

    def download(_, name, revision):
        asked.append(name)
        begun.set()
        assert done.wait(120)
        return str(graph)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", cached)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("voicehub_kokoro.adapter.Graph", lambda file, *_: file)
    model = AutoModelForTextToSpeech.from_pretrained(model_type="kokoro")
    with ThreadPoolExecutor(3) as pool:
        try:
            waiting = [pool.submit(model.plan("Hi.", quantized=False).confirm) for _ in range(2)]
            assert begun.wait(60)
            pool.submit(model.plan("Hi.", quantized=True).confirm).result(60)
            assert not any(call.done() for call in waiting)
        finally:
            done.set()
        for call in waiting:
            call.result(60)
    assert asked == ["onnx/model.onnx"]
