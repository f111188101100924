"""Higgs Audio v2 in this process, through transformers' own classes."""

from collections.abc import Iterator
from copy import deepcopy
from importlib import import_module
from types import ModuleType
from typing import Any

from voicehub.plugin import Audio, Clip, Job, Options, Report
from voicehub_higgstts import HiggsAudio
from voicehub_native import HubAdapter


class Native(HubAdapter, HiggsAudio):
    # The codec's module, since it is the one that imports torchaudio.
    makers_module = "transformers.models.higgs_audio_v2_tokenizer.modeling_higgs_audio_v2_tokenizer"
    transformers_versions = ">=5.3"

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if options.get("ras_win_len") == 0 and "ras_win_max_num_repeat" in options:
            self.refuse("would ignore ras_win_max_num_repeat with a ras_win_len of 0.")

    def load_model(self, makers: ModuleType, device: str) -> Any:
        transformers, location = import_module("transformers"), self.target.location
        load = transformers.HiggsAudioV2ForConditionalGeneration.from_pretrained
        self._model = load(location, dtype=self.dtype(device)).to(device)
        self._processor = transformers.HiggsAudioV2Processor.from_pretrained(location)
        # Apple's GPUs cannot run the codec's widest convolutions.
        self._processor.audio_tokenizer.to("cpu" if device.startswith("mps") else device)
        self.tokenizer = self._processor.tokenizer
        return self._model

    def prompt(self, clip: Clip, *settings: Any) -> Any:
        sound, processor = clip.samples(self.sample_rate), self._processor
        inputs = processor(text=processor.audio_token, audio=[sound], return_tensors="pt")
        return {name: inputs[name] for name in ("audio_input_ids", "audio_input_ids_mask")}

    def _inputs(self, text: str, options: Options) -> Any:
        """What the processor makes of the conversation, without encoding the clip each time."""
        processor, voice = self._processor, self.cached_prompt(options)
        chat = processor.apply_chat_template(
            _conversation(text, options), add_generation_prompt=True, tokenize=False
        )
        if voice:
            places = processor.get_audio_tokens(voice["audio_input_ids"].shape[1])
            chat = chat.replace(processor.audio_token, places)
        has_start = chat.startswith(self.tokenizer.bos_token)
        inputs = self.tokenizer(chat, add_special_tokens=not has_start, return_tensors="pt")
        inputs.update(voice or {})
        return inputs.to(self._model.device)

    def speak(self, job: Job) -> Iterator[Audio | Report]:
        options = {**self._defaults, **job.options}
        config = deepcopy(self._model.generation_config)
        vars(config).update(
            self.sampling(options),
            max_new_tokens=options["max_new_tokens"],
            ras_win_len=options["ras_win_len"] or None,
            ras_win_max_num_repeat=options["ras_win_max_num_repeat"],
        )
        codes = self._model.generate(**self._inputs(job.text, options), generation_config=config)
        ended = bool((codes[0, -1] == self._model.config.audio_stream_eos_id).all())
        yield self.report(self.steps, cut=not ended)
        # Each codebook starts a step after the last, so the first steps complete no frame.
        if self.steps > self._model.config.num_codebooks + ended:
            sound = self._processor.decode(codes.to(self._processor.audio_tokenizer.device))
            yield Audio(sound.float().numpy(), self.sample_rate)


def _conversation(text: str, options: Options) -> list[dict[str, Any]]:
    turns = [("system", options["system_prompt"])]
    if "scene_prompt" in options:
        turns.append(("scene", options["scene_prompt"]))
    elif "reference_audio" not in options:  # or the voice that it invents may come with noise
        turns.append(("scene", "Audio is recorded from a quiet room."))
    if "reference_audio" in options:
        turns += [("user", options["reference_text"]), ("assistant", None)]
    return [
        {"role": role, "content": [{"type": "text", "text": said} if said else {"type": "audio"}]}
        for role, said in [*turns, ("user", text)]
    ]
