"""A checkpoint's small files. Its weights are never touched here."""

import json
from pathlib import Path

from voicehub._hints import shorten
from voicehub.errors import InvalidInputError, OptionalDependencyError


def checkpoint_file(checkpoint: str, name: str, revision: str | None = None) -> Path | None:
    """A file of a local folder or a Hugging Face repository; None if it has no such file."""
    folder = Path(checkpoint).expanduser()
    if folder.is_dir():
        return folder / name if (folder / name).is_file() else None
    if folder.is_absolute() or checkpoint.startswith("."):
        raise FileNotFoundError(f"There is no folder {checkpoint}.")
    try:
        from huggingface_hub import errors, hf_hub_download
    except ImportError:
        raise OptionalDependencyError("Downloading needs the huggingface-hub package.") from None
    try:
        return Path(hf_hub_download(checkpoint, name, revision=revision))
    except Exception as error:  # the hub's errors differ with its HTTP client and version
        offline = isinstance(error, errors.LocalEntryNotFoundError)
        if isinstance(error, errors.EntryNotFoundError) and not offline:
            return None
        reason = shorten(" ".join(str(error).split()), 200)
        raise OSError(
            f"Could not get {name} from {checkpoint}: {reason} If it is gated, accept its licence "
            "and run `hf auth login`; or name a local folder."
        ) from error


class Checkpoint:
    def __init__(self, name: str) -> None:
        try:
            from tokenizers import Tokenizer
        except ImportError:
            raise OptionalDependencyError("Token families need the tokenizers package.") from None
        config, tokenizer = (
            checkpoint_file(name, file) for file in ("config.json", "tokenizer.json")
        )
        if config is None or tokenizer is None:
            raise InvalidInputError(f"{name} must have a config.json and a tokenizer.json.")
        try:
            settings = json.loads(config.read_bytes())
            self.vocabulary_size = int(settings["vocab_size"])
            self.context_length = int(settings.get("max_position_embeddings") or 2**31)
            self.tokenizer = Tokenizer.from_file(str(tokenizer))
        except Exception as error:  # tokenizers raises nothing narrower
            raise InvalidInputError(
                f"{name} is not a language model's checkpoint: {error!r}"
            ) from None
        self.tokenizer.no_truncation()  # a saved setting would cut the text in silence
        self.tokenizer.no_padding()
        ends = settings.get("eos_token_id")
        self.end_ids: list[int] = [ends] if isinstance(ends, int) else ends or []
