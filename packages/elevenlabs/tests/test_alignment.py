from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub import Word
from voicehub_elevenlabs.alignment import Alignment
from voicehub_server import Part

TEXT = 'A "b", _c_.\n你好。 $12 d'
PLACES, TIMES = st.integers(0, len(TEXT)), st.floats(0, 9)
# In any order, and overlapping: a plugin's words are not to be trusted.
WORDS = st.lists(
    st.builds(Word, st.just(""), st.tuples(PLACES, PLACES).map(sorted), TIMES, TIMES), max_size=4
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(WORDS, WORDS, TIMES), min_size=1, max_size=4))
def test_each_character_comes_once_and_time_never_goes_back(parts):
    alignment, characters = Alignment(), []
    for number, (words, pieces, seconds) in enumerate(parts, 1):
        layout = {"data": b"", "media_type": "", "sample_rate": 1, "first": False, "metadata": {}}
        part = Part(
            words=words, pieces=pieces, seconds=seconds, last=number == len(parts), **layout
        )
        characters += alignment.add(part, TEXT)
    assert "".join(each.text for each in characters) == TEXT
    times = [time for each in characters for time in (each.start, each.end)]
    assert times == sorted(times)
