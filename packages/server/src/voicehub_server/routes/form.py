"""A multipart form, with each part as the bytes that were sent.

Starlette's parser reads text that is not UTF-8 as Latin-1, and drops a last part that is cut short.
Either would store a voice with a wrong transcript, or with none.
"""

from collections.abc import Collection

from voicehub.plugin import suggest
from voicehub_server.errors import GatewayError, quoted


def read_form(content_type: str, body: bytes, names: Collection[str]) -> dict[str, bytes]:
    """The parts by name. One that is not among `names`, or that comes twice, is a 400."""
    from python_multipart.multipart import Field, File, create_form_parser

    parts: dict[str, bytes] = {}
    ends: list[bool] = []

    def add(part: Field | File) -> None:
        name = (part.field_name or b"").decode(errors="replace")
        if name not in names:
            problem = f"There is no field {quoted(name)}.{suggest(name[:80], names)}"
            raise GatewayError(400, problem, name[:80])
        if name in parts:
            raise GatewayError(400, f"{name} is given twice.", name)
        if isinstance(part, File):
            part.file_object.seek(0)
        parts[name] = part.file_object.read() if isinstance(part, File) else part.value or b""

    if not content_type.lower().startswith("multipart/form-data"):
        raise GatewayError(400, "The body must be multipart/form-data, with a recording.")
    try:
        in_memory = {"MAX_MEMORY_FILE_SIZE": len(body)}
        parser = create_form_parser({"Content-Type": content_type.encode()}, add, add, in_memory)
        parser.on_end = lambda: ends.append(True)
        parser.write(body)
    except ValueError:
        raise GatewayError(400, "The body is not valid multipart/form-data.") from None
    if not ends:
        raise GatewayError(400, "The form is cut short: it has no closing boundary.")
    return parts
