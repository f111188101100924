"""The package's tests of the client, on the service's own routes and runtime, less the model."""

import threading

import pytest
from fake_service import Deployment
from omnirt.models.indextts.runtime import IndexTTSStreamingRuntime
from omnirt.server.text2audio_app import create_text2audio_app
from test_service import *  # noqa: F403

from .serving import serving


class Runtime(IndexTTSStreamingRuntime):
    def __init__(self, deployment):
        super().__init__(
            model_dir=deployment.root,
            cfg_path=deployment.root / "config.yaml",
            prompt_audio=deployment.default_clip,
            voices_dir=deployment.voices,
        )
        self._deployment = deployment

    def _start_worker(self, text, config, chunks, clip):
        def work():
            try:
                for chunk in self._deployment.speak(text, clip, config):
                    chunks.put(chunk)
            except OSError as error:
                chunks.put(error)
            chunks.put(None)

        threading.Thread(target=work).start()


@pytest.fixture
def service(tmp_path):
    deployment, routes = Deployment(tmp_path), create_text2audio_app()
    runtime = Runtime(deployment)

    async def app(scope, receive, send):
        routes.state.indextts_runtime = runtime if deployment.enabled else None
        await routes(scope, receive, send)

    with serving(app) as deployment.url:
        yield deployment
