"""Speaks a sentence at a time."""

import json
import threading
from collections.abc import Container, Generator
from functools import cached_property
from typing import Any

import numpy as np

from voicehub import InvalidInputError, VoiceHubError
from voicehub.options import language_code
from voicehub.plugin import Audio, Job, Options, Report, Samples, Target, Word
from voicehub_kokoro.files import Files
from voicehub_kokoro.graph import SAMPLE_RATE, Graph
from voicehub_kokoro.phonemes import LANGUAGES, Reader, phonemizer
from voicehub_kokoro.voices import blend, language_of, read_styles
from voicehub_phonemes import OnnxAdapter, Pronouncer


class Kokoro(OnnxAdapter):
    sample_rate = SAMPLE_RATE

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._files = Files(target.location, self.revision)
        self._readers: dict[str, Reader] = {}
        self._graphs: dict[str, Graph] = {}
        self._lock = threading.Lock()

    def check(self, options: dict[str, Any]) -> None:
        phonemizer(self.voice_language(options))  # it may need an extra

    def voice_language(self, options: Options) -> str:
        own = language_of(next(iter(self._blend(options))))
        code = language_code(options.get("language", "")) or own
        return next((name for name in (own, *LANGUAGES) if name.startswith(code)), code)

    def alphabet(self, options: Options) -> Container[str]:
        return phonemizer(self.voice_language(options)).alphabet

    def pronouncer(self, options: Options) -> Pronouncer:
        return self._reader(options).pronouncer

    def phonemes(self, text: str, options: Options) -> str:
        return " ".join(self._reader(options).utterances(text))

    def load(self, options: Options) -> None:
        self._reader(options)
        if not options:  # every call waits for this, so what one of them names is left to it
            self.confirm(options)

    def confirm(self, options: Options) -> None:
        self._styles(options)
        self._graph(options)

    def start(self, job: Job) -> Generator[Audio | Word | Report, None, None]:
        options, position = job.options, 0
        graph, styles = self._graph(options), self._styles(options)
        reader = self._reader(options)
        timer = reader.timer(job.text) if job.word_timings else None
        yield self.report(graph.path, graph.precision)
        for phonemes in reader.utterances(job.text):
            ids = [self._symbols[phoneme] for phoneme in phonemes]
            edges, samples = graph.speak(ids, styles, options.get("speed", 1), job.end)
            if timer:
                yield from timer.advance([(position + edge) / SAMPLE_RATE for edge in edges])
            position += len(samples)
            yield Audio(samples, SAMPLE_RATE)

    def list_voices(self) -> list[str]:
        return self._files.offered()

    def is_on_disk(self, options: Options) -> bool:
        voices = (f"voices/{name}.bin" for name in self._blend(options))
        graph = self._files.graph(options.get("quantized"))
        return all(map(self._files.on_disk, ("tokenizer.json", graph, *voices)))

    @cached_property
    def _symbols(self) -> dict[str, int]:
        tokenizer = json.loads(self._files.find("tokenizer.json").read_bytes())
        return dict(tokenizer["model"]["vocab"])

    def _reader(self, options: Options) -> Reader:
        if (language := self.voice_language(options)) not in self._readers:
            self._readers[language] = Reader(language, self._symbols)
        return self._readers[language]

    def _blend(self, options: Options) -> dict[str, float]:
        return blend(options.get("voice", "default"), self._files.voices())

    def _styles(self, options: Options) -> Samples:
        shares = self._blend(options)
        each = [read_styles(self._files.find(f"voices/{name}.bin")) for name in shares]
        styles: Samples = np.average(each, 0, list(shares.values())).astype(np.float32)
        return styles

    def _graph(self, options: Options) -> Graph:
        name = self._files.graph(options.get("quantized"))
        if graph := self._graphs.get(name):
            return graph
        file = self._files.find(name)  # it may download, so no lock is held
        with self._lock:
            if name not in self._graphs:
                try:
                    self._graphs[name] = Graph(file, self.device, self.precision)
                except (OSError, ImportError, VoiceHubError):
                    raise
                except Exception as error:  # onnxruntime's errors share no narrower base
                    raise InvalidInputError(f"{file} is not Kokoro's graph: {error}") from error
            return self._graphs[name]
