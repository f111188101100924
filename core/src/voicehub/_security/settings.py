"""Checks of the endpoint, headers and extra body: what may go into a request.

No message here repeats the value that it refuses, since that may be the secret.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn
from urllib.parse import urlsplit

from voicehub.errors import InvalidInputError

_TRANSPORT_HEADERS = {"connection", "content-length", "host", "transfer-encoding"}
_REQUEST_FIELDS = {"input", "input_ids", "prompt", "response_format", "stream", "stream_format"}
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_HEADER_VALUE = re.compile(r"[\t -~]*")
_ROUTE = re.compile(r"/generate$|(?<=/v1)/(audio/\w+(/stream)?|completions|text2audio/\w+)$")


class _Frozen:
    """Checked settings. An edit would pass by the checks, and change requests in progress."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("A backend's settings cannot be changed. Make a new LLMBackendConfig.")

    __setitem__ = __delitem__ = __ior__ = __iadd__ = __imul__ = clear = pop = popitem = _refuse
    setdefault = update = append = extend = insert = remove = reverse = sort = _refuse

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return frozen, (self.copy(),)


_Dict, _List = (type(f"frozen_{kind.__name__}", (_Frozen, kind), {}) for kind in (dict, list))


def frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return _Dict({name: frozen(item) for name, item in value.items()})
    return _List(map(frozen, value)) if isinstance(value, list) else value


def checked_endpoint(endpoint: object, schemes: Sequence[str] | None) -> str:
    """`schemes` is None until the pairing is known, since a plugin may bring its own."""
    scheme = schemes[0] if schemes else "http"
    kind = "HTTP(S)" if scheme == "http" else scheme
    example = f"an absolute {kind} URL such as {scheme}://127.0.0.1:8091"
    if not isinstance(endpoint, str):
        raise InvalidInputError(f"An external backend needs an endpoint: {example}.")
    endpoint = endpoint.strip()
    try:
        url = urlsplit(endpoint)
        absolute = (
            url.scheme in (schemes or [url.scheme or scheme]) and url.hostname and url.port != 0
        )
    except ValueError:
        absolute = False
    if not absolute or not endpoint.isprintable() or " " in endpoint:
        raise InvalidInputError(f"The endpoint must be {example}.")
    if "@" in url.netloc:
        raise InvalidInputError("The endpoint must not hold credentials. Use api_key or a header.")
    if "?" in endpoint or "#" in endpoint:
        raise InvalidInputError("The endpoint must not have a query string or a fragment.")
    return endpoint.removesuffix(url.path) + _ROUTE.sub("", url.path.rstrip("/"))


def checked_secret(value: object, what: str) -> str:
    if not isinstance(value, str) or not _HEADER_VALUE.fullmatch(value):
        raise InvalidInputError(f"{what} must be a string of printable ASCII, with no newline.")
    return value.strip()


def checked_headers(headers: object, *, has_key: bool) -> Any:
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
    return frozen({n: checked_secret(value, f"The {n} header") for n, value in headers.items()})


def checked_extra_body(body: object) -> dict[str, Any]:
    if not isinstance(body, Mapping) or not all(isinstance(key, str) for key in body):
        raise InvalidInputError("extra_body must be a mapping with string keys.")
    if owned := sorted(_REQUEST_FIELDS & set(body)):
        raise InvalidInputError(f"extra_body cannot replace {', '.join(owned)}.")
    try:
        copy: dict[str, Any] = frozen(json.loads(json.dumps(dict(body), allow_nan=False)))
    except (TypeError, ValueError, RecursionError):
        raise InvalidInputError("extra_body must hold only finite JSON values.") from None
    return copy
