"""The two WebSockets: `stream-input` has one speech, and `multi-stream-input` has contexts."""

import asyncio
from functools import partial
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from voicehub_elevenlabs.context import Context
from voicehub_elevenlabs.fields import KEY_HEADER, parsed, speech_of
from voicehub_server import Gateway, GatewayError, WebSocket, race

_MOST_CONTEXTS = 16
_KEY_FIELDS = (KEY_HEADER, "xi_api_key", "authorization")
_REASON_BYTES = 123
# WebSocket close codes: try again later, and service restart.
_CLOSE_CODES = {429: 1013, 503: 1012}


class _Query(BaseModel):
    """The other fields are the speech's."""

    model_config = ConfigDict(extra="allow")

    #: Whether each message is a whole sentence, to be spoken at once.
    auto_mode: bool = False
    sync_alignment: bool = False


class _Message(BaseModel):
    """The other fields are the speech's, in the message that opens a context."""

    model_config = ConfigDict(extra="allow", strict=True)

    text: str | None = None
    context_id: str | None = Field(
        None, max_length=200, validation_alias=AliasChoices("context_id", "contextId")
    )
    flush: bool | None = None
    close_context: bool | None = None
    close_socket: bool | None = None


def add_routes(gateway: Gateway) -> None:
    """Add both. They check the key themselves, since it may come in the first message."""
    for name, many in (("stream-input", False), ("multi-stream-input", True)):
        path = f"/v1/text-to-speech/{{voice_id}}/{name}"
        gateway.add_websocket(path, partial(_converse, gateway, many), public=True)


async def _converse(gateway: Gateway, many: bool, socket: WebSocket) -> None:
    """Any failure closes the socket, with its reason: that is all that Pipecat takes notice of."""
    session = _Session(gateway, socket, many)
    try:
        await session.run()
    except GatewayError as error:
        message = str(error)
        if error.status == 408 and session.is_idle:  # LiveKit would log an error between two turns
            await socket.close(reason=message)
            return
        code = _CLOSE_CODES.get(error.status, 1008 if error.status < 500 else 1011)
        # LiveKit shows `error`, and the SDK looks for `message`.
        fields = {"message": message, "error": message, "code": code, "status": error.status}
        await socket.send_json({**fields, "contextId": session.at_fault})
        await socket.close(code, message.encode()[:_REASON_BYTES].decode(errors="ignore"))


class _Session:
    def __init__(self, gateway: Gateway, socket: WebSocket, many: bool) -> None:
        self._gateway, self._socket, self._many = gateway, socket, many
        #: The unfinished contexts, oldest first.
        self._contexts: dict[asyncio.Task[None], Context] = {}
        #: Each context's task once it is done, and None when the client asks to close.
        self._ended: asyncio.Queue[asyncio.Task[None] | None] = asyncio.Queue()
        self._closing = False
        #: The name of the context that failed, if one did.
        self.at_fault: str | None = None

    @property
    def is_idle(self) -> bool:
        """Whether no speech is unfinished, and none has failed."""
        return not self._contexts

    async def run(self) -> None:
        """Return once the client has asked to close, and all is spoken."""
        try:
            await race(self._listen(), self._watch())
        finally:
            for task in self._contexts:
                task.cancel()
            await asyncio.gather(*self._contexts, return_exceptions=True)

    async def _watch(self) -> None:
        while self._contexts or not self._closing:
            if task := await self._ended.get():
                if error := task.exception():
                    self.at_fault = self._contexts[task].name
                    raise error
                del self._contexts[task]

    async def _listen(self) -> None:
        fields = dict[str, Any](self._socket.query_params)
        first = await self._admit(fields)
        query = parsed(_Query, _without_keys(fields))
        while True:
            fields, first = first or await self._socket.receive_json(), None
            message = parsed(_Message, _without_keys(fields))
            name = message.context_id if self._many else None
            try:
                if not self._closing:
                    self._accept(name, message, query)
                elif _has_words(message):
                    raise GatewayError(400, "Text came after the end of the input.", "text")
            except GatewayError:
                self.at_fault = name
                raise

    async def _admit(self, query: dict[str, Any]) -> dict[str, Any] | None:
        """Check the key. A browser cannot set a header, so that may take the first message."""
        check = partial(self._gateway.check_access, self._socket, key_header=KEY_HEADER)
        try:
            check(key=_key_in(query))
        except GatewayError as refusal:
            offered = _key_in(query) or _key_in(dict(self._socket.headers))
            if offered or refusal.status != 401:
                raise
            first = await self._socket.receive_json()
            check(key=_key_in(first))
            return first
        return None

    def _accept(self, name: str | None, message: _Message, query: _Query) -> None:
        task = next((t for t in reversed(self._contexts) if self._contexts[t].name == name), None)
        latest = self._contexts[task] if task else None
        context = latest if latest and latest.open else None
        if message.text and not context:
            context = latest = self._open(name, message, query, task)
        if context:
            context.add(message.text or "")
            # A message that brings words as it closes the context is no interruption.
            closes_with_words = message.close_context and _has_words(message)
            context.flushed |= bool(message.flush or closes_with_words)
            if message.flush or query.auto_mode:
                context.flush()
        if message.close_socket or (message.text == "" and not self._many):
            for each in self._contexts.values():
                if each.open:
                    each.end()
            self._closing = True
            self._ended.put_nowait(None)
        elif message.close_context and context and context.flushed:
            context.end()
        elif message.close_context and latest:
            # An interruption. If the text was complete, Pipecat closes its context a second time.
            latest.cancel()

    def _open(
        self, name: str | None, first: _Message, query: _Query, earlier: asyncio.Task[None] | None
    ) -> Context:
        if len(self._contexts) >= _MOST_CONTEXTS:
            raise GatewayError(429, f"{_MOST_CONTEXTS} contexts are unfinished already.")
        fields = {**(query.model_extra or {}), **(first.model_extra or {})}
        speech = speech_of(self._gateway, self._socket.path_params["voice_id"], fields, timed=True)
        self._socket.caller.check(speech)
        limit = self._gateway.settings.max_text_chars
        context = Context(name, self._socket, speech, limit, from_start=query.sync_alignment)
        self._contexts[task := asyncio.create_task(context.run(earlier))] = context
        task.add_done_callback(self._ended.put_nowait)
        return context


def _has_words(message: _Message) -> bool:
    return bool(message.text and message.text.strip())


def _key_in(fields: dict[str, Any]) -> str | None:
    keys = (fields.get(name) for name in _KEY_FIELDS)
    return next((key.removeprefix("Bearer ") for key in keys if isinstance(key, str)), None)


def _without_keys(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in _KEY_FIELDS}
