import sys
from types import SimpleNamespace

import pytest
from fake_service import Deployment, FakeService

from voicehub_testing import Server


@pytest.fixture
def service(tmp_path):
    with Server(FakeService(deployment := Deployment(tmp_path))) as server:
        deployment.url = server.endpoint
        yield deployment


@pytest.fixture
def makers(tmp_path, monkeypatch):
    from fake_makers import IndexTTS2, Script

    (tmp_path / "config.yaml").write_text("version: 2.0\n")
    monkeypatch.setattr(IndexTTS2, "script", Script(tmp_path))
    monkeypatch.setitem(sys.modules, "indextts.infer_v2", SimpleNamespace(IndexTTS2=IndexTTS2))
    return IndexTTS2.script
