"""HTTP to one engine. Redirects are never followed, and bodies are bounded."""

import os
import ssl
import time
from collections.abc import AsyncGenerator, AsyncIterator, Generator
from contextlib import aclosing, asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any, TypeVar, cast

import httpx

from voicehub._config.backend import LLMBackendConfig, secrets_of
from voicehub._contract.messages import Query
from voicehub._dispatch.connections import CONNECT_SECONDS, Connections
from voicehub._dispatch.retry import MAX_RETRIES, back_off, deadline
from voicehub._dispatch.supervisor import supervising
from voicehub._security.redaction import reason_in, scrub
from voicehub._security.strict_json import loads
from voicehub.errors import CutReplyError, InvalidInputError, LLMBackendRequestError

T = TypeVar("T")

_TRANSIENT = (429, 502, 503, 504)
_MAX_ERROR_BYTES = 65536
_parsed_url = lru_cache(maxsize=64)(httpx.URL)


def status_error(status: int, retry_after: str | None, body: bytes) -> LLMBackendRequestError:
    if 300 <= status < 400:
        reason = "a redirect, which is never followed. Use the final address as the endpoint."
    else:
        reason = reason_in(body).strip() or "no reason given."
        if status in (401, 403):
            reason = f"{reason.rstrip('.')}. Check the API key."
        elif status == 404 and reason == "Not Found":
            reason = "it has no such route. Is this the right endpoint and backend?"
    wait = _wait(retry_after) if status in _TRANSIENT else None
    message = f"The engine answered {status}: {reason}"
    return LLMBackendRequestError(message, status_code=status, retry_after=wait)


def _wait(retry_after: str | None) -> float:
    with suppress(ValueError, TypeError):
        return max(0.0, float(retry_after or 0))
    with suppress(ValueError, TypeError, OverflowError):
        return max(0.0, parsedate_to_datetime(retry_after or "").timestamp() - time.time())
    return 0.0


class HttpClient:
    """Makes the requests that adapters describe, with one backend's address and credentials."""

    def __init__(self, config: LLMBackendConfig) -> None:
        self.config = config
        self.base = (config.endpoint or "").removesuffix("/v1")
        try:
            self.connections = Connections(httpx.URL(self.base), config.http_transport)
        except httpx.InvalidURL as error:
            raise InvalidInputError(f"The endpoint is not a valid URL: {error}") from None
        self._headers = {"user-agent": "voicehub", "accept": "*/*", "accept-encoding": "identity"}
        self._headers |= {name.lower(): value for name, value in config.headers.items()}
        self._headers.pop("content-type", None)  # each request has its own
        if config.api_key:
            self._headers["authorization"] = f"Bearer {config.api_key}"

    @property
    def headers(self) -> dict[str, str]:
        request_id = supervising.get().request_id
        return {"x-request-id": request_id} | self._headers if request_id else self._headers

    @asynccontextmanager
    async def call(
        self, query: Query
    ) -> AsyncIterator[tuple[dict[str, str], AsyncIterator[bytes]]]:
        """A successful reply's headers and body. Leaving early hangs up, which stops the engine."""
        request = httpx.Request(
            query.method,
            _parsed_url(f"{self.base}/{query.path.removeprefix('/')}"),
            headers=self.headers,
            json=query.json,
            data=query.form,
            files=query.files,
        )
        reply = None
        try:
            async with (
                self.connections.client() as client,
                aclosing(reply := await client.send(request, stream=True)),
                aclosing(self._body(reply)) as body,
            ):
                if reply.status_code == 407:
                    raise httpx.ProxyError("the proxy refused its credentials (407)")
                if not reply.is_success:
                    reason = bytearray()
                    with suppress(LLMBackendRequestError, httpx.RequestError):
                        while len(reason) < _MAX_ERROR_BYTES and (data := await anext(body, b"")):
                            reason += data[:_MAX_ERROR_BYTES]
                    wait = reply.headers.get("retry-after")
                    raise status_error(reply.status_code, wait, bytes(reason))
                yield dict(reply.headers.items()), body
        except httpx.DecodingError:
            raise LLMBackendRequestError("The reply's gzip or deflate coding is damaged.") from None
        except (httpx.RequestError, ssl.SSLError) as error:
            answered = reply is not None and reply.is_success
            raise self.connection_error(error, answered=answered) from None

    async def _body(self, reply: httpx.Response) -> AsyncGenerator[bytes, None]:
        limit, size = self.config.max_response_bytes, 0
        too_large = f"The reply exceeds max_response_bytes ({limit})."
        if int(reply.headers.get("content-length", 0)) > limit:
            raise LLMBackendRequestError(too_large)
        # Any other coding, or two at once, could expand a single read beyond all memory.
        coding = reply.headers.get("content-encoding", "identity").lower()
        if coding not in ("identity", "gzip", "deflate"):
            raise LLMBackendRequestError(f"The reply is compressed with {coding}, unasked.")
        async for data in reply.aiter_bytes():
            if (size := size + len(data)) > limit:
                raise LLMBackendRequestError(too_large)
            yield data

    def connection_error(self, error: BaseException, *, answered: bool) -> LLMBackendRequestError:
        """The error to show for one of httpx or websockets, with the system's own reason."""
        reason, retry_after = str(error) or type(error).__name__, cast(float | None, 0)
        cause: BaseException | None = error
        while cause:
            if isinstance(cause, ssl.SSLCertVerificationError):
                retry_after = None
            elif isinstance(cause, ConnectionError) and cause.errno:
                reason = os.strerror(cause.errno)
            group = cause.exceptions if isinstance(cause, BaseExceptionGroup) else [None]
            cause = group[0] or cause.__cause__ or cause.__context__
        if isinstance(error, httpx.ConnectTimeout):
            reason = f"no answer within {CONNECT_SECONDS} s"
        if answered:
            return CutReplyError(f"The reply was cut: {reason.rstrip('.')}.", retry_after=0)
        hint = "Is the engine running there?"
        if self.connections.proxy:
            hint = f"It goes through the proxy that {self.connections.proxy_setting} names."
        message = f"The connection to {self.base} failed: {reason.rstrip('.')}. {hint}"
        return LLMBackendRequestError(message, retry_after=retry_after)

    async def ask(self, query: Query, *, repeatable: bool = False) -> Any:
        """The JSON answer. After a passing failure, a GET or a `repeatable` query is made again."""
        retries, most = 0, MAX_RETRIES if repeatable or query.method == "GET" else 0
        async with deadline(self.config.timeout) as timeout:
            while True:
                try:
                    async with self.call(query) as (_, body):
                        return _json(b"".join([data async for data in body]), query)
                except LLMBackendRequestError as error:
                    if not await back_off(error, retries, most, timeout):
                        raise scrub(error, secrets_of(self.config)) from None
                retries += 1

    async def follow(self, flow: Generator[Query, Any, T]) -> T:
        """Make each query that `flow` yields. A failure is raised inside it."""
        try:
            query = next(flow)
            while True:
                try:
                    answer = await self.ask(query)
                except LLMBackendRequestError as error:
                    query = flow.throw(error)
                else:
                    query = flow.send(answer)
        except StopIteration as end:
            return cast(T, end.value)


def _json(body: bytes, query: Query) -> Any:
    try:
        return loads(body or "null")
    except (ValueError, RecursionError):
        message = f"The answer to {query.path} is not JSON, or is ambiguous."
        raise LLMBackendRequestError(message, status_code=200) from None
