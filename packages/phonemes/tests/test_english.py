"""English readings by context. The sentences and their labels are a model's."""

import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import pytest
from piper import PhonemeType, PiperConfig, PiperVoice

from voicehub_phonemes import for_espeak
from voicehub_phonemes.english import heteronyms, is_heteronym, readings

ACCENTS = {"en_US": "en-us", "en_GB": "en"}

# Under the American reading, sentences in which the word in brackets has it.
SPOKEN = {
    "ɹˈɛd": """Yesterday she [read] it. | Have you [read] it? | I've never [read] Dickens. |
        She [read] the note twice. | I [read] that somewhere. | He sat down and [read] the paper. |
        Has anyone [read] the minutes? | We [read] it last week. | It was [read] aloud. |
        The sign [read] "Keep out". | "Dear Sir," she [read]. | Mr. Hale [read] on. |
        She’s [read] them all. | I haven’t [read] it yet. | He is well-[read].""",
    "ɹˈiːd": """[Read] it to me. | Did you [read] it? | Can she [read]? | I [read] every night. |
        Please [read] the label. | Let me [read] that. | Don't [read] my diary! |
        Did your brother [read] it? | He learned to write and [read]. | It's a good [read]. |
        If you [read] this, call me. | She won’t [read] it. | The file is [read]-only. |
        He was tired. [Read] it tomorrow. | Sit down and [read] it. | You'd better [read] this.""",
    "klˈoʊz": """Please [close] the door. | [Close] your eyes. | When do you [close]? |
        We [close] at six. | Could you [close] it? | Shops [close] early on Sunday. |
        Don't [close] that! | It drew to a [close]. | PLEASE [CLOSE] THE DOOR.""",
    "klˈoʊs": """That was [close]! | Stay [close] to me. | How [close] are we? | Hold me [close]. |
        She is a [close] friend. | Don't stand so [close]. | It isn't [close] enough. |
        There are shops [close] at hand.""",
    "lˈɪv": """Where do you [live]? | I [live] here. | Long [live] the king! | Let him [live]. |
        My parents [live] in Leeds. | She is the [live]-in maid.""",
    "lˈaɪv": "We're [live] in five. | Is that a [live] wire? | I saw them play [live].",
    "lˈɪvz": "Who [lives] here? | My aunt [lives] alone. | Tom [lives] in Paris.",
    "lˈaɪvz": "It saves [lives]. | Run for your [lives]! | Cats have nine [lives].",
    "lˈɛd": "My legs felt like [lead]. | It's made of [lead]. | He swung a [lead] pipe.",
    "lˈiːd": "[Lead] the way. | Who has the [lead]? | Where does this pipe [lead]?",
    "bˈaʊ": """Take a [bow]! | [Bow] to the queen. | He gave a little [bow]. | I will not [bow]. |
        She stood in the [bow] of the boat.""",
    "bˈoʊ": "He drew his [bow]. | Tie it in a [bow]. | Is my [bow] tie straight?",
    "wˈaɪnd": """[Wind] the clock. | Did you [wind] it? | Don't [wind] me up. |
        Time to [wind] down. | It is a [wind]-up toy.""",
    "wˈɪnd": "The [wind] is up. | Listen to that [wind]! | [Wind] and rain are coming.",
    "wˈaʊnd": "She [wound] the scarf round her neck. | He's all [wound] up.",
    "wˈuːnd": "Show me the [wound]. | You [wound] me, sir. | Is the [wound] deep?",
    "tˈɛɹ": "Don't [tear] it! | [Tear] it up. | There's a [tear] in my sleeve.",
    "tˈɪɹ": "A [tear] ran down her cheek. | He never shed a [tear]. | They used [tear] gas.",
    "jˈuːz": "[Use] your head. | May I [use] the phone? | Which one do you [use]?",
    "jˈuːs": "It's no [use]. | What's the [use]? | Is it in [use]?",
    "jˈuːst": "I [used] to smoke. | You'll get [used] to it.",
    "ɛkskjˈuːz": "[Excuse] me! | Please [excuse] the mess.",
    "ɛkskjˈuːs": "That's no [excuse]. | What's your [excuse]?",
    "ɹᵻkˈɔːɹd": "[Record] this. | Did you [record] it?",
    "ɹˈɛkɚd": "Off the [record], yes. | Is that a [record]?",
    "əbdʒˈɛkt": "I [object]! | Do you [object]?",
    "pɹɪzˈɛnt": "May I [present] my wife? | [Present] your papers.",
    "pɹˈɛzənt": "I got you a [present]. | Is everyone [present]?",
    "kəntˈɛnt": "Are you [content]? | She was [content] to wait.",
    "maɪnˈuːt": "He told it in [minute] detail.",
    "mˈɪnɪt": "Wait a [minute]. | Come here this [minute]!",
    "ɹˈaʊ": "They had a terrible [row].",
    "bˈæs": "We caught a [bass].",
    "pˈoʊlɪʃ": "Do you speak [Polish]?",
    "pˈɑːlɪʃ": "[Polish] your shoes.",
    "ˈɛstᵻməts": "These are rough [estimates].",
    "səspˈɛkts": "He [suspects] nothing.",
    "ɛkskjˈuːzd": "You are [excused].",
}
WRITTEN = {
    "ˈmmm": "[Mmm], lovely. | [Mm]. | Oh, [mmmmm].",
    "hmmm": "[Hmm]. | [Hm]? | [HMM]!",
    "mmhˈʌm": "[Mm-hmm]. | [Mhm].",
    "ʃʃʃ": "[Shh]! | [Sh]! | “[Shhhh],” she said.",
    "psst": "[Psst], over here.",
    "tˈɪsk": "[Tsk].",
    "bˈɜː": "[Brr], it's cold.",
    "ʌhˈʌ": "[Uh-huh].",
    "nˈoʊ": "[Nooo]! | [NOOOOO]",
    "ɡˈʊd": "That's [goooood].",
    "wˈɛl": "[Weeell]. | [Welllll].",
    "plˈiːz": "[Pleeease]?",
    "hˈɛlp": "[Heeelp]! | [Helllp]!",
    "aɪ": "[I]-I can't. | But [I]-I'm not.",
    "bə": "Yes, [b]-but why? | [B]-but why? | b-[b]-but why?",
    "wə": "[W]-what? | [Wh]-where? | [W]-WHAT! | Oh, [W]-w-what?",
    "ðə": "[Th]-the door!",
    "sə": "In the [c]-city. | [S]-stop!",
    "mə": "Is it [M]-Mary?",
    "θə": "“But I [th]—”",
    "wˈʌ": "“[Wha]—”",
    "əm": "Get ['em]! | ‘Get [’em],’ he said.",
    "ən": "Rock ['n'] roll. | You [an'] me.",
    "mˈeɪkɪn": "We're [makin'] tea. | ‘I’m [makin’] tea,’ he said.",
    "kˈʌmɪn": "[Comin']!",
    "ˈeɪ": """Plan [A] failed. | Take vitamin [A] daily. | She got an [A] in French. |
        [A] is for apple. | From [A] to Z. | The Q&[A] starts now. | It is spelt C-[A]-T.""",
    "ˈeɪz": "He got straight [As].",
    "bˈiːz": "She got two [Bs].",
}
LEFT_TO_ESPEAK = """A T-shirt and an X-ray. | B-ball is on D-Day. | Run a t-test on the S-shape.
    | Give it in mm. | Run sh on run.sh. | The HMM at IEEE. | See www and page xxiii. | A man came.
    | Once Upon A Time | THIS IS A TEST | He said: A dog barked. | It's a plus, and a to-do list.
    | He is a being of light. | The word 'begin' is short. | Say the letter 'n' again. | As I said.
    | 'Cause and effect,' he said. | They re-rent the co-condo. | It is 5 o'clock.
    | Test for iron, D-dimer and salt.
    | Mr. B— came. | It is used to cut wood. | Good job, for August's sake. | 'Tis all A's."""


@cache
def espeak(accent, text):
    voice = PiperVoice(None, PiperConfig(0, 1, 0, ACCENTS[accent], {}, PhonemeType.ESPEAK))
    return " ".join(map("".join, voice.phonemize(for_espeak(text))))


def found_in(text, accent="en_US"):
    return list(readings(text, accent, partial(espeak, accent)))


def reading_of(marked, accent="en_US"):
    span = marked.index("["), marked.index("]") - 1
    found = found_in(re.sub(r"[][]", "", marked), accent)
    return next((phonemes for start, end, phonemes in found if (start, end) == span), None)


def rows(table):
    return [(one.strip(), phonemes) for phonemes, row in table.items() for one in row.split("|")]


@pytest.mark.parametrize(("sentence", "phonemes"), rows(SPOKEN))
def test_a_heteronym_in_dialogue_gets_the_reading_that_is_meant(sentence, phonemes):
    assert reading_of(sentence) == phonemes


@pytest.mark.parametrize(("sentence", "phonemes"), rows(WRITTEN))
def test_interjections_stammers_clipped_words_and_letters_are_not_misread(sentence, phonemes):
    assert reading_of(sentence) == phonemes


@pytest.mark.parametrize("sentence", [one.strip() for one in LEFT_TO_ESPEAK.split("|")])
def test_words_that_only_look_informal_are_left_to_espeak(sentence):
    assert found_in(sentence) == []


@pytest.mark.parametrize(
    ("sentence", "phonemes"),
    [
        ("[Close] it.", "klˈəʊz"),
        ("[Tear] it.", "tˈeə"),
        ("He shed a [tear].", "tˈiə"),
        ("[Record] it.", "ɹɪkˈɔːd"),
        ("The [records].", "ɹˈɛkɔːdz"),
        ("The [objects].", "ˈɒbdʒɛkts"),
        ("We [produce] it.", "pɹədjˈuːs"),
        ("The [extracts].", "ˈɛkstɹakts"),
        ("She [uses] it.", "jˈuːzɪz"),
    ],
)
def test_a_british_voice_gets_british_readings(sentence, phonemes):
    assert reading_of(sentence, "en_GB") == phonemes


def test_a_heteronym_is_known_in_any_case_and_form_unless_one_reading_is_rare():
    words = ["read", "Lead", "RECORDS", "excuses", "table", "job", "a", "excused", ""]
    assert list(filter(is_heteronym, words)) == words[:4]


def test_every_cue_names_a_word_and_a_reading_of_the_table():
    entries = heteronyms._entries()
    for name in heteronyms._sections():
        if not name.startswith("$"):
            count = 2 if name in heteronyms._SURE else len(entries[name].readings)
            assert {cue.reading for cue in heteronyms._cues(name)} <= set(range(count)), name


@pytest.mark.parametrize("accent", ACCENTS)
def test_any_text_gets_readings_that_lie_apart_within_it(accent):
    chance = random.Random(0)
    words = [*heteronyms._entries(), *re.findall(r"\[(.*?)\]", str(WRITTEN)) * 5]
    gaps = [" "] * 8 + [*"-—'’\"\n.,!_İ\0😀", ". ", "n't ", " I ", " to ", " the ", " 3 ", ""]
    for _ in range(200):
        text = "".join(chance.choice(words) + chance.choice(gaps) for _ in range(8))
        done = 0
        for start, end, phonemes in sorted(found_in(text, accent)):
            assert done <= start < end <= len(text), text
            assert re.fullmatch(r"[^\WA-Z\d]+( \w+)?", phonemes), text
            done = end


def test_threads_that_share_the_tagger_get_their_own_readings():
    sentences = ["Shops close early on Sunday.", "She is a very old and close ally."] * 100
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(found_in, sentences)) == list(map(found_in, sentences))


def test_the_tagger_is_loaded_only_for_a_heteronym_that_no_cue_settles():
    script = """if True:
        import sys
        from voicehub_phonemes.english import is_heteronym, readings
        for text in sys.argv[1:]:
            list(readings(text, "en_US", str)), is_heteronym("read")
            print("pycrfsuite" in sys.modules or "gruut_lang_en" in sys.modules)
    """
    texts = ["A ferry left as it does in August.", "Please close it.", "Big shops close early."]
    run = subprocess.run(
        [sys.executable, "-c", script, *texts], capture_output=True, text=True, check=True
    )
    assert run.stdout.split() == ["False", "False", "True"]
