"""Triton's gRPC protocol, with tritonclient's messages on a channel that can be cancelled."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc
import numpy as np
from tritonclient.grpc import service_pb2, service_pb2_grpc
from tritonclient.utils import np_to_triton_dtype, serialize_byte_tensor

from voicehub import CutReplyError, LLMBackendConfig, LLMBackendRequestError, LLMBackendTimeoutError
from voicehub.plugin import End, Samples

_PARAMETERS = {bool: "bool_param", int: "int64_param", float: "double_param", str: "string_param"}


class Client:
    def __init__(self, config: LLMBackendConfig, model: str) -> None:
        self._config, self._model = config, model
        key = {"authorization": f"Bearer {config.api_key}"} if config.api_key else {}
        headers = [(name.lower(), value) for name, value in {**config.headers, **key}.items()]
        self._call = {"metadata": headers, "timeout": config.timeout}
        self._lock = threading.Lock()
        self._channel: Any = None
        self._calls, self._closing = 0, False

    @contextmanager
    def _stub(self) -> Iterator[Any]:
        with self._lock:
            self._channel = self._channel or self._open()
            self._calls += 1
        try:
            yield service_pb2_grpc.GRPCInferenceServiceStub(self._channel)
        except grpc.RpcError as error:
            raise self._explain(error) from None
        finally:
            with self._lock:
                self._calls -= 1
                self._close_if_idle()

    def _open(self) -> Any:
        url = urlsplit(self._config.endpoint or "")
        port = "" if url.port else ":443" if url.scheme == "https" else ":80"
        settings = {
            "grpc.max_receive_message_length": min(self._config.max_response_bytes, 2**31 - 1),
            # gRPC would wait up to two minutes before it tries a server that has come back.
            "grpc.initial_reconnect_backoff_ms": 100,
            "grpc.max_reconnect_backoff_ms": 1000,
            "grpc.use_local_subchannel_pool": 1,
            "grpc.enable_http_proxy": int(url.hostname not in ("localhost", "127.0.0.1", "::1")),
        }
        address = f"dns:///{url.netloc}{port}"
        if url.scheme == "http":
            return grpc.insecure_channel(address, list(settings.items()))
        authorities = os.environ.get("SSL_CERT_FILE")
        trusted = Path(authorities).read_bytes() if authorities else None
        return grpc.secure_channel(
            address, grpc.ssl_channel_credentials(trusted), list(settings.items())
        )

    def close(self) -> None:
        """Close the channel, once the calls on it have ended."""
        with self._lock:
            self._closing = bool(self._channel)
            self._close_if_idle()

    def _close_if_idle(self) -> None:
        if self._closing and not self._calls:
            self._channel.close()
            self._channel, self._closing = None, False

    def stream(
        self, inputs: Mapping[str, Any], output: str, parameters: Mapping[str, Any], end: End
    ) -> Iterator[Samples]:
        """The output of each response, up to the one that is flagged as the last."""
        request, size = self._request(inputs, output, parameters), 0
        with self._stub() as stub:
            replies = stub.ModelStreamInfer(iter([request]), **self._call)
            end.then(replies.cancel)
            for reply in replies:
                if reply.error_message:
                    raise LLMBackendRequestError(f"Triton failed: {reply.error_message}")
                response = reply.infer_response
                for tensor, raw in zip(response.outputs, response.raw_output_contents, strict=True):
                    if (size := size + len(raw)) > self._config.max_response_bytes:
                        raise LLMBackendRequestError("The reply is over max_response_bytes.")
                    yield _samples(tensor.datatype, raw)
                if response.parameters["triton_final_response"].bool_param:
                    return
        raise CutReplyError("The stream was cut: it has no final response.", retry_after=0)

    def _request(
        self, inputs: Mapping[str, Any], output: str, parameters: Mapping[str, Any]
    ) -> Any:
        request = service_pb2.ModelInferRequest(model_name=self._model)
        for name, array in inputs.items():
            request.inputs.add(
                name=name, datatype=np_to_triton_dtype(array.dtype), shape=array.shape
            )
            text = array.dtype == object
            raw = serialize_byte_tensor(array).item() if text else array.tobytes()
            request.raw_input_contents.append(raw)
        request.outputs.add(name=output)
        # Without this, a decoupled model's end is never signalled.
        for name, value in {**parameters, "triton_enable_empty_final_response": True}.items():
            setattr(request.parameters[name], _PARAMETERS[type(value)], value)
        return request

    def describe(self) -> tuple[str, tuple[str, ...], set[str] | None]:
        """The server, its ready models, and our model's tensors if it is among them."""
        with self._stub() as stub:
            server = stub.ServerMetadata(service_pb2.ServerMetadataRequest(), **self._call)
            index = stub.RepositoryIndex(
                service_pb2.RepositoryIndexRequest(ready=True), **self._call
            )
            ready, tensors = tuple(model.name for model in index.models), None
            if self._model in ready:
                question = service_pb2.ModelMetadataRequest(name=self._model)
                model = stub.ModelMetadata(question, **self._call)
                tensors = {tensor.name for tensor in (*model.inputs, *model.outputs)}
        return f"{server.name} {server.version}", ready, tensors

    def _explain(self, error: Any) -> LLMBackendRequestError:
        code, reason = error.code(), error.details()
        if code is grpc.StatusCode.DEADLINE_EXCEEDED:
            return LLMBackendTimeoutError(
                f"The request timed out after {self._config.timeout:g} s. "
                "If the engine is only slow, raise timeout."
            )
        if code is grpc.StatusCode.UNAVAILABLE:
            return LLMBackendRequestError(
                f"Cannot reach Triton's gRPC port at {self._config.endpoint}: {reason}",
                retry_after=0,
            )
        return LLMBackendRequestError(f"Triton answered {code.name}: {reason}")


def _samples(datatype: str, raw: bytes) -> Samples:
    if datatype != "FP32" or not np.isfinite(samples := np.frombuffer(raw, "<f4")).all():
        raise LLMBackendRequestError("The reply is not audio: it must hold finite FP32 samples.")
    return samples.copy()
