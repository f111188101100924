"""A stand-in for the makers' `IndexTTS2`. `tests/indextts` runs the same tests on the real one."""

import re
import sys
import time
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import torch

STOP = 8193


@dataclass
class Script:
    """Tells a model how many codes to make, and records what it is asked."""

    folder: Path
    #: For each segment in turn; the last holds for the rest.
    codes: list = field(default_factory=lambda: [50])
    step_seconds: float = 0
    built: list = field(default_factory=list)
    #: The settings of each segment's generation, and the number of each step made.
    segments: list = field(default_factory=list)
    steps: list = field(default_factory=list)
    clips_read: int = 0

    def begin(self, settings):
        self.segments.append(settings)
        self._limit, self._step = self.codes.pop(0) if self.codes[1:] else self.codes[0], 0

    def ends(self):
        """Whether this step gives the stop code."""
        time.sleep(self.step_seconds)
        self.steps.append(self._step)
        self._step += 1
        return self._step > self._limit


class Tokenizer:
    unk_token_id = 2

    def tokenize(self, text):
        return re.findall(r"\w+|\S", text)

    def convert_tokens_to_ids(self, tokens):
        return [3 if token.isascii() else self.unk_token_id for token in tokens]

    def split_segments(self, tokens, most, quick_streaming_tokens=0):
        return [tokens[start : start + most] for start in range(0, len(tokens), most)]


class Gpt(torch.nn.Module):
    def __init__(self, script):
        super().__init__()
        self.script, self.inference_model = script, torch.nn.Identity()

    def get_conditioning(self, speaker, lengths):
        return speaker

    def forward(self, speaker, text, text_length, codes, codes_length, emotion, **settings):
        return torch.zeros(1, codes.shape[1], 1) + speaker.mean() + settings["emo_vec"]

    def inference_speech(self, speaker, text, emotion, *, streamer=None, **settings):
        self.script.begin(settings)
        assert isinstance(settings["repetition_penalty"], float)
        assert not streamer or settings["num_beams"] == 1
        put = streamer.put if streamer else lambda _: None
        put(torch.ones(1, 9))
        codes = []
        while len(codes) < settings["max_generate_length"] and STOP not in codes:
            code = self.inference_model(torch.randint(8192 if settings["do_sample"] else 1, (1,)))
            codes.append(STOP if self.script.ends() else int(code))
            put(torch.tensor(codes[-1:]))
        return torch.tensor([codes]), speaker


class Flow:
    estimator = torch.nn.Identity()

    def inference(self, condition, *_, **__):
        return self.estimator(condition).transpose(1, 2)


def stretch(states, frames, *_):
    return [torch.nn.functional.interpolate(states.transpose(1, 2), int(frames)).transpose(1, 2)]


class IndexTTS2:
    script = None

    def __init__(self, **settings):
        print(">> weights restored")
        self.script.built.append(settings)
        self.gpt, self.tokenizer, self.stop_mel_token = Gpt(self.script), Tokenizer(), STOP
        self.qwen_emo = SimpleNamespace(model=torch.nn.Identity())
        stages = {"cfm": Flow(), "gpt_layer": torch.nn.Identity(), "length_regulator": stretch}
        self.s2mel = SimpleNamespace(models=stages)
        self.semantic_codec = SimpleNamespace(quantizer=SimpleNamespace(vq2emb=lambda c: c / 20000))
        self.bigvgan = lambda mel: mel.repeat_interleave(256, 2)
        self.cache_s2mel_prompt, self.cache_mel = torch.zeros(1, 5, 1), torch.zeros(1, 1, 5)
        self.cache_s2mel_style = self._path = None

    def infer(self, clip, text, output_path, *, max_mel_tokens, interval_silence, **settings):
        print(">> starting inference:", text)
        print(text, file=sys.stderr)
        if clip != self._path:
            self.script.clips_read += 1
            torch.rand(1)
            self._path, self._speaker = clip, torch.full((1, 1, 1), self._mark(clip))
        emotion = self._mark(settings["emo_audio_prompt"]) + sum(settings.get("emo_vector", [])) / 9
        emotion += 0.01 * settings.get("use_emo_text", 0)
        emotion *= settings.get("emo_alpha", 1)
        sampling = {"num_beams": 3, "repetition_penalty": 10.0} | settings | {"do_sample": True}
        tokens = self.tokenizer.tokenize(text)
        for part in self.tokenizer.split_segments(tokens, settings["max_text_tokens_per_segment"]):
            ids = torch.tensor([self.tokenizer.convert_tokens_to_ids(part)])
            codes, speaker = self.gpt.inference_speech(
                *(self._speaker, ids, None),
                **{"emo_vec": emotion, "max_generate_length": max_mel_tokens, **sampling},
            )
            if codes[0, -1] != STOP:
                warnings.warn("generation stopped", RuntimeWarning, stacklevel=1)
            codes = codes[codes != STOP][None]
            states = codes[..., None] / 20000 + (speaker.mean() + emotion)
            [frames] = stretch(states, (torch.tensor(codes.shape[1]) * 1.72).long())
            sound = 32767 * self.bigvgan(self.s2mel.models["cfm"].inference(frames))[0]
            yield sound
            yield torch.zeros(1, interval_silence * 22050 // 1000) if interval_silence else [sound]

    def _mark(self, clip):
        return sum(Path(clip).read_bytes()) % 97 / 1000 if clip else 0.0
