"""Running an ONNX graph on the CPU."""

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

    def __init__(self, model: "ModelProto", outputs: Sequence[str]) -> None:
        del model.graph.output[:]
        for name in outputs:
            model.graph.output.add(name=name)
        threads = os.environ.get("OMP_NUM_THREADS", "")
        self._open(model.SerializeToString(), int(threads) if threads.isdecimal() else 0)

    def _open(self, graph: Any, threads: int, settings: Any = None, provider: Any = None) -> None:
        import onnxruntime

        settings = settings or onnxruntime.SessionOptions()
        # Its errors are not logged, since they are raised too, and a cancelled run is none.
        settings.intra_op_num_threads, settings.log_severity_level = threads, 4
        # Or its idle threads would take the cores from the session that runs next.
        settings.add_session_config_entry("session.force_spinning_stop", "1")
        providers, self._run_options = [provider or "CPUExecutionProvider"], onnxruntime.RunOptions
        self._session = onnxruntime.InferenceSession(graph, settings, providers, enable_fallback=0)
        self._session._model_bytes = None  # it keeps this copy only to change its providers

    def run(self, inputs: Mapping[str, Any], end: End) -> list[Any]:
        """The tensors, as arrays. When `end` is reached, the work stops and this raises."""
        options = self._run_options()
        options.log_severity_level = 4
        end.then(lambda: setattr(options, "terminate", True))
        return list(self._session.run(None, inputs, options))
