"""Drives `IndexTTS2` through one piece of text, on the calling thread."""

import hashlib
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from voicehub import LLMBackendRequestError
from voicehub.plugin import Audio, Clip, Job, Report, Samples
from voicehub_indextts.model import SAMPLE_RATE
from voicehub_indextts.native.quiet import printing_to
from voicehub_indextts.native.vocoding import Vocoder
from voicehub_indextts.native.windows import Windows
from voicehub_indextts.options import NATIVE_DEFAULTS

#: What the engine emits.
Said: TypeAlias = Audio | Report

# The options that `IndexTTS2.infer` takes under the same name.
_PASSED = (
    *("emo_vector", "emo_text", "use_emo_text", "emo_alpha", "use_random"),
    *("temperature", "top_p", "top_k", "repetition_penalty", "num_beams"),
    "max_text_tokens_per_segment",
)
_FLOATS = ("temperature", "repetition_penalty")  # transformers refuses a whole number for these


class _Stop(BaseException):
    """Aborts `IndexTTS2.infer`. It is a BaseException so that infer's handlers cannot catch it."""


class Engine:
    """A loaded `IndexTTS2`, with a temporary folder for the clips that it reads."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._clips = Path(tempfile.mkdtemp(prefix="voicehub-indextts-"))
        weakref.finalize(self, shutil.rmtree, self._clips, ignore_errors=True)

    def speak(self, job: Job, say: Callable[[Said], None]) -> None:
        """Speak one piece, and pass its audio, reports and warnings to `say`."""
        with (
            printing_to(None),
            import_module("torch").no_grad(),
            suppress(_Stop),
            self._stopping_with(job),
            self._clip_file(job.options["reference_audio"]) as voice,
            self._clip_file(job.options.get("emo_audio")) as emotion,
        ):
            _Piece(self._model, job, say).speak(voice, emotion)

    @contextmanager
    def _stopping_with(self, job: Job) -> Iterator[None]:
        """A cancelled job stops at the next step of any network that runs in a loop."""

        def check(*_: object) -> None:
            if job.end.reached:
                raise _Stop

        model = self._model
        networks = [model.gpt.inference_model, model.s2mel.models["cfm"].estimator]
        with ExitStack() as hooks:
            for network in (*networks, model.qwen_emo.model):
                hooks.enter_context(network.register_forward_pre_hook(check))
            yield

    @contextmanager
    def _clip_file(self, clip: Clip | None) -> Iterator[str | None]:
        """Write a clip under its hash, since the model's speaker cache is keyed by path."""
        if clip is None or (wav := clip.wav) is None:
            yield None
            return
        self._clips.mkdir(0o700, exist_ok=True)  # the system clears old temporary folders
        path = self._clips / f"{hashlib.sha256(wav).hexdigest()}.wav"
        try:
            path.write_bytes(wav)
            yield str(path)
        finally:
            path.unlink(missing_ok=True)


class _Piece:
    """One call of `IndexTTS2.infer`, with the GPT's `inference_speech` intercepted."""

    def __init__(self, model: Any, job: Job, say: Callable[[Said], None]) -> None:
        self._model, self._text, self._say = model, job.text, say
        self._options = options = NATIVE_DEFAULTS | dict(job.options)
        options |= {name: float(options[name]) for name in _FLOATS if name in options}
        self._torch = import_module("torch")
        self._make_codes = model.gpt.inference_speech
        self._segments = self._split()
        self._begun = self._codes = 0
        self._truncated = False

    def _split(self) -> list[list[int]]:
        tokenizer, options = self._model.tokenizer, self._options
        tokens = tokenizer.tokenize(self._text)
        if not tokens:
            raise LLMBackendRequestError("The model's text normaliser left nothing to say.")
        segments = tokenizer.split_segments(
            tokens, options["max_text_tokens_per_segment"], options["quick_streaming_tokens"]
        )
        return [tokenizer.convert_tokens_to_ids(segment) for segment in segments]

    def speak(self, voice: str | None, emotion: str | None) -> None:
        model, options = self._model, self._options
        windowed = options["streaming_mode"] == "token_window"
        model.gpt.inference_speech = self._speak_in_windows if windowed else self._segment
        try:
            sounds = model.infer(
                voice,
                self._text,
                None,
                emo_audio_prompt=emotion,
                stream_return=True,
                interval_silence=0,
                more_segment_before=options["quick_streaming_tokens"],
                max_mel_tokens=options["max_new_tokens"],
                **{name: options[name] for name in _PASSED if name in options},
            )
            for sound in sounds:
                if not isinstance(sound, list):  # with no pause, infer yields a list instead
                    self._sound(sound.float().numpy().reshape(-1) / 32767)
                    self._end_segment()
        finally:
            del model.gpt.inference_speech

    def _segment(self, *arguments: Any, **settings: Any) -> Any:
        """Generate one segment's codes, and report it as truncated if it has no stop code."""
        torch, options = self._torch, self._options
        if not self._begun and "seed" in options:
            # Seeded only here, since encoding a new clip also draws random numbers.
            torch.manual_seed(options["seed"])
        self._begun += 1
        settings["do_sample"] = options["do_sample"]  # `infer` accepts it, but drops it
        codes, latent = self._make_codes(*arguments, **settings)
        stop, made = self._model.stop_mel_token, codes[0].tolist()
        count = made.index(stop) if stop in made else len(made)
        self._codes += count
        self._say(Report(output_tokens=self._codes, audio_tokens=self._codes))
        if not count:
            self._say(Report(truncated="the model made no sound for a part of the text"))
            raise _Stop
        if stop not in made:
            self._truncated = True
            self._say(Report(truncated=f"it used all of its budget of {count} tokens"))
            codes = torch.cat([codes, codes.new_tensor([[stop]])], 1)  # else `infer` warns too
        return codes, latent

    def _speak_in_windows(self, speaker: Any, text: Any, *arguments: Any, **settings: Any) -> None:
        """Take over from `infer`, which has by now prepared the voice and the emotion."""
        options = self._options
        for segment in self._segments:
            ids = text.new_tensor([segment])
            windows = Windows(
                Vocoder(self._model, speaker, ids, settings["emo_vec"]).decode,
                size=options["token_window_size"],
                hop=options["token_window_hop"],
                context=options["token_window_context"],
                overlap=options["token_window_overlap_ms"] * SAMPLE_RATE // 1000,
            )
            streamer = _Streamer(windows, self._model.stop_mel_token, self._sound)
            self._segment(
                speaker, ids, *arguments, **settings | {"num_beams": 1}, streamer=streamer
            )
            self._sound(windows.finish())
            self._end_segment()
        raise _Stop

    def _sound(self, samples: Samples) -> None:
        if not np.isfinite(samples).all():  # half precision can overflow
            raise LLMBackendRequestError("The model made samples that are not numbers.")
        if len(samples):
            self._say(Audio(samples, SAMPLE_RATE))

    def _end_segment(self) -> None:
        if self._truncated:
            raise _Stop
        if self._begun < len(self._segments):
            pause = self._options["interval_silence_ms"] * SAMPLE_RATE // 1000
            self._sound(np.zeros(pause, np.float32))


class _Streamer:
    """A transformers streamer, which feeds each generated code to the windows."""

    def __init__(self, windows: Windows, stop: int, sound: Callable[[Samples], None]) -> None:
        self._windows, self._stop, self._sound = windows, stop, sound

    def put(self, codes: Any) -> None:
        is_prompt = codes.ndim == 2
        if not is_prompt and (code := int(codes[0])) != self._stop:
            self._sound(self._windows.add(code))

    def end(self) -> None:
        pass
