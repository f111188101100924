"""The keys that this protocol adds to the config file's `server:` section."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from pydantic import BaseModel, Field

if TYPE_CHECKING:
    from voicehub_server import Gateway


class Settings(BaseModel):
    """A change to a frozen one needs a restart."""

    wyoming_port: int | None = Field(None, ge=0, le=65535, frozen=True)
    wyoming_host: str = Field("127.0.0.1", frozen=True)
    wyoming_zeroconf: bool = Field(False, frozen=True)
    wyoming_languages: list[str] = Field(["en"], min_length=1)


def settings_of(gateway: Gateway) -> Settings:
    """Those that are in force."""
    return cast(Settings, gateway.settings)
