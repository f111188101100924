"""WebSocket sessions with an engine, under the same rules as HTTP."""

import json
import logging
from collections.abc import AsyncGenerator

from voicehub._contract.messages import Conversation
from voicehub._dispatch.connections import tls_context
from voicehub._dispatch.http import HttpClient, status_error
from voicehub.errors import InvalidInputError, LLMBackendRequestError, OptionalDependencyError

try:
    from websockets import exceptions
    from websockets.asyncio.client import connect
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
    http: HttpClient, conversation: Conversation
) -> AsyncGenerator[str | bytes, None]:
    """Send the conversation's messages, and give the engine's until the caller stops."""
    if http.config.http_transport:
        raise InvalidInputError("A WebSocket cannot go through http_transport.")
    scheme, address = http.base.split(":", 1)
    secure, socket, room = scheme.lower() == "https", None, http.config.max_response_bytes
    try:
        socket = await _Connect(
            f"{'wss' if secure else 'ws'}:{address}{conversation.path}",
            additional_headers=http.headers,
            user_agent_header=None,
            ssl=tls_context(True) if secure else None,
            proxy=http.connections.proxy_url if http.connections.proxy else None,
            compression=None,
            max_size=room,
            ping_interval=None,
            logger=_SILENT,
        )
        try:
            for sent in conversation.messages:
                await socket.send(json.dumps(sent))
        except exceptions.ConnectionClosed:
            pass  # its reason is waiting to be read
        while (room := room - len(message := await socket.recv())) >= 0:
            yield message
        raise LLMBackendRequestError("The reply exceeds max_response_bytes.")
    except exceptions.InvalidStatus as error:
        reply = error.response
        wait = next(iter(reply.headers.get_all("retry-after")), None)
        raise status_error(reply.status_code, wait, bytes(reply.body or b"")) from None
    except exceptions.InvalidProxy as error:  # its own message repeats the password
        raise LLMBackendRequestError(f"{http.connections.proxy_setting}: {error.msg}.") from None
    except (exceptions.WebSocketException, OSError, ImportError) as error:
        raise http.connection_error(error, answered=socket is not None) from None
    finally:
        if socket:
            socket.transport.abort()  # a closing handshake would wait behind unread audio
