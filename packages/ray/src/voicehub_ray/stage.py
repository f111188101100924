"""Speech as a stage of a user's own pipeline."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from voicehub import InvalidInputError, LLMBackendRequestError, VoiceHubError
from voicehub_audio.internal import Conversion
from voicehub_narrate.internal import (
    CheckerChoice,
    Failure,
    Parquet,
    Place,
    Recipe,
    Row,
    Speaker,
    problem_of,
)
from voicehub_voices import ModelChoice

_INVENTED = (
    "The model would invent another voice on each worker. Give it a voice or a reference_audio, "
    "or use `voicehub batch --ray`, which makes one sample for all."
)


class Speak:
    """For `Dataset.map_batches`, with `batch_format="pyarrow"`. Each worker loads one model.

    Every row comes out, in order and with its own columns. It gains those of the parquet layout,
    which are null if it failed, and `problem`, which is null if it did not.

    Args:
        model: Its key is read from the worker's environment.
        options: The default options, `voice` among them.
        option_columns: The columns whose cells replace those options.
        lexicon: Respellings.
        check: A checker's name, or False for none. By default each voice is checked as usual.
        jobs: The takes that this worker makes at once. By default, the model's own number.
        format: That of the audio. It, `sample_rate` and `loudness` are as for `Table.speak`.
    """

    def __init__(
        self,
        model: ModelChoice,
        options: Mapping[str, Any] | None = None,
        *,
        option_columns: Sequence[str] = (),
        lexicon: Mapping[str, str] | None = None,
        check: str | bool | None = None,
        jobs: int | None = None,
        format: str = "wav",
        sample_rate: int | None = None,
        loudness: float | None = None,
    ) -> None:
        options = dict(options or {})
        recipe = Recipe(
            choice=model,
            folder=Place(Path.cwd()),
            voice=options.pop("voice", None),
            options=options,
            lexicon=lexicon,
            conversion=Conversion(format, sample_rate, loudness),
            check=CheckerChoice(check, {}) if isinstance(check, str) else check,
            jobs=jobs,
        )
        self._speaker, self._layout = Speaker(recipe), Parquet(format)
        self._columns = ["text", *option_columns]
        added = [field for field in self._layout.schema() if field.name not in ("id", "text")]
        self._added = pa.schema([*added, ("problem", pa.string())])

    def __call__(self, batch: pa.Table) -> pa.Table:
        """Speak the column `text`.

        Raises:
            InvalidInputError: A column is missing, or one that is to be added is there.
            LLMBackendRequestError: The engine is out of reach.
        """
        if not isinstance(batch, pa.Table):
            raise InvalidInputError('Speak needs batch_format="pyarrow".')
        if missing := [name for name in self._columns if name not in batch.column_names]:
            raise InvalidInputError(f"There is no column {missing[0]}.")
        if taken := [name for name in self._added.names if name in batch.column_names]:
            raise InvalidInputError(f"The column {taken[0]} would be replaced. Rename it.")
        scripts, rows, ends = self._speaker.scripts(), list[Row](), dict[int, dict[str, Any]]()
        for index, cells in enumerate(batch.select(self._columns).to_pylist()):
            given = {name: cell for name, cell in cells.items() if cell not in (None, "")}
            try:
                row = scripts.row("speech", index, given)
                if row.script.lines[0].voice.invents_voice:
                    raise InvalidInputError(_INVENTED)
                rows.append(row)
            except (VoiceHubError, OSError) as error:
                ends[index] = {"problem": problem_of(error)}
        for row, end in zip(
            rows, self._speaker.speak(rows, scripts.cast, lambda _: None), strict=True
        ):
            ends[row.line] = vars(end) if isinstance(end, Failure) else self._layout.record(end)
        if self._speaker.outages.gave_up:
            raise LLMBackendRequestError(self._speaker.outages.gave_up)
        added = pa.Table.from_pylist([ends[index] for index in range(len(batch))], self._added)
        for field, column in zip(added.schema, added.columns, strict=True):
            batch = batch.append_column(field, column)
        return batch

    def close(self) -> None:
        """Close the model. Ray needs no call of this, since it ends the worker's process."""
        self._speaker.close()
