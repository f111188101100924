"""A loaded voice: from text to phonemes, and from those to samples, a window at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from voicehub.plugin import End, OnnxSession, Options, Samples
from voicehub_piper.level import Level
from voicehub_piper.reader import Reader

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


class LoadedVoice:
    def __init__(self, graph: Path, reader: Reader) -> None:
        import onnx

        from voicehub_piper.graph import cut_off_decoder

        self.reader, self.config = reader, reader.config
        model = onnx.load(graph, "protobuf")
        durations = [node.output[0] for node in model.graph.node if node.op_type == "Ceil"]
        self._timed, self._decoder = len(durations) == 1, cut_off_decoder(model)
        outputs = self._decoder.inputs if self._decoder else [model.graph.output[0].name]
        self._session = OnnxSession(model, outputs + durations * self._timed)
        self._usual_peaks: dict[int | None, float] = {}

    def speak(
        self, phonemes: list[str], options: Options, end: End
    ) -> tuple[list[float], Iterator[Samples]]:
        """The samples at which a sentence's phonemes start and its last ends; and its audio."""
        ids = self.reader.ids(phonemes)
        tensors = self._session.run(self._inputs(ids, options), end)
        durations = tensors.pop().ravel() if self._timed else None
        if self._decoder:
            length = tensors[0].shape[-1] * self._decoder.hop
            audio = self._decode(tensors, self._usual_peak(options.get("speaker_id")), end)
        else:
            length = tensors[0].size
            audio = iter([Level(0, length).scale(tensors[0].ravel(), length)])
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

    def _decode(self, tensors: list[Any], usual_peak: float, end: End) -> Iterator[Samples]:
        assert self._decoder
        frames, hop = tensors[0].shape[-1], self._decoder.hop
        level = Level(usual_peak, frames * hop)
        for start, stop in _windows(frames):
            # One frame more, so that the gain can fall before a peak that opens the next window.
            samples = self._decoder.decode(tensors, start, stop + 1, end)
            yield level.scale(samples, (stop - start) * hop)

    def _usual_peak(self, speaker: int | None) -> float:
        """How loud this speaker's sentences are, as one of them shows."""
        assert self._decoder
        if speaker not in self._usual_peaks:
            phonemes = [phoneme for part in self.reader.phonemize(_SOUND_CHECK) for phoneme in part]
            known = [phoneme for phoneme in phonemes if phoneme in self.config.phoneme_id_map]
            options = {"noise_scale": 0, "noise_w_scale": 0}
            options |= {} if speaker is None else {"speaker_id": speaker}
            inputs = self._inputs(self.reader.ids(known), options)
            tensors = self._session.run(inputs, End())
            samples = self._decoder.decode(tensors, 0, _LONGEST_WINDOW, End())
            self._usual_peaks[speaker] = float(abs(samples).max())
        return self._usual_peaks[speaker]
