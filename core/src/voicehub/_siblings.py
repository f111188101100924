"""Refuses packages of ours from different builds, since they share code that makes no promise."""

from pathlib import Path

#: Families are not here: like a vendor's plugin, they use only what is promised.
SIBLINGS = """align audio bench cli elevenlabs kernels narrate native phonemes ray server testing
text transformers voices whisper wyoming"""


def refuse_mixed_builds() -> None:
    """An installer upgrades only what it is asked for, and leaves the rest as it was."""
    # Folders' names give the versions, at a fraction of the cost of importlib.metadata.
    folders = Path(__file__).parents[1].glob("voicehub_*-*.dist-info")
    builds = dict(f.stem.removeprefix("voicehub_").split("+")[0].split("-", 1) for f in folders)
    core = builds.get("core")  # an editable core has none beside it, and is not checked
    if core and (others := [name for name in SIBLINGS.split() if builds.get(name, core) != core]):
        listed = ", ".join(f"voicehub-{name} {builds[name]}" for name in others)
        raise ImportError(
            f"voicehub-core is {core}, and these are of another build: {listed}. "
            f"Install again with the extras {','.join(others)} too, or uninstall those packages."
        )
