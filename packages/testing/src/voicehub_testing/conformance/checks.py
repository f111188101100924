"""The checks that every family must pass."""

from __future__ import annotations

import gc
import json
import logging
import re
import subprocess
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
import pytest
from jsonschema import Draft202012Validator

import voicehub
from voicehub.internal import adapter_of, get_family
from voicehub.plugin import Samples
from voicehub_testing.conformance.midway import crash, interrupted, kill, stall
from voicehub_testing.conformance.subject import Subject
from voicehub_testing.conformance.values import examples
from voicehub_testing.conformance.wire import half, in_odd_pieces
from voicehub_testing.replies import Reply

_HEAVY = {"av", "grpc", "httpx", "numpy", "onnxruntime", "scipy", "torch", "transformers"}
_KEY, _HEADER = "key-5ecret-0001", "header-5ecret-0002"
_rigged = pytest.mark.usefixtures("_rig")
_both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


class FamilyConformance(Subject):
    """Subclass this as `TestSomething`, and set `model_type`. `Subject` has the other settings."""

    def test_no_check_is_overridden_without_a_reason(self) -> None:
        """A subclass that replaces or removes a check says why, in `overridden`."""
        checks = {n: f for n, f in vars(FamilyConformance).items() if n.startswith("test_")}
        replaced = {name for name in checks if getattr(type(self), name) is not checks[name]}
        explained = {name for name, reason in self.overridden.items() if reason.strip()}
        assert replaced <= explained, (
            f"Say in `overridden` why you replace {', '.join(sorted(replaced - explained))}."
        )
        assert explained <= replaced, (
            f"`overridden` names no replaced check: {', '.join(sorted(explained - replaced))}."
        )

    def test_the_record(self) -> None:
        """Each backend has one record, and the family claims only its own checkpoints."""
        family = get_family(self.model_type)
        backends = [record.backend for record in family.records]
        assert 0 < len(backends) == len(set(backends)), "There must be one record for each backend."
        assert family.default_backend in (None, *backends), "default_backend has no record."
        assert not set(family.blockers) & set(backends), "A backend has a record and a blocker."
        assert all(alias.backend in backends for alias in family.request_aliases), (
            "A request alias names a backend that has no record."
        )
        if family.claims:
            default = family.default_checkpoint
            assert not default or re.search(family.claims, default, re.IGNORECASE), (
                "The family does not claim its own default checkpoint."
            )
            assert not re.search(family.claims, "someone/else-7b", re.IGNORECASE), (
                "The family claims checkpoints that are not its own."
            )

    def test_the_schema_is_valid_and_closed(self, backend: str) -> None:
        """Every option has a type and a description, and no object takes unknown keys."""
        schema = voicehub.get_llm_backend_support(self.model_type, backend)[0].schema
        Draft202012Validator.check_schema(json.loads(json.dumps(schema, allow_nan=False)))
        for name, rules in schema["properties"].items():
            assert rules.get("description"), f"{name} has no description."
            assert _is_closed(rules), f"{name} takes anything: give each part a type, and close it."
            if "default" in rules:
                Draft202012Validator(rules).validate(rules["default"])

    def test_listing_it_imports_nothing_heavy(self) -> None:
        """Loading the entry point does not import numpy, torch or the like."""
        program = (
            "import sys, voicehub.internal; voicehub.internal.get_family(sys.argv[1]); "
            "print(*sys.modules)"
        )
        command = [sys.executable, "-c", program, self.model_type]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        heavy = sorted(_HEAVY & set(done.stdout.split()))
        assert not heavy, f'The entry point imports {heavy}. Name the adapter as "module:Class".'

    @_rigged
    def test_it_speaks_what_is_asked(self) -> None:
        """The first check that speaks, so that a plain failure is shown with its own error."""
        model, arguments = next(self._accepted())

        def speak(**changes: Any) -> Samples:
            return self._speak(model, arguments | changes, stream=False)

        samples = speak()
        peak = np.abs(samples).max()
        # Random weights may overshoot, but not as 16-bit integers do.
        assert peak < 100, f"The samples reach {peak:.0f}. They must be floats from -1 to 1."
        if self._over_http and not model.uses_llm_token_backend:
            # Neighbouring samples of a tone are alike. Those of misread bytes are not.
            assert samples[1:] @ samples[:-1] >= 0.3 * (samples @ samples), (
                "The speech is noise. Check the byte order and offset, and answer with speech_pcm."
            )
        is_steady = self._backend == "native" and not model.support.can_skip_words
        if self._over_http or is_steady:  # a stand-in's or a tiny model's sound would prove nothing
            self._wire.sent()  # forgets the request above, which would set the first text apart
            texts = (f"{arguments['text']} {end}" for end in ("Go.", "Come in."))
            one, other = (self.effect(speak(text=text)) for text in texts)
            assert one != other, "The text's last sentence is dropped."
        if is_steady and (rules := model.support.schema["properties"].get("speed")):
            speeds = self.values.get("speed") or examples(rules)
            fast, slow = (len(speak(speed=pick(speeds))) for pick in (max, min))
            assert fast <= slow, "A higher speed gives longer speech."

    @_rigged
    def test_the_option_changes_the_request(self, option: str) -> None:
        """Two values of an option have different effects, so it is not dropped."""
        if option in self.untestable:
            pytest.skip(self.untestable[option])
        tried = False
        for model, arguments in self._accepted():
            rules = model.support.schema["properties"][option]
            takes_own = option == "voice" and option not in self.values
            voices = self._own_voices(model) if takes_own else []
            values = self.values.get(option) or examples(rules, voices)
            effects = [self._effects(model, {**arguments, option: value}) for value in values]
            taken = [effect for effect in effects if effect]
            if len(taken) > 1:
                again = self._effects(model, {**arguments, option: values[effects.index(taken[0])]})
                assert again == taken[0], "One call made twice differs. Make `calls` repeatable."
                assert taken.count(taken[0]) < len(taken), f"{option} is accepted, and dropped."
            # If a call accepts only one of the valid values, refusing the others counts too.
            valid = option in self.values or "enum" in rules or rules.get("type") == "boolean"
            valid |= len(voices) == 1
            tried |= len(taken) > 1 or (valid and 0 < len(taken) < len(values))
            tried |= len(taken) == len(rules.get("enum", ())) == 1  # there is no other to try
        assert tried, f"No call takes two values of {option}. Add to `calls` or to `values`."

    def _effects(self, model: voicehub.TTSModel, arguments: dict[str, Any]) -> list[object]:
        effects = []
        for stream in (False, True):
            try:
                audio = self._speak(model, arguments, stream)
            except (voicehub.LLMBackendCompatibilityError, voicehub.InvalidInputError):
                return []
            except (voicehub.LLMBackendRequestError, voicehub.OptionalDependencyError):
                audio = np.zeros(0, np.float32)  # the fake need not honour it
            effects.append(self.effect(audio))
        return effects

    @_rigged
    @_both_ways
    def test_the_audio_is_the_same_however_the_bytes_are_cut(self, stream: bool) -> None:
        """The samples do not depend on the size of the reads, or on streaming."""
        self._need_http()
        model, arguments = next(self._accepted())
        whole = self._speak(model, arguments, stream=False)
        assert whole.any(), "The speech is silent."
        self._speak(model, arguments, stream)
        self._wire.spoil = in_odd_pieces
        cut = self._speak(model, arguments, stream)
        assert self._wire.spoilt, "No reply was cut."
        assert len(cut) == len(whole), f"{len(whole)} samples became {len(cut)}."
        assert np.allclose(cut, whole, atol=1e-4), "The samples changed."

    @_rigged
    @_both_ways
    def test_a_cut_reply_raises(self, stream: bool) -> None:
        """Half of a reply is an error, whether the connection breaks or ends cleanly."""
        self._need_http()
        model, arguments = next(self._accepted())
        self._speak(model, arguments, stream)
        for breaks in (True, False) if self.marks_its_end else (True,):
            self._wire.spoil = half(breaks=breaks)
            with pytest.raises(voicehub.LLMBackendRequestError):
                self._speak(model, arguments, stream)

    @_rigged
    def test_closing_releases_everything(self) -> None:
        """No request, connection or thread outlives a closed stream and model."""
        model, arguments = next(self._accepted())
        with model:  # libraries start threads of their own on first use
            self._speak(model, arguments, stream=True)
        before = set(threading.enumerate())
        model, arguments = next(self._accepted())
        self._wire.spoil = half(3600.0)
        with ThreadPoolExecutor() as pool, model, model.stream(**arguments) as stream:
            if self._over_http:
                listening = pool.submit(list, stream)
                self._eventually(lambda: self._wire.spoilt or listening.done(), "Nothing was sent.")
                stream.close()
                listening.result()
                self._eventually(lambda: self._wire.spoilt[0].aborted, "The request goes on.")
            else:
                next(stream)
        gc.collect()
        self._eventually(
            lambda: all(socket.fileno() < 0 for socket in self._wire.sockets),
            "A connection is still open.",
        )
        self._eventually(lambda: set(threading.enumerate()) <= before, "A thread is still running.")

    @_rigged
    def test_a_take_that_dies_half_way_raises(self) -> None:
        """An engine that raises, or whose program is killed, is an error, and is survived."""
        self._need_native()
        model, arguments = next(self._accepted())
        speaks_as_before = self._remember(model, arguments)
        with interrupted(adapter_of(model), crash) as midway, suppress(voicehub.VoiceHubError):
            self._speak(model, arguments, stream=True)
            pytest.fail("The engine raised, and the take was passed off as whole.", pytrace=False)
        speaks_as_before()
        if not midway.programs:
            return
        # More speech than a pipe holds, or the program would end before it could be killed.
        arguments["text"] = " ".join([arguments["text"]] * 4)
        whole = self._speak(model, arguments, stream=True)
        with interrupted(adapter_of(model), kill) as midway, suppress(voicehub.VoiceHubError):
            heard = self._speak(model, arguments, stream=True)
            assert not midway.killed or len(heard) >= len(whole), (
                "Its program was killed, and the take was passed off as whole. Check the status."
            )

    @_rigged
    def test_a_cancel_stops_the_take(self) -> None:
        """A take that is cancelled half way leaves nothing running, and the next one is sound."""
        self._need_native()
        model, arguments = next(self._accepted())
        with model:
            speaks_as_before = self._remember(model, arguments)
        before = set(threading.enumerate())
        with interrupted(adapter_of(model), stall) as midway:
            with ThreadPoolExecutor() as pool, model.stream(**arguments) as stream:
                listening = pool.submit(list, stream)
                while not (midway.reached.wait(0.01) or listening.done()):
                    pass
            listening.result()
            self._eventually(midway.closed.is_set, "The take goes on. Stop it through job.end.")
        try:
            speaks_as_before()
            model.close()
            self._eventually(lambda: not midway.running(), "Its program is still running.")
        finally:
            for program in midway.running():
                program.kill()
                program.wait()
        gc.collect()
        self._eventually(lambda: set(threading.enumerate()) <= before, "A thread is still running.")

    def _remember(self, model: voicehub.TTSModel, arguments: dict[str, Any]) -> Callable[[], None]:
        """A check that the model still speaks, and as it does now if it repeats itself."""
        first, second = (self._speak(model, arguments, stream=True) for _ in range(2))

        def check() -> None:
            later = self._speak(model, arguments, stream=True)
            if np.array_equal(first, second):
                assert np.array_equal(later, first), "The unfinished take changed the next one."

        return check

    @_rigged
    def test_a_device_that_is_not_there_is_refused(self) -> None:
        """`device` is used or refused, so that nobody waits on a CPU for the GPU they asked for."""
        self._need_native()
        model, arguments = next(self._accepted())
        with suppress(voicehub.VoiceHubError):
            self._open({"checkpoint": model.checkpoint}, device="cuda:99").generate(**arguments)
            pytest.fail("It spoke on cuda:99. Use self.target.device, or refuse it.", pytrace=False)

    def _eventually(self, condition: Any, otherwise: str) -> None:
        try:
            self._engine.wait_until(condition)
        except TimeoutError:
            pytest.fail(otherwise, pytrace=False)

    @_rigged
    def test_no_secret_shows(
        self, capfd: pytest.CaptureFixture[str], caplog: pytest.LogCaptureFixture
    ) -> None:
        """The key and the headers' values are in no error, log, output, URL or metadata."""
        if self._backend == "native":
            pytest.skip("The native backend is given no secret.")
        caplog.set_level(logging.DEBUG)
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            model, arguments = next(self._accepted(api_key=_KEY, headers={"X-Team": _HEADER}))
            output = model.generate(**arguments)
            shown: list[object] = [model, model.llm_backend_config, output.metadata]
            shown.append(model.launch_command())
            with suppress(voicehub.LLMBackendRequestError):
                shown.append(model.probe())
            shown += [(request.path, request.body[:100_000]) for request in self._wire.requests]
            for status in (401, 200) if self._over_http else ():
                echo = Reply.error(status, f"Bad key Bearer {_KEY}, or team {_HEADER}")
                self._wire.spoil = lambda *_, echo=echo: echo
                with pytest.raises(voicehub.LLMBackendRequestError) as failure:
                    model.generate(**arguments)
                shown += traceback.format_exception(failure.value)
        for seen in map(str, [*shown, *warned, caplog.text, *capfd.readouterr()]):
            assert _KEY not in seen, f"The key shows in: {seen[:500]}"
            assert _HEADER not in seen, f"A header's value shows in: {seen[:500]}"


def _is_closed(rules: dict[str, Any]) -> bool:
    if rules.get("type") == "object":
        parts = rules.get("properties", {}).values()
        return rules.get("additionalProperties") is False and all(map(_is_closed, parts))
    if rules.get("type") == "array":
        return _is_closed(rules.get("items", {}))
    return "type" in rules or "enum" in rules
