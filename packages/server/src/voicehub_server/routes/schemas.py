"""Builders for the JSON Schemas with which routes declare their replies."""

from voicehub_server.web.route import Schema

STRING = {"type": "string"}


def object_of(**properties: Schema) -> Schema:
    """An object that has all of these properties."""
    return {"type": "object", "properties": properties, "required": list(properties)}


def array_of(items: Schema) -> Schema:
    """An array of such items."""
    return {"type": "array", "items": items}


def as_json(schema: Schema) -> dict[str, Schema]:
    """The `replies` of a route that answers with JSON."""
    return {"application/json": schema}
