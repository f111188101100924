"""The search and its verdict, on the letters that a sure model would give for a transcript."""

import string
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub_align import second_look
from voicehub_align.judge import judge
from voicehub_align.letters import RATE, Letters

ALPHABET = f"\0 '{string.ascii_lowercase}"
FRAME = RATE // 50


@pytest.fixture(autouse=True, scope="module")
def _unresampled():
    """These takes hold their letters as faint levels, which resampling would blur."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(second_look, "_SPEED", 1)
        yield


def take(heard, alphabet=ALPHABET):
    """Each letter and space takes 60 ms, from 0.1 s. A frame's middle sample tells its letter."""
    frames = "\0" * 5 + "".join(f"{letter}\0\0" for letter in heard) + "\0" * 5
    samples = np.repeat([alphabet.index(letter) for letter in frames], FRAME) / 1e7
    samples[5 * FRAME + 1 : -5 * FRAME : 2] = 0.1
    return samples.astype(np.float32)


def hear(samples, alphabet=ALPHABET):
    best = np.rint(np.append(samples[FRAME // 2 :: FRAME], 0) * 1e7).astype(int)
    costs = np.full((len(best), len(alphabet)), 16, np.float32)
    costs[range(len(best)), best] = 0
    return Letters(alphabet, costs, 0.02, 0)


def verdict(text, heard, language="en", alphabet=ALPHABET):
    return judge(take(heard, alphabet), partial(hear, alphabet=alphabet), text, language)


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ('"Well—it’s a light-house!"', "well it's a lighthouse|well its a light house"),
        ("1874", "eighteen seventy four|one thousand eight hundred and seventy four"),
        ("in 2019", "in twenty nineteen|in two thousand and nineteen|in two thousand nineteen"),
        ("1,200 men", "twelve hundred men|a thousand two hundred men"),
        ("105", "a hundred and five|one oh five|one hundred five|one zero five"),
        ("$12.50", "twelve fifty|twelve dollars fifty|twelve dollars and fifty cents"),
        ("£1.2 million", "one point two million pounds"),
        ("at 9:45", "at nine forty five|at a quarter to ten"),
        ("8:00 a.m.", "eight a m|eight o'clock a m"),
        ("March 3", "march third|march the third|the third of march|march three"),
        ("0.5%", "point five percent|zero point five per cent|nought point five percent"),
        ("-5 or 1,5", "minus five or one comma five|negative five or one point five"),
        ("3/4 cup", "three quarters cup|three fourths cup|three quarters of a cup"),
        ("555-0142", "five five five oh one four two|five five five zero one four two"),
        ("Henry VIII", "henry the eighth"),
        ("Dr. Nguyen met Siobhan", "doctor win met shivon|doctor new yen met she vaughan"),
        ("the BBC said", "the bee bee see said|the b b c said"),
        ("a fuchsia by the quay", "a future by the key"),
        ("He had worn one", "he had warm won"),
        ("You have the key", "you of a key"),
        ("ate his hors d'oeuvres", "ate his orderves"),
        ("[S1] Oh <laugh> no [pause 2s] way", "oh no way|oh ha ha ha no way"),
        ("(a calm old man) Sit down. <sigh>", "sit down|sit down ah"),
        ("Say [Kokoro](/kˈOkəɹO/) 🎉 now", "say cocaro now"),
    ],
)
def test_any_fair_reading_passes(text, readings):
    found = {heard: verdict(text, heard).reason for heard in readings.split("|")}
    assert found == dict.fromkeys(found, "")


@pytest.mark.parametrize(
    ("text", "heard", "reason", "wrong"),
    [
        ("Do not press it", "do press it", '"not" is missing', "not"),
        ("Take a seat", "take seat", '"a" is missing', "a"),
        ("Turn it off", "turn it", '"off" is missing', "off"),
        ("Ask Siobhan now", "ask now", '"Siobhan" is missing', "Siobhan"),
        ("Ask old Captain Okafor", "ask opifer", '"old Captain" is missing', "old Captain"),
        ("Pay $40 <sigh> now", "pay now", '"$40" is missing', "$40"),
        ("Do press it", "do not press it", '"not" was added', ""),
        ("Turn it off", "turn it off turn it off", '"turn it off" was added', ""),
        ("Turn left here", "turn around here", '"left" was heard as "around"', "left"),
        ("Take 15 pills", "take fifty pills", '"15" was heard as "fifty"', "15"),
        ("Pay 112 now", "pay one hundred now", '"112" was heard as "one hundred"', "112"),
        ("It is -5 degrees", "it is five degrees", '"-5" was heard as "five"', "-5"),
        ("It is ‑5 degrees", "it is five degrees", '"‑5" was heard as "five"', "‑5"),
        ("Owe -$5 now", "owe five dollars now", '"-$5" was heard as "five dollars"', "-$5"),
        ("Take 1,5 now", "take one five now", '"1,5" was heard as "one five"', "1,5"),
        ("Take .5 now", "take five now", '".5" was heard as "five"', ".5"),
        ("Pay ¥500 now", "pay five hundred now", '"¥500" was heard as "five hundred"', "¥500"),
        ("Take <5 now", "take five now", '"<" is missing', "<"),
        ("Type O- blood", "type o blood", '"-" is missing', "-"),
        ("It is 5 degrees", "it is minus five degrees", '"minus" was added', ""),
        ("You can't go", "you can go", '"can\'t" was heard as "can"', "can't"),
        ("On May 3rd then", "on may then", '"May 3rd" was heard as "may"', "May 3rd"),
        ("Okafor did not go", "opifer did go", '"not" is missing', "not"),
        ("You cannot go", "you can go", '"cannot" was heard as "can"', "cannot"),
        ("I am so sure", "i am no sure", '"so" was heard as "no"', "so"),
        ("We promise it", "we gream it", '"promise" was heard as "gream"', "promise"),
        ("Cannot go", "can go", '"Cannot" was heard as "can"', "Cannot"),
        ("Good bread", "seven bread", '"Good" was heard as "seven"', "Good"),
        ("Ask Windibank now", "ask never now", '"Windibank" was heard as "never"', "Windibank"),
        ("I will go", "the will go", '"I will" was heard as "the will"', "I will"),
        ("She rose", "sheshe rose", '"she" was added', ""),
        ("You could go", "you couldn't go", '"could" was heard as "couldn\'t"', "could"),
    ],
)
def test_a_fault_is_named_and_located(text, heard, reason, wrong):
    found = verdict(text, heard)
    assert (found.ok, found.reason, found.heard) == (False, f"{reason}.", heard)
    assert [(word.text, text[slice(*word.span)]) for word in found.wrong] == [(wrong, wrong)]


def faintly(text, heard, word, cost):
    """The model hears each letter of `word` only this faintly, behind silence."""
    start = 5 + 3 * heard.index(word)

    def mishear(samples):
        letters = hear(samples)
        for frame in letters.costs[start : start + 3 * len(word) : 3]:
            frame[frame.argmin()], frame[0] = cost, 0
        return letters

    return judge(take(heard), mishear, text, "en")


@pytest.mark.parametrize(
    ("text", "word", "reason"),
    [
        ("I went home", "i", ""),
        ("so he went", "he", ""),
        ("go to bed", "to", ""),
        ("so no rain", "no", '"no" is missing.'),
        ("buy ten more", "ten", '"ten" is missing.'),
    ],
)
def test_a_trace_serves_for_a_weak_word_but_not_for_a_negation_or_number(text, word, reason):
    assert faintly(text, text.lower(), word, 5).reason == reason


def with_a_trace(text, heard, letter, at):
    """The model expects `letter` in the space before the part `at`, though it is not said."""
    frame = 5 + 3 * heard.index(at) - 2

    def mishear(samples):
        letters = hear(samples)
        letters.costs[frame, ALPHABET.index(letter)] = 10.5
        return letters

    return judge(take(heard), mishear, text, "en")


@pytest.mark.parametrize(
    ("text", "heard", "letter", "at", "reason"),
    [
        ("Take a seat", "take seat", "a", "seat", '"a" is missing.'),
        ("Take a seat", "take  seat", "a", "seat", ""),
        ("I say so", "say so", "i", "say", ""),
    ],
)
def test_a_trace_needs_a_sound_of_its_own_unless_it_is_a_pronouns(text, heard, letter, at, reason):
    assert with_a_trace(text, heard, letter, at).reason == reason


@pytest.mark.parametrize(
    ("words", "cost"),
    [("all", 0), ("a ll", 0), ("al", 16), ("ale", 16), ("", 48), ("a" * 20, np.inf)],
)
def test_the_misfit_of_words_is_the_cost_of_each_wrong_letter(words, cost):
    letters = hear(take("all"))
    assert letters.misfit(words, 0, len(letters.costs)) == cost


def test_a_repeat_is_found_that_the_model_all_but_passes_over():
    found = faintly("up with a cry", "up with with a cry", "with", 1)
    assert (found.heard, found.reason) == ("up with a cry", '"with" was added.')


@pytest.mark.parametrize(("again", "is_good"), [("do not go", True), ("do go", False)])
def test_a_fault_counts_only_if_a_second_look_finds_it(again, is_good):
    hearings = iter(["do go", again])
    found = judge(take("do go"), lambda _: hear(take(next(hearings))), "Do not go", "en")
    assert found.ok == is_good


def test_a_second_look_hears_only_the_doubtful_place():
    lengths = []

    def listen(samples):
        lengths.append(len(samples) / RATE)
        return hear(samples)

    around = "we walked down by the river and came back " * 8
    assert not judge(
        take(f"{around}do go {around}"), listen, f"{around}do not go {around}", "en"
    ).ok
    whole, place = lengths
    assert place < 5 < 30 < whole


def test_a_tags_sound_does_not_excuse_a_sentence():
    heard = "wait and then the model went on to say a great many other things here"
    assert "was added" in verdict("Wait <sigh> here", heard).reason


def test_words_are_timed_as_written_and_tags_are_not_words():
    words = verdict("[S1] Pay $5, Jo!", "pay five dollars jo").words
    assert [(word.text, word.span, word.start) for word in words] == [
        ("Pay", (5, 8), 0.1),
        ("$5", (9, 11), 0.34),
        ("Jo", (13, 15), 1.12),
    ]
    assert [word.end for word in words[:2]] == [0.34, 1.12]


def test_another_language_has_its_own_letters_and_any_reading_of_a_figure():
    def german(heard):
        return verdict("Sie wäre nicht 21 Jahre alt", heard, "de", f"{ALPHABET}äöü")

    assert german("sie wäre nicht einundzwanzig jahre alt").ok
    assert german("sie wäre einundzwanzig jahre alt").reason == '"nicht" is missing.'
    assert german("sie wäre nicht jahre alt").reason == '"21" is missing.'
    chinese = verdict("不要按3次。", "要按三次", "zh", "\0 不要按三次")
    assert (chinese.reason, len(chinese.words)) == ('"不" is missing.', 5)


def test_a_fault_is_located_far_into_a_long_piece():
    generator = np.random.default_rng(0)
    words = ["".join(generator.choice(list(string.ascii_lowercase), 5)) for _ in range(400)]
    heard = words[:150] + words[180:350] + words[351:]
    found = verdict(" ".join(words), " ".join(heard))
    assert [word.text for word in found.wrong] == [" ".join(words[150:180]), words[350]]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.text(max_size=4) | st.sampled_from(["no ", "$5", "9:30", "<a>", "Jo", " 1" * 9])),
    st.text("ano j", max_size=30),
)
def test_words_are_in_order_whatever_is_written_or_heard(parts, heard):
    found = verdict(text := "".join(parts), heard)
    assert found.ok == (not found.wrong) == (not found.reason)
    assert all(word.text == text[slice(*word.span)] for word in found.words + found.wrong)
    for edges in ([w.span for w in found.words], [(w.start, w.end) for w in found.words]):
        flat = [edge for pair in edges for edge in pair]
        assert flat == sorted(flat)


@pytest.mark.parametrize("text", ["(She had not seen it.) Go", "[She had not seen it.] Go"])
def test_an_aside_that_is_read_out_is_timed_and_checked(text):
    assert len(verdict(text, "she had not seen it go").words) == 6
    assert verdict(text, "she had seen it go").reason == '"not" is missing.'
    assert [word.text for word in verdict(text, "go").words] == ["Go"]
