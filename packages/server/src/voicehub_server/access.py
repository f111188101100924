"""Who may call."""

import hmac
import ipaddress
import os
import re
from collections.abc import Mapping

from voicehub import InvalidInputError
from voicehub_server.errors import GatewayError

KEYS_ENV = "VOICEHUB_SERVER_KEYS"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def read_keys(variable: str | None) -> list[bytes]:
    keys = re.findall(r"[^\s,]+", os.environ.get(variable or KEYS_ENV, ""))
    if variable and not keys:
        raise InvalidInputError(f"keys_env names {variable}, which is not set.")
    return [os.fsencode(key) for key in keys]


def check_access(keys: list[bytes], headers: Mapping[bytes, bytes], address: str) -> None:
    """`address` is the one that the caller reached."""
    if keys:
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        matches = [hmac.compare_digest(key.strip(), known) for known in keys]
        if scheme.lower() != b"bearer" or not any(matches):
            problem = "The key is not valid." if key else "A key is needed."
            raise GatewayError(
                401,
                f"{problem} Send the header Authorization: Bearer KEY.",
                headers={"www-authenticate": "Bearer"},
            )
    elif origin := headers.get(b"origin"):
        # Any page that the user opens can post to loopback, or point its own name there.
        site = origin.partition(b"://")[2]
        name = re.sub(r":\d+$", "", site.decode("latin-1"))
        if site != headers.get(b"host") or (is_loopback(address) and not is_loopback(name)):
            problem = "With no key, only the gateway's own page may call from a browser."
            raise GatewayError(403, f"{problem} Behind a proxy, set {KEYS_ENV}.")
