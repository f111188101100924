"""The lexicon, the pauses and the cleaning of `voicehub-text`, which may not be installed.

They are written once, in that package. Building this one copies them in, for use without it.
"""

try:
    from voicehub_text import rules

    HAS_STAGE = True
except ModuleNotFoundError:
    import voicehub_narrate_rules as rules  # type: ignore[import-not-found,import-untyped,no-redef,unused-ignore]

    HAS_STAGE = False

__all__ = ["HAS_STAGE", "rules"]
