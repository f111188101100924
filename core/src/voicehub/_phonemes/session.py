"""Running an ONNX graph on the CPU."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from voicehub._contract.messages import End

if TYPE_CHECKING:
    from onnx import ModelProto


class OnnxSession:
    """Runs `model` for these of its tensors, which may be inner ones. It needs onnxruntime.

    It uses every core, or as many threads as `OMP_NUM_THREADS` says.
    """

    def __init__(self, model: ModelProto, outputs: Sequence[str]) -> None:
        import onnxruntime  # type: ignore[import-untyped]

        del model.graph.output[:]
        for name in outputs:
            model.graph.output.add(name=name)
        settings, threads = onnxruntime.SessionOptions(), os.environ.get("OMP_NUM_THREADS", "")
        settings.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
        settings.log_severity_level = 4  # its errors are raised too, and a cancelled run is none
        # Or its idle threads would take the cores from the session that runs next.
        settings.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), settings, ["CPUExecutionProvider"]
        )
        self._session._model_bytes = None  # it keeps this copy only to change its providers
        self._run_options = onnxruntime.RunOptions

    def run(self, inputs: Mapping[str, Any], end: End) -> list[Any]:
        """The tensors, as arrays. When `end` is reached, the work stops and this raises."""
        options = self._run_options()
        options.log_severity_level = 4
        end.then(lambda: setattr(options, "terminate", True))
        return list(self._session.run(None, inputs, options))
