"""WebSocket sessions with an engine, under the same rules as HTTP."""

import json
import logging
from collections.abc import AsyncGenerator

from voicehub._adapter import Audio, Conversation, Report
from voicehub._config.backend import LLMBackendConfig
from voicehub._dispatch.http import Engine, connection_error, status_error, tls_context
from voicehub.errors import LLMBackendRequestError, OptionalDependencyError

try:
    from websockets.asyncio.client import connect
    from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
except ImportError:
    raise OptionalDependencyError(
        "WebSocket streaming needs the websockets package: pip install websockets"
    ) from None


# At DEBUG, websockets would log the handshake's headers, and so the key.
_SILENT = logging.Logger("voicehub.websocket", logging.CRITICAL + 1)


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc


async def converse(
    engine: Engine, config: LLMBackendConfig, conversation: Conversation
) -> AsyncGenerator[Audio | Report, None]:
    endpoint = (config.endpoint or "").removesuffix("/v1")
    secure = endpoint.lower().startswith("https")
    socket, room = None, config.max_response_bytes
    try:
        socket = await _Connect(
            f"ws{endpoint[4:].lower()[:1]}{endpoint[5:]}{conversation.path}",
            additional_headers=engine.headers,
            user_agent_header=None,
            ssl=tls_context() if secure else None,
            proxy=engine.proxy,
            compression=None,
            max_size=room,
            ping_interval=None,
            logger=_SILENT,
        )
        try:
            for message in conversation.messages:
                await socket.send(json.dumps(message))
        except ConnectionClosed:
            pass  # its reason is waiting to be read
        while (events := conversation.receive(data := await socket.recv())) is not None:
            if (room := room - len(data)) < 0:
                raise LLMBackendRequestError("The reply exceeds max_response_bytes.")
            for event in events:
                yield event
    except InvalidStatus as error:
        reply = error.response
        wait = next(iter(reply.headers.get_all("retry-after")), None)
        raise status_error(reply.status_code, wait, bytes(reply.body or b"")) from None
    except (WebSocketException, OSError) as error:
        raise connection_error(error, endpoint, answered=socket is not None) from None
    finally:
        if socket:
            socket.transport.abort()  # a closing handshake would wait behind unread audio
