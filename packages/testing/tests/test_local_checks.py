"""The kit passes a sound engine in the process, and catches each way in which one is not."""

import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from queue import Queue

import pytest

import voicehub
from voicehub import options as o
from voicehub.plugin import Adapter, Audio, PcmDecoder, speech_record
from voicehub_testing import FakeEngine
from voicehub_testing.conformance import FamilyConformance

#: Writes as much as speech would take. For the kit's own text, a pipe holds all of that.
PROGRAM = "import sys; sys.stdout.buffer.write(sys.argv[1].encode() * 1000 * len(sys.argv[2]))"
DIES, CANCEL = "test_a_take_that_dies_half_way_raises", "test_a_cancel_stops_the_take"
DEVICE, OPTION = "test_a_device_that_is_not_there_is_refused", "test_the_option_changes_the_request"
SPEAKS = "test_it_speaks_what_is_asked"


def launch(job):
    command = [sys.executable, "-ISc", PROGRAM, job.options.get("voice", "al"), job.text]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def read(program):
    pcm = PcmDecoder(24000)
    while data := program.stdout.read(8000):
        yield from pcm.feed(data)


class Sound(Adapter):
    preset_voices, checks_voice = ("al", "bo"), True

    def load(self, options):
        if self.target.device != "auto":
            self.refuse("has no devices.")

    def start(self, job):
        with launch(job) as program:
            job.end.then(program.kill)
            yield from read(program)
        if program.returncode:
            raise voicehub.LLMBackendRequestError("It died.")


class NeverRepeats(Sound):
    takes = 0

    def start(self, job):
        self.takes += 1
        for audio in super().start(job):
            yield Audio(audio.samples / self.takes, 24000)


class ListsItsVoices(Sound):
    preset_voices = ()

    def list_voices(self):
        return ["al", "bo"]


class HasOneVoice(Sound):
    preset_voices = ("al",)


class SwallowsErrors(Sound):
    def start(self, job):
        with suppress(RuntimeError):
            yield from super().start(job)


class IgnoresTheStatus(Sound):
    def start(self, job):
        with launch(job) as program:
            yield from read(program)


class StaysBusy(Sound):
    busy = False

    def start(self, job):
        if self.busy:
            raise voicehub.LLMBackendRequestError("It is busy.")
        self.busy = True
        yield from super().start(job)
        self.busy = False


class KeepsTheRest(Sound):
    rest = ()

    def start(self, job):
        self.rest = [*self.rest, *super().start(job)]
        while self.rest:
            yield self.rest.pop(0)


class StaysSpoilt(Sound):
    gain = 1

    def start(self, job):
        gain = self.gain
        self.gain /= 2
        for audio in super().start(job):
            yield Audio(audio.samples * gain, 24000)
        self.gain *= 2


class LeavesItsProgram(Sound):
    def start(self, job):
        program = launch(replace(job, text=job.text * 4))
        LEFT.append(program.stdout.close)
        yield from read(program)
        program.wait()


class LeavesItsThread(Sound):
    def start(self, job):
        made, take = Queue(1), [*super().start(job)][:3]
        threading.Thread(target=lambda: [*map(made.put, [*take, None])]).start()
        LEFT.append(lambda: made.empty() or [*iter(made.get, None)])
        yield from iter(made.get, None)


class FinishesFirst(Sound):
    def start(self, job):
        try:
            yield from super().start(job)
        finally:
            if job.end.reached:
                LEFT.append((finished := threading.Event()).set)
                finished.wait()


class IgnoresTheDevice(Sound):
    def load(self, options):
        pass


class IgnoresTheVoice(Sound):
    def check(self, options):
        if options.get("voice") in self.preset_voices:
            del options["voice"]


class IsUnscaled(Sound):
    def start(self, job):
        for audio in super().start(job):
            yield Audio(audio.samples * 32768, 24000)


class SaysOneSentence(Sound):
    def start(self, job):
        return super().start(replace(job, text=job.text.partition(".")[0]))


class InvertsTheSpeed(Sound):
    def start(self, job):
        return super().start(replace(job, text=job.text * round(job.options.get("speed", 1))))


#: Ends what the faulty adapters leave behind.
LEFT = []


@pytest.fixture
def check():
    def run(adapter, name, **fields):
        fields["can_skip_words"] = False
        options = o.schema(voice=o.VOICE, speed=o.SPEED)
        record = speech_record("wren", "native", "any", options=options, adapter=adapter, **fields)
        voicehub.register_llm_backend_support(record)
        kit = type("Kit", (FamilyConformance,), {"model_type": "wren", "checkpoint": "acme/wren"})()
        with kit._rigged("native"):
            getattr(kit, name)(*["voice"] * (name == OPTION))

    yield run
    voicehub.unregister_llm_backend_support("wren", "native")
    while LEFT:
        LEFT.pop()()


@pytest.mark.parametrize(
    ("adapter", "name"),
    [
        *((Sound, name) for name in (SPEAKS, DIES, CANCEL, DEVICE, OPTION)),
        *((NeverRepeats, name) for name in (DIES, CANCEL)),
        *((adapter, OPTION) for adapter in (ListsItsVoices, HasOneVoice)),
    ],
)
def test_a_sound_local_adapter_passes_with_no_settings(check, adapter, name):
    check(adapter, name)


def test_a_record_that_needs_a_voice_is_given_one_of_its_own(check):
    check(Sound, CANCEL, needs_voice=True)


@pytest.mark.parametrize(
    ("adapter", "name", "message"),
    [
        (IsUnscaled, SPEAKS, "floats from -1 to 1"),
        (SaysOneSentence, SPEAKS, "last sentence is dropped"),
        (InvertsTheSpeed, SPEAKS, "higher speed gives longer"),
        (SwallowsErrors, DIES, "The engine raised"),
        (IgnoresTheStatus, DIES, "Its program was killed"),
        (StaysBusy, DIES, "It is busy"),
        (KeepsTheRest, DIES, "changed the next one"),
        (StaysSpoilt, DIES, "changed the next one"),
        (StaysSpoilt, CANCEL, "changed the next one"),
        (StaysBusy, CANCEL, "It is busy"),
        (KeepsTheRest, CANCEL, "changed the next one"),
        (LeavesItsProgram, CANCEL, "program is still running"),
        (LeavesItsThread, CANCEL, "thread is still running"),
        (FinishesFirst, CANCEL, "The take goes on"),
        (IgnoresTheDevice, DEVICE, "spoke on cuda:99"),
        (IgnoresTheVoice, OPTION, "voice is accepted, and dropped"),
    ],
)
def test_a_faulty_local_adapter_fails_for_that_fault(check, monkeypatch, adapter, name, message):
    if adapter in (LeavesItsProgram, LeavesItsThread, FinishesFirst):
        monkeypatch.setattr(FakeEngine.wait_until, "__defaults__", (2,))  # they never end
    failures = (AssertionError, pytest.fail.Exception, voicehub.LLMBackendRequestError)
    with pytest.raises(failures, match=message):
        check(adapter, name)
