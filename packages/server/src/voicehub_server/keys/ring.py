"""The gateway's keys, and what each may do."""

from __future__ import annotations

import hmac
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from voicehub import InvalidInputError
from voicehub.plugin import decode_text
from voicehub_server.errors import GatewayError
from voicehub_server.keys.slots import QUEUE, Slots
from voicehub_server.settings import NamedKey, Settings

KEYS_ENV = "VOICEHUB_SERVER_KEYS"
_SECRET = re.compile(r"[^\s,]+")
_COMMENT = re.compile(r"(?<!\S)#.*")


@dataclass(frozen=True)
class Key:
    """Who a caller is. All keys with no name are one caller, which has every scope and no limit."""

    name: str = ""
    rules: NamedKey = field(default=NamedKey(scopes=["speak", "voices", "metrics"]))
    #: The keys that share their voices with it.
    lenders: tuple[str, ...] = ()
    #: Its own concurrency limit, over all models.
    slots: Slots | None = None
    #: Empty for a caller that gave none.
    secret: bytes = field(default=b"", repr=False)

    def require(self, scopes: Collection[str]) -> None:
        """Raise a 403 unless it has one of these scopes."""
        if not any(scope in self.rules.scopes for scope in scopes):
            raise GatewayError(403, f"The key {self.name} lacks the scope {' or '.join(scopes)}.")


UNNAMED = Key()


class Keyring:
    """The keys that `settings` names. It is false if no caller needs one.

    A key keeps its slots from the `old` ring, so that a reload does not double its concurrency.
    """

    def __init__(self, settings: Settings, old: Keyring | None = None) -> None:
        self._keyless = settings.keyless
        self._named: dict[str, Key] = {}
        unnamed = _read(settings.keys_env, settings.keys_file, "keys_")
        unnamed += [] if settings.keys_env else _split(os.environ.get(KEYS_ENV, ""))
        self._keys = {secret: Key(secret=secret) for secret in unnamed}
        for name, rules in settings.keys.items():
            lenders = (n for n, other in settings.keys.items() if name in other.share_voices_with)
            slots = _slots(name, settings, old._named.get(name) if old is not None else None)
            self._named[name] = key = Key(name, rules, tuple(lenders), slots)
            for secret in _read(rules.env, rules.file, f"keys.{name}."):
                if (
                    first := self._keys.setdefault(secret, replace(key, secret=secret))
                ).name != name:
                    other = first.name or "a key with no name"
                    raise InvalidInputError(f"The key {name} has the same secret as {other}.")

    def __bool__(self) -> bool:
        return bool(self._keys)

    def find(self, offered: Iterable[bytes]) -> Key | None:
        """The key of the first valid secret. The time taken tells nothing about the secrets."""
        found = [
            key
            for given in offered
            for secret, key in self._keys.items()
            if hmac.compare_digest(given.strip(), secret)
        ]
        return found[0] if found else None

    def current(self, key: Key) -> Key:
        """What a key that was once admitted is now, since a connection may outlast a reload.

        Raises:
            GatewayError: 401 for a named key that is gone. 403 for a caller with no key, who would
                otherwise pass every named key's limits.
        """
        if key.secret:
            if key.name and key.secret not in self._keys:
                raise GatewayError(401, "The key is no longer valid.")
            return self._keys.get(key.secret, key)
        if self._keyless:
            return self._named[self._keyless]
        if self._named:
            problem = "The gateway has named keys, and this caller gave none."
            raise GatewayError(403, f"{problem} The setting keyless names the key that it may use.")
        return UNNAMED


def _slots(name: str, settings: Settings, old: Key | None) -> Slots | None:
    if (concurrency := settings.keys[name].concurrency) is None:
        return None
    limits = (
        concurrency,
        QUEUE if settings.queue is None else settings.queue,
        settings.queue_seconds,
    )
    if old and old.slots and old.slots.limits == limits:
        return old.slots
    return Slots(*limits, of=f"The key {name}")


def _read(variable: str | None, file: str | Path | None, prefix: str) -> list[bytes]:
    """The secrets in an environment variable and in a file. Each that is named must hold some."""
    secrets = _split(os.environ.get(variable, "")) if variable else []
    if variable and not secrets:
        raise InvalidInputError(f"{prefix}env names {variable}, which is not set.")
    return secrets + (_in_file(Path(file), f"{prefix}file") if file else [])


def _in_file(file: Path, setting: str) -> list[bytes]:
    try:
        text = "".join(decode_text([file.read_bytes()], str(file)))
    except OSError as error:
        raise InvalidInputError(f"{setting} {file} cannot be read: {error.strerror}.") from None
    if secrets := [each for line in text.splitlines() for each in _split(_COMMENT.sub("", line))]:
        return secrets
    raise InvalidInputError(f"{setting} {file} holds no key.")


def _split(text: str) -> list[bytes]:
    return [os.fsencode(secret) for secret in _SECRET.findall(text)]
