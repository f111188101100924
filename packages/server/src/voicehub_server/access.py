"""Access control: API keys or, without them, checks of the host and the origin for browsers."""

import ipaddress
import re
import socket
from collections.abc import Container, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase

from starlette.requests import HTTPConnection

from voicehub_server.errors import GatewayError, quoted
from voicehub_server.keys.ring import KEYS_ENV, UNNAMED, Key, Keyring

#: Names for this machine, also from inside a container. No site can register one of them.
_OWN_NAMES = ("localhost", "*.localhost", "host.docker.internal", "host.containers.internal")


def identify(
    keys: Keyring,
    origins: Container[str],
    connection: HTTPConnection,
    *,
    key_header: str | None = None,
    key: str | None = None,
) -> Key:
    """Who the caller is. Raises a 401 or 403 unless it may use the gateway.

    The caller's key is the bearer token, the value of `key_header`, or `key`. With no keys,
    `origins` are the sites whose pages may call.
    """
    if not keys:
        _check_origin(connection, origins)
        return UNNAMED
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    offered = [
        token.encode("latin-1") if scheme.lower() == "bearer" else b"",
        connection.headers.get(key_header or "", "").encode("latin-1"),
        _encoded(key),
    ]
    if found := keys.find(offered):
        return found
    problem = "The key is not valid." if token or any(offered) else "A key is needed."
    header = f"{key_header}: KEY" if key_header else "Authorization: Bearer KEY"
    raise GatewayError(
        401, f"{problem} Send the header {header}.", headers={"www-authenticate": "Bearer"}
    )


def identify_by(keys: Keyring, key: str | None) -> Key:
    """As `identify`, for a protocol with no headers."""
    if found := keys.find([_encoded(key)]) if keys else UNNAMED:
        return found
    raise GatewayError(401, "The key is not valid." if key else "A key is needed.")


def _encoded(key: object) -> bytes:
    return key.encode(errors="replace") if isinstance(key, str) else b""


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
