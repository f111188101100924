"""What may go into a request, and what may come out in a message.

No message here repeats the value that it refuses, since that may be the secret.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, urlsplit

from voicehub.errors import InvalidInputError

REDACTED = "<redacted>"
_TRANSPORT_HEADERS = {"connection", "content-length", "host", "transfer-encoding"}
_REQUEST_FIELDS = {"input", "input_ids", "prompt", "response_format", "stream", "stream_format"}
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_HEADER_VALUE = re.compile(r"[\t -~]*")


def checked_endpoint(endpoint: object) -> str:
    example = "an absolute HTTP(S) URL such as http://127.0.0.1:8091"
    if not isinstance(endpoint, str):
        raise InvalidInputError(f"An external backend needs an endpoint: {example}.")
    endpoint = endpoint.strip()
    try:
        url = urlsplit(endpoint)
        absolute = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        absolute = False
    if not absolute or not endpoint.isprintable() or " " in endpoint:
        raise InvalidInputError(f"The endpoint must be {example}.")
    if "@" in url.netloc:
        raise InvalidInputError("The endpoint must not hold credentials. Use api_key or a header.")
    if "?" in endpoint or "#" in endpoint:
        raise InvalidInputError("The endpoint must not have a query string or a fragment.")
    return endpoint.rstrip("/")


def checked_secret(value: object, what: str) -> str:
    if not isinstance(value, str) or not _HEADER_VALUE.fullmatch(value):
        raise InvalidInputError(f"{what} must be a string of printable ASCII, with no newline.")
    return value.strip()


def checked_headers(headers: object, *, has_key: bool) -> dict[str, str]:
    if not isinstance(headers, Mapping):
        raise InvalidInputError("headers must be a mapping of names to values.")
    seen: set[str] = set()
    for name in headers:
        if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
            raise InvalidInputError("A header name must be one word, with no newline or colon.")
        if name.lower() in _TRANSPORT_HEADERS:
            raise InvalidInputError(f"The {name} header belongs to the transport.")
        if name.lower() in seen:
            raise InvalidInputError(f"The {name} header is given twice.")
        seen.add(name.lower())
    if has_key and "authorization" in seen:
        raise InvalidInputError("Use api_key or an Authorization header, not both.")
    return {name: checked_secret(value, f"The {name} header") for name, value in headers.items()}


def checked_extra_body(body: object) -> dict[str, Any]:
    if not isinstance(body, Mapping) or not all(isinstance(key, str) for key in body):
        raise InvalidInputError("extra_body must be a mapping with string keys.")
    if owned := sorted(_REQUEST_FIELDS & set(body)):
        raise InvalidInputError(f"extra_body cannot replace {', '.join(owned)}.")
    try:
        copy: dict[str, Any] = json.loads(json.dumps(dict(body), allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        raise InvalidInputError("extra_body must hold only finite JSON values.") from None
    return copy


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
