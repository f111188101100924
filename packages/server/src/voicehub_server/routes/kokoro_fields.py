"""Fields that the clients of Kokoro-FastAPI add to OpenAI's speech request."""

import re
from dataclasses import replace

from voicehub_server.errors import GatewayError
from voicehub_server.speech import Speech

_LANGUAGES = {
    **{"a": "en-US", "b": "en-GB", "e": "es", "f": "fr", "h": "hi"},
    **{"i": "it", "j": "ja", "p": "pt-BR", "z": "zh"},
}
_SWITCHES = re.compile(r"\[(?:voice|rate):", re.IGNORECASE)
_NO_LANGUAGE = "The model does not take this lang_code, so it spoke in its own language."
_ONE_SWITCH = "Of normalization_options, only normalize has an effect here."


def with_kokoro_fields(speech: Speech) -> Speech:
    """Put them in our terms. One that asks for what cannot be done here stays, to be refused."""
    options, optional, warnings = dict(speech.options), dict(speech.optional), [*speech.warnings]
    for name in ("download_format", "return_timing"):  # they only describe a link's file
        options.pop(name, None)
    for name in ("return_download_link", "voice_aliases", "ssml"):
        if not options.get(name):
            options.pop(name, None)
    text = speech.text if isinstance(speech.text, str) else ""  # unknown yet, on a WebSocket
    if not options.get("allow_voice_tags") or (text and not _SWITCHES.search(text)):
        options.pop("allow_voice_tags", None)
    if options.get("ssml") is True and options.setdefault("text_format", "ssml") == "ssml":
        del options["ssml"]
    if (code := options.pop("lang_code", "")) != "" and not options.get("language"):
        if not isinstance(code, str):
            raise GatewayError(400, "lang_code must be a string.", "lang_code")
        options["language"], optional["language"] = _LANGUAGES.get(code.lower(), code), _NO_LANGUAGE
    if not isinstance(forms := options.pop("normalization_options", {}), dict):
        raise GatewayError(400, "normalization_options must be an object.", "normalization_options")
    if forms.get("normalize") is False:
        options.setdefault("spoken_forms", False)
    elif any(on is False and name != "unit_normalization" for name, on in forms.items()):
        warnings.append(_ONE_SWITCH)
    return replace(speech, options=options, optional=optional, warnings=warnings)
