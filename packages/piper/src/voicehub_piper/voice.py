"""A loaded voice: from text to phonemes, and from those to samples, a window at a time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from voicehub.plugin import End, Options, Samples
from voicehub_kernels import Kernel, find_kernel
from voicehub_phonemes import Parts, prepare, take_cores
from voicehub_piper.decoder import GraphDecoder, KernelDecoder
from voicehub_piper.flow import Flow
from voicehub_piper.level import Level
from voicehub_piper.reader import Reader
from voicehub_piper.work import Work

# In frames of 12 ms. A window is made while the one before it plays, so they may grow.
_FIRST_WINDOW, _GROWTH, _LONGEST_WINDOW = 24, 3, 256
# Less than this is not worth a window of its own, with the context that each needs.
_SHORTEST_REST = 80
# Every language has words for it.
_SOUND_CHECK = "1 2 3 4 5 6 7."


def _windows(frames: int) -> Iterator[tuple[int, int]]:
    start, size = 0, _FIRST_WINDOW
    while start < frames:
        stop = start + size if frames - start > size + _SHORTEST_REST else frames
        yield start, stop
        start, size = stop, min(size * _GROWTH, _LONGEST_WINDOW)


def _build(file: Path, kernel: Kernel | None) -> Parts:
    from voicehub_piper.building import build

    return build(file, kernel)


class LoadedVoice:
    def __init__(self, graph: Path, reader: Reader, device: str, precision: str) -> None:
        self.reader, self.config = reader, reader.config
        kernel = find_kernel(precision) if device == "cpu" else None
        build, variant = partial(_build, kernel=kernel), kernel.key if kernel else ""
        self._prepared = prepared = prepare(graph, build, variant=variant, device=device)
        facts = prepared.facts
        layers = [
            kernel.restore(layer, prepared.arrays[str(number)])
            for number, layer in enumerate(facts["layers"])
            if kernel
        ]
        self._flow = Flow(layers, **facts["flow"]) if "flow" in facts else None
        self._decoder: GraphDecoder | KernelDecoder | None = None
        #: Its bytes in memory, what runs its decoder, and at which precision.
        self.size, self.path, self.precision = prepared.size, "onnxruntime", "exact"
        if "decoder" in prepared.sessions:
            self._decoder = GraphDecoder(prepared.sessions["decoder"], facts["decoder"])
        elif kernel and "decoder" in facts:
            self._decoder = KernelDecoder(layers, facts["decoder"])
            self.path, self.precision = f"kernel ({kernel.name})", kernel.precision
        self._usual_peaks: dict[int | None, float] = {}

    def speak(
        self, phonemes: list[str], options: Options, end: End
    ) -> tuple[list[float], Iterator[Samples]]:
        """The samples at which a sentence's phonemes start and its last ends; and its audio."""
        ids = self.reader.ids(phonemes)
        with take_cores(end) as threads:
            tensors = self._encode(self._inputs(ids, options), end, threads)
        timed = self._prepared.facts["durations"]
        durations = tensors[timed[0]].ravel() if timed else None
        if self._decoder:
            frames = tensors[self._decoder.inputs[0]].shape[-1]
            length, peak = frames * self._decoder.hop, self._usual_peak(options.get("speaker_id"))
            audio = self._decode(tensors, frames, peak, end)
        else:
            samples = next(iter(tensors.values())).ravel()
            length = len(samples)
            audio = iter([Level(0, length).scale(samples, length)])
        if durations is None:
            return [], audio
        starts = np.append(0, durations.cumsum()) * (length / max(durations.sum(), 1))
        return starts[self._places(phonemes, ids)].tolist(), audio

    def _inputs(self, ids: list[int], options: Options) -> dict[str, Any]:
        config = self.config
        scales = [
            options.get("noise_scale", config.noise_scale),
            config.length_scale / options.get("speed", 1),
            options.get("noise_w_scale", config.noise_w_scale),
        ]
        inputs = {"input": [ids], "input_lengths": [len(ids)], "scales": np.array(scales, "f")}
        if config.num_speakers > 1:  # piper-tts 1.3 knows no default speaker
            inputs["sid"] = [options.get("speaker_id", getattr(config, "default_speaker_id", 0))]
        return inputs

    def _places(self, phonemes: list[str], ids: list[int]) -> list[int]:
        """Where each phoneme starts among the ids, which include padding; then the end mark."""
        places, place = [], 1
        for phoneme in phonemes:
            own = self.config.phoneme_id_map.get(phoneme, ())
            places.append(place := ids.index(own[0], place) if own else place)
            place += len(own)
        return [*places, len(ids) - 1]

    def _encode(self, inputs: dict[str, Any], end: End, threads: int) -> dict[str, Any]:
        """The tensors for the decoder, or else the samples; and the durations."""
        results = self._prepared.sessions["encoder"].run(inputs, end, threads)
        tensors = dict(zip(self._prepared.facts["outputs"], results, strict=True))
        if self._flow and self._decoder:
            with Work(threads, end) as work:
                tensors[self._decoder.inputs[0]] = self._flow.run(tensors, work)
        return tensors

    def _decode(
        self, tensors: dict[str, Any], frames: int, usual_peak: float, end: End
    ) -> Iterator[Samples]:
        assert self._decoder
        hop = self._decoder.hop
        level = Level(usual_peak, frames * hop)
        for start, stop in _windows(frames):
            # One frame more, so that the gain can fall before a peak that opens the next window.
            with take_cores(end) as threads:
                samples = self._decoder.decode(tensors, start, stop + 1, end, threads)
            yield level.scale(samples, (stop - start) * hop)

    def _usual_peak(self, speaker: int | None) -> float:
        """How loud this speaker's sentences are, as one of them shows."""
        if speaker not in self._usual_peaks:
            phonemes = [phoneme for part in self.reader.phonemize(_SOUND_CHECK) for phoneme in part]
            known = [phoneme for phoneme in phonemes if phoneme in self.config.phoneme_id_map]
            options = {"noise_scale": 0, "noise_w_scale": 0}
            options |= {} if speaker is None else {"speaker_id": speaker}
            inputs = self._inputs(self.reader.ids(known), options)
            # Named by its inputs, since the voice's settings may change while its graph does not.
            peak = self._prepared.remember(f"peak of {inputs}", partial(self._peak, inputs))
            self._usual_peaks[speaker] = peak
        return self._usual_peaks[speaker]

    def _peak(self, inputs: dict[str, Any]) -> float:
        assert self._decoder
        with take_cores(end := End()) as threads:
            tensors = self._encode(inputs, end, threads)
            samples = self._decoder.decode(tensors, 0, _LONGEST_WINDOW, end, threads)
        return float(abs(samples).max())
