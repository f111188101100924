"""A WebSocket, with the gateway's limits on its writes and on its silence."""

import asyncio
import time
from typing import Any

from starlette import websockets
from starlette.types import Message, Receive, Scope, Send

from voicehub_server.errors import GatewayError, hung_up
from voicehub_server.journal import Entry
from voicehub_server.service import Service
from voicehub_server.speaking.caller import Caller
from voicehub_server.speech import Listener, Speech
from voicehub_server.web.request import json_object


class SocketCaller(Caller):
    """A WebSocket's client, who may be silent while it is spoken to."""

    def __init__(self, service: Service, opening: Entry) -> None:
        super().__init__(service, "WS", opening)
        self._speeches = 0
        #: When a message last passed either way, or a speech ended.
        self.active_at = time.monotonic()

    async def speak(self, speech: Speech, listener: Listener) -> None:
        """As `Caller.speak`."""
        self._speeches += 1
        try:
            await super().speak(speech, listener)
        finally:
            self._speeches -= 1
            self.active_at = time.monotonic()

    def seconds_left(self) -> float:
        """How much longer it may be idle. If that time is up, this raises a 408."""
        limit = self._service.settings.idle_seconds
        idle = 0 if self._speeches else time.monotonic() - max(self.active_at, self._plays_until)
        if idle >= limit:
            raise GatewayError(408, f"The socket was idle for {limit:g} s. Connect again.")
        return limit - idle


class WebSocket(websockets.WebSocket):
    """Starlette's WebSocket, already accepted.

    A write that stalls raises a 408 `GatewayError`. So does a read, once nothing has been sent,
    received or spoken for `idle_seconds`.

    Attributes:
        caller: Speaks for this connection.
    """

    def __init__(self, scope: Scope, receive: Receive, send: Send, caller: SocketCaller) -> None:
        super().__init__(scope, receive, send)
        self.caller: Caller = caller
        self._activity = caller

    async def receive(self) -> Message:
        """The next ASGI message."""
        await asyncio.sleep(0)  # or a burst of messages would keep every other caller waiting
        self._activity.active_at = time.monotonic()
        while True:
            try:
                async with asyncio.timeout(self._activity.seconds_left()):
                    return await super().receive()
            except TimeoutError:
                continue  # it may have been spoken to meanwhile

    async def receive_json(self, mode: str = "text") -> dict[str, Any]:
        """The next message's JSON object, from a text or a binary frame. Anything else is a 400."""
        message = await self.receive()
        if message["type"] == "websocket.disconnect":
            raise websockets.WebSocketDisconnect(message.get("code", 1005))
        return json_object(message.get("text") or message.get("bytes") or "")

    async def send(self, message: Message) -> None:
        """Send an ASGI message, within the time limit of `Caller.write`."""
        if self.caller.gone or self.client_state is websockets.WebSocketState.DISCONNECTED:
            raise hung_up()
        await self.caller.write(super().send(message))
        self._activity.active_at = time.monotonic()
