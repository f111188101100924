"""Turns a `Speech` into encoded audio for a caller, whatever the protocol."""
