"""Which of a caller's options a model may speak without."""

from collections.abc import Collection, Container

from voicehub_server.models.admission import canonical_name


def cure(option: str, model: str) -> str:
    """What to tell a caller whose client always sends an option that the model refuses."""
    place = f"server.models.{model}.ignore_options"
    return f"To speak without it, add {option} to {place} in the gateway's config."


def drops(
    given: Collection[str],
    accepted: Container[str],
    ignored: Collection[str],
    optional: Container[str],
    *,
    untimed: bool,
) -> list[list[str]]:
    """Sets of options to leave out, to be tried in turn until the model takes the rest.

    The first holds only those that cannot stay. A model may also refuse an option for its value,
    so the next ones add one more each, and the last holds all that may go.

    Args:
        given: The caller's options.
        accepted: Those that the model has.
        ignored: The config's `ignore_options`.
        optional: As `Speech.optional`.
        untimed: Whether the model's engine has turned out to have no word timings.
    """
    listed = [name for name in given if ignored and canonical_name(name) in ignored]
    unwanted = {*listed, "word_timings"} if untimed else set(listed)
    listed += [name for name in given if name in optional and name not in listed]
    must_go = [
        name
        for name in listed
        if canonical_name(name) not in accepted or (name in optional and name in unwanted)
    ]
    one_more = [[*must_go, name] for name in listed if name not in must_go]
    return [must_go, *one_more, listed] if one_more else [listed]
