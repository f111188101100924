"""The three models and their files. One repository holds both the English and the multilingual."""

from dataclasses import dataclass
from pathlib import Path

from voicehub import InvalidInputError
from voicehub.plugin import checkpoint_file

#: The voice that speaks when no clip is given. A checkpoint need not have one.
_OWN_VOICE = "conds.pt"


@dataclass(frozen=True)
class Variant:
    name: str
    #: The makers' module, and its class that loads the files.
    module: str
    loader: str
    #: The first is the language model, by which a folder is known to hold this variant.
    files: tuple[str, ...]
    #: The options that it would ignore.
    ignores: tuple[str, ...] = ("top_k",)
    optional_files: tuple[str, ...] = (_OWN_VOICE,)


ENGLISH = Variant(
    "the English model",
    "chatterbox.tts",
    "ChatterboxTTS",
    ("t3_cfg.safetensors", "s3gen.safetensors", "ve.safetensors", "tokenizer.json"),
)
MULTILINGUAL = Variant(
    "the multilingual model",
    "chatterbox.mtl_tts",
    "ChatterboxMultilingualTTS",
    (
        *("t3_mtl23ls_v2.safetensors", "s3gen.pt", "ve.pt"),
        *("grapheme_mtl_merged_expanded_v1.json", "Cangjie5_TC.json"),
    ),
)
TURBO = Variant(
    "Turbo",
    "chatterbox.tts_turbo",
    "ChatterboxTurboTTS",
    (
        *("t3_turbo_v1.safetensors", "s3gen_meanflow.safetensors", "ve.safetensors"),
        "tokenizer_config.json",
    ),
    ignores=("cfg_weight", "exaggeration", "min_p"),
    # A tokenizer is saved either as the last of these, or as the others.
    optional_files=(
        *(_OWN_VOICE, "vocab.json", "merges.txt", "added_tokens.json"),
        *("special_tokens_map.json", "tokenizer.json"),
    ),
)


def variants_of(location: str) -> list[Variant]:
    """What a folder's files, or else the name, say that it holds. English prefers the first."""
    known = (ENGLISH, TURBO, MULTILINGUAL)
    found = [variant for variant in known if Path(location, variant.files[0]).is_file()]
    return found or ([TURBO] if "turbo" in Path(location).name.lower() else [ENGLISH, MULTILINGUAL])


def is_downloaded(variant: Variant, location: str, revision: str | None) -> bool:
    """Whether `folder_of` needs no network."""
    if Path(location).is_absolute():
        return all(Path(location, name).is_file() for name in variant.files)
    from huggingface_hub import try_to_load_from_cache

    # The cache also remembers that a repository lacks a file.
    names = (*variant.files, *variant.optional_files)
    return all(try_to_load_from_cache(location, name, revision=revision) for name in names)


def folder_of(variant: Variant, location: str, revision: str | None) -> Path:
    """Where the variant's files are. Only those that it needs and lacks are downloaded."""
    for name in (*variant.files, *variant.optional_files):
        if file := checkpoint_file(location, name, revision):
            folder = file.parent
            revision = folder.name  # the cache names it after the commit, which all must share
        elif name in variant.files:
            raise InvalidInputError(f"{location} has no {name}, which {variant.name} needs.")
    return folder
