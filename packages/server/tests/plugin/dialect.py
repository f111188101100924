"""A vendor's plugin: an HTTP and WebSocket dialect with its own key header, and a TCP protocol.

The TCP side listens only when DIALECT_PORT is set.
"""

import asyncio
import base64
import json
import sys
from contextlib import asynccontextmanager

from pydantic import BaseModel, Field

from voicehub.plugin import hookimpl

KEY = "x-dialect-key"


@hookimpl
def voicehub_routes(gateway):
    from starlette.responses import Response

    from voicehub_server import Speech, SpeechResponse

    class Lines(SpeechResponse):
        media_type = "application/jsonl"

        def render_part(self, part):
            line = {"audio": base64.b64encode(part.data).decode(), "last": part.last}
            return f"{json.dumps(line)}\n".encode()

        def render_error(self, error):
            return f"{json.dumps({'detail': str(error)})}\n".encode()

    async def say(request):
        """Speak in a voice."""
        fields = await request.json()
        speech = Speech(
            fields.get("text"),
            model=fields.get("model_id"),
            voice=request.path_params["voice"],
            options={"instruct": request.headers.get("x-style"), "seed": fields.get("dice")},
            format="pcm",
            sample_rate=int(request.query_params.get("rate", 24000)),
            field_names={"seed": "dice"},
        )
        return Lines(speech) if "lines" in request.query_params else speech

    async def store(request):
        return Response(str(len(await request.body())), 201)

    async def converse(socket):
        fields = await socket.receive_json()
        if "key" in socket.query_params:
            gateway.check_access(socket, key=fields.get("key"))

        async def text():
            while piece := (await socket.receive_json())["text"]:
                yield piece

        speech = Speech(text(), fields.get("model_id"), socket.path_params["voice"], format="pcm")
        await socket.caller.speak(speech, lambda part: socket.send_bytes(part.data))

    gateway.add_endpoint(
        "POST",
        "/say/{voice}",
        say,
        key_header=KEY,
        query={"rate": {"type": "integer"}},
        body={"title": "Saying", "type": "object"},
        replies={"audio/pcm": {}},
    )
    gateway.add_endpoint("PUT", "/say/{voice}", store)
    gateway.add_websocket("/say/{voice}/socket", converse, key_header=KEY)
    gateway.add_websocket("/say/{voice}/open", converse, public=True)


class Settings(BaseModel):
    dialect_port: int | None = Field(None, frozen=True)


@hookimpl
def voicehub_settings():
    return Settings


@hookimpl
def voicehub_serve_flags(flags):
    flags.add_argument("--dialect-port", type=int)


@hookimpl
@asynccontextmanager
async def voicehub_lifespan(gateway):
    from voicehub_server import GatewayError, Speech

    async def converse(reader, writer):
        async def listener(part):
            if writer.is_closing():
                raise ConnectionResetError
            writer.write(part.data)
            await writer.drain()

        try:
            fields = json.loads(await reader.readline())
            caller = gateway.caller("dialect", key=fields.pop("key"))
            await caller.speak(Speech(**fields, format="pcm"), listener)
        except GatewayError as error:
            if error.status != 499:
                writer.write(f"ERROR {error.status} {error}".encode())
        finally:
            writer.close()

    if (port := gateway.settings.dialect_port) is None:
        yield
        return
    server = await asyncio.start_server(converse, "127.0.0.1", port)
    print("dialect on", server.sockets[0].getsockname()[1], file=sys.stderr, flush=True)
    yield
    server.close()
    print("dialect stopped", file=sys.stderr, flush=True)
