"""Making a server's words fit to show."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote

from voicehub._hints import shorten
from voicehub.errors import LLMBackendRequestError

REDACTED = "<redacted>"


def redact(text: str, secrets: Iterable[str]) -> str:
    """Hide each secret, also where it is echoed without its scheme, escaped or URL-quoted."""
    forms = set()
    for secret in secrets:
        for part in (secret, secret.rpartition(" ")[2]):
            escaped = json.dumps(part)[1:-1]
            forms |= {part, escaped, escaped.replace("/", r"\/"), quote(part), quote(part, safe="")}
    # Within words, a very short value would only garble the message.
    patterns = [
        re.escape(form) if len(form) >= 6 else rf"(?<!\w){re.escape(form)}(?!\w)"
        for form in sorted(forms - {""}, key=len, reverse=True)
    ]
    return re.sub("|".join([REDACTED, *patterns]), REDACTED, text)


def scrub(error: LLMBackendRequestError, secrets: list[str]) -> LLMBackendRequestError:
    """Leave `error` with one short line that has no secret and no control character."""
    message = re.sub(r"base64,[\w+/=]{64,}", "base64,...", redact(str(error), secrets))
    message = "".join(char if char.isprintable() else " " for char in message[:4000])
    error.args = (shorten(" ".join(message.split()), 700),)
    if secrets:  # the errors that it was raised from may hold them too
        error.__cause__ = error.__context__ = None
    return error
