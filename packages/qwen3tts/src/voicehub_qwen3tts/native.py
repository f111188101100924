"""Qwen3-TTS in this process, through the makers' qwen-tts."""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

from voicehub.plugin import Audio, Clip, Job, Options, Report, checkpoint_file
from voicehub_native import HubAdapter
from voicehub_qwen3tts.adapter import Qwen3TTS
from voicehub_qwen3tts.checkpoints import is_small, speakers_of, task_of


class Native(HubAdapter, Qwen3TTS):  # type: ignore[misc]  # their `start`s differ
    makers_module = "qwen_tts"
    gpu_dtype = "bfloat16"
    transformers_versions = "==4.57.*"

    def check(self, options: dict[str, Any]) -> None:
        if self._small and "instruct" in options:
            self.refuse("would ignore instruct at 0.6B, where its makers drop it. Use 1.7B.")
        super().check(options)
        if options.get("mode") == "Base" and "instruct" in options:
            self.refuse("would ignore instruct for Base.")
        if options.get("mode") == "Base" and "voice" in options:
            self.refuse("has no stored voices. Give reference_audio or speaker_embedding.")

    def load_model(self, makers: ModuleType, device: str) -> Any:
        folder = self._folder()
        # A name need not say what the checkpoint is, but its config does.
        self._task_of_checkpoint, self._small = task_of(folder), is_small(folder)
        if self._task_of_checkpoint is None:
            self.refuse(f"finds no Base, CustomVoice or VoiceDesign model in {folder}.")
        self._makers = makers
        self._model = makers.Qwen3TTSModel.from_pretrained(
            self.target.location, device_map=device, dtype=self.dtype(device)
        )
        self.tokenizer = self._model.processor.tokenizer
        talker = self._model.model.talker
        # Otherwise transformers logs this choice for each take.
        talker.generation_config.pad_token_id = talker.config.codec_eos_token_id
        return talker

    def _folder(self) -> str:
        """Where the checkpoint's config is. No weights are downloaded."""
        if (config := checkpoint_file(self.target.location, "config.json", self.revision)) is None:
            self.refuse(f"finds no config.json in {self.target.checkpoint}.")
        return str(config.parent)

    def list_voices(self) -> list[str]:
        return list(self.preset_voices or speakers_of(self._folder()))

    def confirm(self, options: Options) -> None:
        self.check(dict(options))  # again, now that the checkpoint's task is known for certain
        languages = self._model.get_supported_languages()
        if (language := options.get("language", "Auto")).lower() not in languages:
            self.refuse(f"has no language {language!r}. It has: {', '.join(languages).title()}.")
        size = self._model.model.config.talker_config.hidden_size
        if (given := len(options.get("speaker_embedding", range(size)))) != size:
            self.refuse(f"needs a speaker_embedding of {size} numbers, and got {given}.")

    def invents_voice(self, options: Options) -> bool:
        return self._task_of_checkpoint == "VoiceDesign" or super().invents_voice(options)

    def prompt(self, clip: Clip, *settings: Any) -> Any:
        transcript, timbre_only = settings
        sound = clip.samples(self.sample_rate).clip(-1, 1), self.sample_rate
        return self._model.create_voice_clone_prompt(sound, transcript, timbre_only)

    def _voice_to_clone(self, options: Options) -> Any:
        if "speaker_embedding" not in options:
            timbre_only = options.get("x_vector_only_mode", False)
            return self.cached_prompt(options, options.get("reference_text"), timbre_only)
        embedding = import_module("torch").tensor(options["speaker_embedding"])
        item = self._makers.VoiceClonePromptItem
        return [item(None, embedding, x_vector_only_mode=True, icl_mode=False)]

    def speak(self, job: Job) -> Iterator[Audio | Report]:
        model, options = self._model, {**self._defaults, **job.options}
        budget = options["max_new_tokens"]
        # The last token drawn never becomes a frame. It is the end mark, unless the take is cut.
        arguments = {**self.sampling(options), "max_new_tokens": budget + 1}
        arguments |= {n: options[n] for n in ("language", "non_streaming_mode") if n in options}
        if "repetition_penalty" in options:
            arguments["repetition_penalty"] = float(options["repetition_penalty"])
        if self._task_of_checkpoint == "Base":
            voice = self._voice_to_clone(options)
            made = model.generate_voice_clone(job.text, voice_clone_prompt=voice, **arguments)
        elif self._task_of_checkpoint == "VoiceDesign":
            made = model.generate_voice_design(job.text, options["instruct"], **arguments)
        else:
            speaker = options.get("voice") or next(iter(model.model.get_supported_speakers()))
            arguments["instruct"] = options.get("instruct")
            made = model.generate_custom_voice(job.text, speaker, **arguments)
        (samples,), rate = made
        yield self.report(self.steps - 1, cut=self.steps > budget)
        yield Audio(samples, rate)
