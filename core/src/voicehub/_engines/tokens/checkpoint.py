"""A checkpoint's small files. Its weights are never touched here."""

import json
from pathlib import Path

from voicehub.errors import InvalidInputError, OptionalDependencyError


def checkpoint_file(
    checkpoint: str, name: str, revision: str | None = None, *, fetch: bool = True
) -> Path | None:
    """A file of a folder or a Hugging Face repository, or None. If `fetch`, it is fetched once."""
    if (folder := Path(checkpoint)).is_dir():
        return folder / name if (folder / name).is_file() else None
    if fetch and (folder.is_absolute() or checkpoint.startswith(".")):
        raise FileNotFoundError(f"There is no folder {checkpoint}.")
    try:
        from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache
    except ImportError:
        raise OptionalDependencyError("Downloading needs the huggingface-hub package.") from None
    try:
        known = try_to_load_from_cache(checkpoint, name, revision=revision)  # also if it has none
        file = known or (fetch and hf_hub_download(checkpoint, name, revision=revision))
        return Path(file) if isinstance(file, str) else None
    except Exception as error:  # the hub's errors differ with its HTTP client and version
        is_offline = isinstance(error, errors.LocalEntryNotFoundError)
        if not fetch or (isinstance(error, errors.EntryNotFoundError) and not is_offline):
            return None
        remedy = "Check the name and the network"
        if isinstance(error, errors.GatedRepoError):
            remedy = "Accept its licence and run `hf auth login`"
        problem = f"Could not get {name} from {checkpoint} ({type(error).__name__})."
        raise OSError(f"{problem} {remedy}, or name a local folder.") from error


class Checkpoint:
    def __init__(self, name: str, revision: str | None) -> None:
        try:
            from tokenizers import Tokenizer
        except ImportError:
            raise OptionalDependencyError("Token families need the tokenizers package.") from None
        config = checkpoint_file(name, "config.json", revision)
        tokenizer = checkpoint_file(name, "tokenizer.json", revision)
        if config is None or tokenizer is None:
            raise InvalidInputError(f"{name} must have a config.json and a tokenizer.json.")
        try:
            settings = json.loads(config.read_bytes())
            self.vocabulary_size = int(settings["vocab_size"])
            self.context_length = int(settings.get("max_position_embeddings") or 2**31)
            self.tokenizer = Tokenizer.from_file(str(tokenizer))
        except Exception as error:  # tokenizers raises nothing narrower
            problem = f"{name} is not a language model's checkpoint: {error!r}"
            raise InvalidInputError(problem) from None
        self.tokenizer.no_truncation()  # a saved setting would cut the text in silence
        self.tokenizer.no_padding()
        ends = settings.get("eos_token_id")
        self.end_ids: list[int] = [ends] if isinstance(ends, int) else ends or []
