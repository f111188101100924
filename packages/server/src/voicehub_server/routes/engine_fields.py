"""Fields that the clients of vLLM-Omni, SGLang-Omni and OmniRT add to OpenAI's speech request."""

from collections.abc import Container
from typing import Any

from voicehub_server.errors import GatewayError, quoted
from voicehub_server.models.catalog import Catalog

_CLIP_KEYS = ("audio_path", "ref_audio")
#: vLLM-Omni's example clients send this voice unless told otherwise, even for tasks with no voice.
_PLACEHOLDER_VOICE = "vivian"


def translated(fields: dict[str, Any], catalog: Catalog) -> dict[str, Any]:
    """The same request in the gateway's own fields, without those that are null."""
    fields = _given(fields)
    if fields.get("word_timestamps") is False:
        del fields["word_timestamps"]
    if isinstance(references := fields.get("references"), list):
        fields["references"] = [_reference(item) for item in references]
    task = fields.get("task_type")
    if task == "VoiceDesign" or (
        task == "Base" and fields.keys() & {"ref_audio", "speaker_embedding"}
    ):
        for name in fields.keys() & {"voice", "speaker"}:
            if str(fields[name]).lower() == _PLACEHOLDER_VOICE:
                del fields[name]
    if provider := fields.pop("omnirt_model", None):
        fields["model"] = catalog.model_of_provider(provider, fields.get("model", ""))
    return fields


def with_extra_params(options: dict[str, Any], own_fields: Container[str]) -> dict[str, Any]:
    """The options, with those that vLLM-Omni's clients nest under `extra_params` beside them."""
    extra = options.pop("extra_params", {})
    if not isinstance(extra, dict):
        raise GatewayError(400, "extra_params must be an object.", "extra_params")
    for name, value in _given(extra).items():
        if name in own_fields:  # as an option, a voice could be overruled, or a speed applied twice
            raise GatewayError(400, f"Give {name} outside of extra_params.", "extra_params")
        if options.setdefault(name, value) != value:
            problem = f"{quoted(name)} is given twice, and extra_params has another value for it."
            raise GatewayError(400, problem, "extra_params")
    return options


def _reference(item: object) -> object:
    """An item of `references`, with its clip under `audio`."""
    if not isinstance(item, dict):
        return item
    item = _given(item)
    if "audio" not in item:
        if key := next((key for key in _CLIP_KEYS if key in item), None):
            item["audio"] = item.pop(key)
        elif isinstance(item.get("data"), str):
            item["audio"] = f"data:{item.pop('media_type', 'audio/wav')};base64,{item.pop('data')}"
    return item


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
