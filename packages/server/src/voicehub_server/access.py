"""Access control: API keys or, without them, checks of the host and the origin for browsers."""

import hmac
import ipaddress
import os
import re
import socket
from collections.abc import Container, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from starlette.requests import HTTPConnection

from voicehub import InvalidInputError
from voicehub.plugin import decode_text
from voicehub_server.errors import GatewayError, quoted

KEYS_ENV = "VOICEHUB_SERVER_KEYS"
_KEY = re.compile(r"[^\s,]+")
_COMMENT = re.compile(r"(?<!\S)#.*")
#: Names for this machine, also from inside a container. No site can register one of them.
_OWN_NAMES = ("localhost", "*.localhost", "host.docker.internal", "host.containers.internal")


def read_keys(variable: str | None, file: str | Path | None) -> list[bytes]:
    """The keys in an environment variable and in a file. Each that is named must hold some."""
    keys = _KEY.findall(os.environ.get(variable or KEYS_ENV, ""))
    if variable and not keys:
        raise InvalidInputError(f"keys_env names {variable}, which is not set.")
    return [os.fsencode(key) for key in keys + (_keys_in(Path(file)) if file else [])]


def _keys_in(file: Path) -> list[str]:
    try:
        text = "".join(decode_text([file.read_bytes()], str(file)))
    except OSError as error:
        raise InvalidInputError(f"keys_file {file} cannot be read: {error.strerror}.") from None
    if keys := [key for line in text.splitlines() for key in _KEY.findall(_COMMENT.sub("", line))]:
        return keys
    raise InvalidInputError(f"keys_file {file} holds no key.")


def check_access(
    keys: list[bytes],
    origins: Container[str],
    connection: HTTPConnection,
    *,
    key_header: str | None = None,
    key: str | None = None,
) -> None:
    """Raise a 401 or 403 unless the caller may use the gateway.

    The caller's key is the bearer token, the value of `key_header`, or `key`. With no keys,
    `origins` are the sites whose pages may call.
    """
    if not keys:
        return _check_origin(connection, origins)
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    offered = [
        token.encode("latin-1") if scheme.lower() == "bearer" else b"",
        connection.headers.get(key_header or "", "").encode("latin-1"),
        _encoded(key),
    ]
    if _is_known(keys, offered):
        return None
    problem = "The key is not valid." if token or any(offered) else "A key is needed."
    header = f"{key_header}: KEY" if key_header else "Authorization: Bearer KEY"
    raise GatewayError(
        401, f"{problem} Send the header {header}.", headers={"www-authenticate": "Bearer"}
    )


def check_key(keys: list[bytes], key: str | None) -> None:
    """Raise a 401 unless `key` is valid or the gateway has none, for a protocol with no headers."""
    if keys and not _is_known(keys, [_encoded(key)]):
        raise GatewayError(401, "The key is not valid." if key else "A key is needed.")


def _encoded(key: object) -> bytes:
    return key.encode(errors="replace") if isinstance(key, str) else b""


def _is_known(keys: list[bytes], offered: list[bytes]) -> bool:
    matches = [hmac.compare_digest(given.strip(), known) for given in offered for known in keys]
    return any(matches)


def check_host(connection: HTTPConnection, allowed: Iterable[str]) -> None:
    """Raise a 403 unless the caller reached the gateway by an address, or by a name of its own.

    Any site can point its name at the gateway, and its page then calls as the gateway's own would.
    An address cannot be rebound so, and only a program such as a probe leaves the header out.
    """
    header = connection.headers.get("host", "")
    host = re.sub(r":\d*$", "", header).removesuffix(".").lower()
    with suppress(ValueError):
        ipaddress.ip_address(host.strip("[]"))
        return
    listening = (connection.scope.get("server") or [""])[0]
    names = (*_OWN_NAMES, socket.gethostname(), listening, *allowed)
    if header and not any(fnmatchcase(host, name.lower()) for name in names):
        problem = f"With no key, the gateway does not answer to the host {quoted(host)}."
        raise GatewayError(403, f"{problem} Add it to allowed_hosts, or set {KEYS_ENV}.")


def _check_origin(connection: HTTPConnection, allowed: Container[str]) -> None:
    """Any web page that the user opens can post to the gateway."""
    origin = connection.headers.get("origin")
    is_own = not origin or origin.partition("://")[2] == connection.headers.get("host")
    if not (is_own or origin in allowed):
        problem = "With no key, only the gateway's own page may call from a browser."
        advice = f"Name others in allow_origins. Behind a proxy, set {KEYS_ENV}."
        raise GatewayError(403, f"{problem} {advice}")
