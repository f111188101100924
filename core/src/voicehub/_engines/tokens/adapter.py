"""The adapter that token families subclass: they bring a prompt and a codec, and no I/O."""

import json
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol

from voicehub._contract.adapter import Adapter, Target
from voicehub._contract.messages import EngineInfo, Exchange, Flow, Job, Query, Report
from voicehub._contract.tokens import LanguageModel, TokenGenerationRequest
from voicehub._engines.common.probe import launch_command, probe
from voicehub._engines.tokens.checkpoint import Checkpoint
from voicehub._engines.tokens.engines import ENGINES, SAMPLING, TokenReader, context_length_in
from voicehub._media.text.measure import slow_seconds
from voicehub._registry.records import LLMBackendSupport
from voicehub._schema.options import REVISION
from voicehub._types import Audio, Options
from voicehub.errors import GarbledSpeechError, LLMBackendRequestError

_SPARE_TOKENS = 128


def token_record(
    model_type: str, backend: str, checkpoint_family: str, **fields: Any
) -> LLMBackendSupport:
    """The record of a pairing on the token transport. `fields` are `LLMBackendSupport`'s."""
    names = ENGINES[backend].name, checkpoint_family
    return LLMBackendSupport(model_type, backend, ("tokens",), "tokens", *names, **fields)


class TokenDecoder(Protocol):
    """Turns one take's tokens into audio. The stop token never reaches it."""

    def feed(self, token: int, /) -> Iterable[Audio]:
        """Raise `GarbledSpeechError` for a token that cannot be at this place."""

    def finish(self) -> Iterable[Audio]:
        """Drain what is held back; only then raise if the tokens ended in mid-frame."""


@dataclass(frozen=True)
class Prompt:
    """The token ids that ask for one piece, and the decoder for the tokens that come back."""

    ids: Sequence[int]
    decoder: TokenDecoder
    #: Added to the output's metadata.
    details: Mapping[str, Any] = field(default_factory=dict)


class TokenAdapter(Adapter):
    """Runs a family's prompts on vLLM, on SGLang or in this process."""

    computes = True
    takes_settings: ClassVar[Options] = {"revision": REVISION}
    #: False for a codec that must see all of a piece's tokens. It is streamed piece by piece.
    streams = True
    default_codec: str
    tokens_per_second: float
    stop_id: int
    #: Ids from here up are not text.
    first_control_id: int
    #: The least vocabulary that holds every audio token.
    vocabulary_size: int
    #: Ids and their names, by which a tokenizer is known to be this family's.
    landmarks: Mapping[int, str]
    #: The length that the model was trained for, where its config claims more.
    context_length = 2**31

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._engine = ENGINES.get(target.config.backend)
        self._defaults = target.support.defaults
        self.install_commands = (self._engine.install,) if self._engine else ()
        if target.language_model:
            self.concurrency = 1  # its requests only take turns

    def load_codec(self, name: str, device: str) -> None:
        """Load the codec, from a folder or a Hugging Face repository, onto a torch device."""
        raise NotImplementedError

    def prompt(self, job: Job) -> Prompt:
        """The family's prompt for this job."""
        raise NotImplementedError

    def check(self, options: dict[str, Any]) -> None:
        if self._engine:
            for name, value in self._engine.presets(self.target.config.extra_body).items():
                options.setdefault(name, value)
        if ("reference_audio" in options) != ("reference_text" in options):
            self.refuse("takes reference_audio and reference_text together.")
        if "seed" in options and self._engine and self._engine.seed_caveat:
            self.warn(self._engine.seed_caveat)

    def confirm(self, options: Options) -> Flow[None]:
        if options.get("min_p") and self.target.config.backend == "sglang":
            return self._confirm_min_p()
        return None

    def _confirm_min_p(self) -> Generator[Query, Any, None]:
        with suppress(LLMBackendRequestError):  # the request itself will meet any real failure
            info = yield Query("/server_info")
            if '"enable_deterministic_inference": true' in json.dumps(info):
                self.refuse("is in deterministic mode, where min_p would kill the server.")

    def load(self, options: Options) -> None:
        self._checkpoint = checkpoint = Checkpoint(self.target.location, self.revision)
        self._check_vocabulary(checkpoint)
        self.context_length = min(self.context_length, checkpoint.context_length)
        self.load_codec(self.target.codec or self.default_codec, self.target.device)
        if self.target.language_model:
            self.target.language_model.load()

    def _check_vocabulary(self, checkpoint: Checkpoint) -> None:
        wrong = f"cannot use {self.target.checkpoint}: its vocabulary does not match."
        if checkpoint.vocabulary_size < self.vocabulary_size:
            self.refuse(
                f"{wrong} It has {checkpoint.vocabulary_size} tokens, not {self.vocabulary_size}."
            )
        for token, name in self.landmarks.items():
            actual = checkpoint.tokenizer.id_to_token(token) or ""
            moved = checkpoint.tokenizer.token_to_id(name) is not None
            # A stand-in tokenizer need not name the control tokens, if its size is right.
            larger = checkpoint.vocabulary_size > self.vocabulary_size + _SPARE_TOKENS
            if actual != name and (moved or larger or actual.startswith("<")):
                self.refuse(f"{wrong} Token {token} is {actual!r}, not {name!r}.")

    def tokenize(self, text: str) -> list[int]:
        """The ids of plain text. Text that spells a control token is refused."""
        encoded = self._checkpoint.tokenizer.encode(text, add_special_tokens=False)
        ids: list[int] = encoded.ids
        for token, spelt in zip(ids, encoded.tokens, strict=True):
            if token >= self.first_control_id and spelt.startswith("<"):
                self.refuse(f"would take {spelt!r} in the text for a control token.")
        return ids

    def _request(self, job: Job, ids: Sequence[int]) -> TokenGenerationRequest:
        size = self._checkpoint.vocabulary_size
        if outside := [token for token in ids if not 0 <= token < size]:  # it would kill SGLang
            self.refuse(f"made the token {outside[0]}, outside the vocabulary of {size}.")
        options = {**self._defaults, **job.options}
        room = self.context_length - len(ids) - 1
        wanted = round(slow_seconds(job.text) * self.tokens_per_second)
        budget = options.get("max_new_tokens", min(wanted, room))
        if not 0 < budget <= room:
            self.refuse(
                f"has a context of {self.context_length} tokens, and the prompt takes {len(ids)}. "
                "Lower max_new_tokens or piece_chars, or shorten any clip."
            )
        sampling = {name: options[name] for name in SAMPLING if name in options}
        return TokenGenerationRequest(ids, budget, stop_token_ids=[self.stop_id], **sampling)

    def start(self, job: Job) -> Exchange | Generator[Audio | Report, None, None]:
        prompt = self.prompt(job)
        request = self._request(job, prompt.ids)
        speech = _Speech(prompt, request, {self.stop_id, *self._checkpoint.end_ids})
        if self.target.language_model:
            return speech.spoken_by(self.target.language_model)
        engine = ENGINES[self.target.config.backend]
        body = engine.body(request, self.target.config) | {"stream": job.stream and self.streams}
        return Exchange(
            engine.path,
            json=body,
            reader=lambda headers: _Reply(TokenReader(engine, headers), speech),
            streamed=body["stream"],
        )

    def diagnose(self, error: LLMBackendRequestError) -> LLMBackendRequestError:
        # An engine may have been started with a shorter context than the checkpoint's.
        if length := context_length_in(str(error)):
            self.context_length, error.retry_after = min(self.context_length, length), 0
        return error

    def probe(self) -> Flow[EngineInfo]:
        return probe(self.target.config) if self._engine else super().probe()

    def launch_command(self) -> str | None:
        if self._engine is None:
            return None
        # vLLM starts only if a whole context fits in memory, and is within the config's.
        context = type(self).context_length
        with suppress(OSError, ValueError, LookupError, TypeError):
            config = json.loads(Path(self.target.location, "config.json").read_bytes())
            context = min(context, config["max_position_embeddings"])
        limit = f" {self._engine.context_flag} {context}" if context < 2**31 else ""
        pin = f" --revision {self.revision}" if self.revision else ""
        return launch_command(self._engine.launch, self.target) + limit + pin


class _Speech:
    """One take, from its tokens to its audio, wherever the tokens come from."""

    def __init__(self, prompt: Prompt, request: TokenGenerationRequest, stops: set[int]) -> None:
        self._prompt, self._request, self._stops = prompt, request, stops
        self._count, self._stopped = 0, False

    def feed(self, tokens: Iterable[int]) -> Iterator[Audio]:
        for token in tokens:
            self._stopped |= token in self._stops
            if not self._stopped:
                self._count += 1
                yield from self._prompt.decoder.feed(token)

    def finish(self, reason: str | None) -> Iterator[Audio | Report]:
        budget = self._request.max_new_tokens
        if reason not in ("stop", "length"):
            raise LLMBackendRequestError(f"The engine gave up (finish reason {reason!r}).")
        cut = not self._stopped and (reason == "length" or self._count >= budget)
        yield Report(
            len(self._request.prompt_token_ids),
            self._count + self._stopped,
            f"it used all of its budget of {budget} tokens" if cut else None,
            audio_tokens=self._count,
            details={"max_new_tokens": budget, **self._prompt.details},
        )
        try:
            yield from self._prompt.decoder.finish()
        except GarbledSpeechError:
            if not cut:  # a cut may fall anywhere in a frame
                raise

    def spoken_by(self, model: LanguageModel) -> Generator[Audio | Report, None, None]:
        tokens = model.generate(self._request)
        try:
            while True:
                yield from self.feed([next(tokens)])
                yield Report()  # a chance to be cancelled, although there is no audio yet
        except StopIteration as end:
            yield from self.finish(end.value)
        finally:
            tokens.close()


class _Reply:
    def __init__(self, reader: TokenReader, speech: _Speech) -> None:
        self._reader, self._speech = reader, speech

    def feed(self, data: bytes) -> Iterator[Audio]:
        return self._speech.feed(self._reader.feed(data))

    def finish(self) -> Iterator[Audio | Report]:
        yield from self._speech.feed(self._reader.finish())
        yield from self._speech.finish(self._reader.finish_reason)
