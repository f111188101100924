"""The native backend of the token families. The core reaches it through this hook."""

from voicehub import TTSOptimizationConfig
from voicehub.plugin import LanguageModel, hookimpl


@hookimpl
def voicehub_language_model(
    checkpoint: str, device: str, optimization: TTSOptimizationConfig, revision: str | None
) -> LanguageModel:
    from voicehub_transformers.model import LocalModel

    return LocalModel(checkpoint, device, optimization, revision)
