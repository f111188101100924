"""The three tasks, and the options that belong to each."""

from typing import Any

from voicehub import LLMBackendRequestError, TruncatedSpeechError
from voicehub.options import OMNI_LANGUAGES
from voicehub.plugin import Options, Target
from voicehub_qwen3tts.checkpoints import STOCK_SPEAKERS, is_small, is_stock, task_of
from voicehub_qwen3tts.timestamps import Timestamps

_CLONING = ("reference_audio", "reference_text", "x_vector_only_mode", "speaker_embedding")


class Qwen3TTS(Timestamps):
    sample_rate = 24000
    checks_voice = True

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._task_of_checkpoint = task_of(target.checkpoint) or task_of(target.config.model or "")
        self._small = is_small(target.checkpoint)
        self.stores_voices = self._task_of_checkpoint in ("Base", None)
        if self.backend == "vllm":  # which gives no finish reason
            self.token_ceiling = 3000  # the prompt takes up to 1000 of a context of 4096
            self.launch_flags = "--deploy-config qwen3_tts.yaml --trust-remote-code"
        elif self.backend == "sglang":  # with its dependencies, qwen-tts would change transformers
            needs = ("apt-get install -y sox", "uv pip install --no-deps qwen-tts==0.1.1")
            self.install_commands = (*self.install_commands, *needs)
        if is_stock(target.checkpoint) and self._task_of_checkpoint == "CustomVoice":
            self.preset_voices = STOCK_SPEAKERS

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        cloning = [name for name in _CLONING if name in options]
        task = options.get("mode") or self._task_of_checkpoint or ("Base" if cloning else None)
        if self._task_of_checkpoint not in (None, task):
            self.refuse(
                f"cannot do {task} with a {self._task_of_checkpoint} checkpoint. "
                f"Serve the {task} checkpoint, or leave mode out."
            )
        if task:
            options["mode"] = task
        if task == "Base":
            self._check_cloning(options)
        elif cloning:
            self.refuse(f"takes {cloning[0]} only on a Base checkpoint, and this is {task}.")
        if task == "VoiceDesign" and "instruct" not in options:
            self.refuse("needs instruct, a description of the voice, for VoiceDesign.")
        if task == "VoiceDesign" and "voice" in options:
            self.refuse("would ignore voice for VoiceDesign. Describe the voice in instruct.")
        if self._small and "instruct" in options:
            self.warn("may not follow instruct at 0.6B, where its makers drop it. Use 1.7B.")
        language = options.get("language", "Auto")
        if is_stock(self.target.checkpoint) and language not in OMNI_LANGUAGES:
            self.refuse(f"has no language {language!r}. It has: {', '.join(OMNI_LANGUAGES)}.")

    def _check_cloning(self, options: Options) -> None:
        sources = [n for n in ("reference_audio", "speaker_embedding", "voice") if n in options]
        if len(sources) != 1:
            embedding = ["speaker_embedding"] if "speaker_embedding" in self._properties else []
            stored = [] if self.backend == "native" else ["a stored voice"]
            *others, last = "reference_audio", *embedding, *stored
            self.refuse(f"needs exactly one of {', '.join(others)} or {last} for Base.")
        timbre_only = options.get("x_vector_only_mode")
        if "reference_audio" not in options:
            # An embedding is timbre only by nature, and a stored voice has its own setting.
            if timbre_only is not None and not (timbre_only and "speaker_embedding" in options):
                self.refuse(f"would ignore x_vector_only_mode beside {sources[0]}.")
        elif timbre_only and "reference_text" in options:
            self.refuse("would ignore reference_text with x_vector_only_mode. Give one of them.")
        elif not timbre_only and "reference_text" not in options:
            self.refuse("needs reference_text with reference_audio, or x_vector_only_mode=True.")

    def defaults(self, options: Options) -> dict[str, Any]:
        # On an unknown checkpoint, only the engine knows whether a voice is preset or stored.
        undecided = options.get("voice", STOCK_SPEAKERS[0]).lower() not in STOCK_SPEAKERS
        return {} if undecided else super().defaults(options)

    def diagnose(self, error: LLMBackendRequestError) -> LLMBackendRequestError:
        if "did not emit codec EOS" in str(error):  # how vLLM-Omni reports it for Base
            return TruncatedSpeechError(str(error), status_code=error.status_code)
        return super().diagnose(error)

    def invents_voice(self, options: Options) -> bool:
        return options.get("mode") == "VoiceDesign"
