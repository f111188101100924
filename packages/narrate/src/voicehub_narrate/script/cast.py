"""The loaded voices behind a script's parts, and what is asked of them before any speech."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from voicehub import NothingToSayError, Plan
from voicehub.internal import Inputs, merge
from voicehub_narrate.script.lines import Line, Part
from voicehub_text.internal import Survey, as_one_text
from voicehub_voices import Voice as Voice  # the package exports it
from voicehub_voices import VoiceLibrary

# A line's text has been through the text stage already, and is stored under what came out.
_AS_IT_IS: dict[str, Any] = {"text_format": "plain", "spoken_forms": False, "lexicon": {}}


def for_takes(voice: Voice) -> Voice:
    """The voice that says a line's text as it is, and leaves any stretching to the mix."""
    return Voice(voice.model, voice.model_options | _AS_IT_IS)


def unreadable_option(voice: Voice) -> str | None:
    """What is done about text that it cannot say."""
    return voice.options.get("unreadable") or voice.model.options.get("unreadable")


class Cast(dict[Part, Voice]):
    """The voice of each part."""

    def add(self, name: str | None, voice: Voice) -> Part:
        """A new part. Its voice's options are validated, with no engine."""
        plan = voice.plan()  # not kept: a table may have a clip of its own in every row
        part = Part(
            name=name,
            key=voice.key,
            speed=plan.options.get("speed", 1),
            tempo=voice.tempo,
            language=plan.options.get("language", plan.language),
            language_code=plan.language,
            seed=plan.options.get("seed"),
            takes_seed=plan.takes_seed,
            invents_voice=plan.invents_voice,
            turn_tag=plan.turn_tag,
            piece_chars=plan.piece_chars,
            concurrency=plan.concurrency,
            retries=plan.options.get("max_retries") != 0,
            min_audio_seconds=plan.options.get("min_audio_seconds"),
            word_timings=plan.options.get("word_timings"),
            times_words=plan.times_words and voice.model.llm_backend == "native",
            checker=plan.checker,
        )
        self[part] = voice
        return part

    @property
    def inputs(self) -> Inputs:
        """The files that the voices read."""
        return Inputs(*(voice.model.inputs(voice.options) for voice in self.values()))

    def plan(self, line: Line, **options: Any) -> Plan:
        """Validate the call that makes a line's take."""
        return for_takes(self[line.voice]).plan(line.text, **options)

    def confirm(self, lines: Sequence[Line], unreadable: str | None) -> None:
        """Refuse a voice that its engine lacks, and then all that cannot be said."""
        for line in {line.voice: line for line in lines}.values():
            self.plan(line).confirm()
        self.screen(lines, unreadable)

    def screen(self, lines: Iterable[Line], unreadable: str | None) -> None:
        """List all that loaded models cannot say of these lines. Some know only once loaded."""

        def plan_each(survey: Survey) -> None:
            for line in lines:
                with survey.at(f"piece {line.name}"), suppress(NothingToSayError):
                    self.plan(line)

        lines = [line for line in lines if self[line.voice].model.llm_backend == "native"]
        as_one_text(plan_each, unreadable)


class NamedVoices(Mapping[str, Voice]):
    """A library's config and stored voices, as a text names them beside its narrator.

    Of the `options` that the caller gave the narrator, a few hold for every voice that takes them.
    """

    def __init__(self, library: VoiceLibrary, narrator: Voice, options: Mapping[str, Any]) -> None:
        self._library, self._narrator, self._options = library, narrator, options
        # A listed name may open a line as "NAME:", and an upload must not change who says that.
        self._listed = library.config.voices if library.config else {}

    def __getitem__(self, name: str) -> Voice:
        if name not in self:
            raise KeyError(name)
        voice = self._library.beside(self._narrator, name)
        known = voice.model.support.schema["properties"].keys()
        names = {"speed", "unreadable", *({"seed", "language", "spoken_forms"} & known)}
        shared = {key: value for key, value in self._options.items() if key in names}
        return replace(voice, options=merge([shared, voice.options]))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._library.find(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def __bool__(self) -> bool:
        return True  # with none listed, it still finds the stored ones
