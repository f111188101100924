"""Given phonemes among those of the real espeak."""

import random
import re
import unicodedata
from functools import cache, partial

import pytest
from piper import PhonemeType, PiperConfig, PiperVoice
from piper.phoneme_ids import DEFAULT_PHONEME_ID_MAP

from voicehub import InvalidInputError
from voicehub_phonemes import Pronouncer, english, for_espeak, word_timer
from voicehub_text.internal import inline


def espeak(language, text):
    voice = PiperVoice(None, PiperConfig(0, 1, 0, language, {}, PhonemeType.ESPEAK))
    return "\n".join(map("".join, voice.phonemize(for_espeak(text))))


def untied(sounds):
    return sounds.replace("\u0361", "").replace("ᵊ", "ə")


@cache
def voice(language="en-us", **settings):
    signs = DEFAULT_PHONEME_ID_MAP
    return Pronouncer(partial(espeak, language), language, signs, untied, **settings)


@pytest.fixture(autouse=True)
def readings(monkeypatch):
    """In place of the English ones."""
    spans = []
    monkeypatch.setattr(english, "readings", lambda *_: spans)
    return spans


def with_own_phonemes(text, language):
    """Each word in braces is given the phonemes that espeak has for it."""
    return re.sub(r"\{(.+?)\}", lambda word: inline(word[1], espeak(language, word[1])), text)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        *(
            (accent, text)
            for accent in ("en-us", "en")
            for text in (
                "Take the {apple} to the {pear}.",
                "Wait an {hour} to {eat} it!",
                "Is that {orange} far {away}?",
                "The {sofa} is here, and the {water} is cold; the {city} isn't.",
                "{Peter} came. {Anna} left. He {cried}",
                '"{Stop}," she said ({twice}).',
                "{Tom}'s hat, {Jack}'s coat and {Alice}’s {big} {old} {house}.",
            )
        ),
        ("en-us", "A well-{known}, {blue}-eyed man."),
        ("fr", "Les {amis} de l'{hôtel} ont un {chat}."),
        ("es", "Un {perro} y un {gato} bajan."),
        ("de", "Die {Katze} und der {Affe} schlafen."),
        ("it", "La {casa} dell'{amico} è qui."),
    ],
)
def test_the_words_around_given_ones_keep_their_stress_linking_and_marks(language, text):
    expected = espeak(language, re.sub("[{}]", "", text))
    assert voice(language).phonemes(with_own_phonemes(text, language)) == expected


@pytest.mark.parametrize(
    ("text", "phonemes"),
    [
        ("the [XS](/ˈɛksˈɛs/)", "ðɪʲ ˈɛksˈɛs"),
        ("the [Uma](/ˈjuːmə/)", "ðə jˈuːmə"),
        ("[Ng](/ɪŋ/)'s, [Tartuffe](/tɑːˈtuːf/)'s", "ˈɪŋz, tɑːtˈuːfs"),
        ("[Jorge](/dʒɔrdʒ/)'s", "dʒˈɔːɹdʒᵻz"),
        ("[Niamh](/niːv/)'ll go", "nˈiːvəl ɡˈoʊ"),
        ("two [Niamh](/niːv/)s", "tˈuː nˈiːvz"),
        ("anti-[Niamh](/niːv/)-like", "ˈæntinˈiːvlˈaɪk"),
        ("[b](/bə/)-[b](/bə/)-bad", "bə bə bˈæd"),
        ("[a](/eɪ/)[b](/biː/)", "ˈeɪ bˈiː"),
        ("[](/bˈætmæn/)!", "bˈætmæn!"),
        ("[Dr. No](/ˈdɑktɚ ˈnoʊ/) won.", "dˈɑːktɚ nˈoʊ wˈʌn."),
    ],
)
def test_a_given_word_takes_its_article_and_its_ending_by_its_sounds(text, phonemes):
    assert voice().phonemes(text).replace("ˈæntaɪ", "ˈænti") == phonemes


def test_a_word_that_is_like_the_stand_in_is_still_said():
    own = espeak("en-us", "papapapap")
    assert voice().phonemes("papapapap [Ng](/ɪŋ/), go.") == f"{own} ˈɪŋ, ɡˈoʊ."


@pytest.mark.parametrize(
    ("language", "written", "phonemes"),
    [
        ("en-us", "ˈbæt.mæn", "bˈætmæn"),
        ("en-us", "'gri:n,haʊs", "ɡɹˈiːnhˌaʊs"),
        ("en-us", "ˈt͡ʃɝːt͜ʃ", "tʃˈɜːtʃ"),
        ("en-us", "ˈbet̬.ɚ", "bˈɛɾɚ"),
        ("en-us", "ˈwɔːtə(r)", "wˈɔːtɚ"),
        ("en-us", "ˈlɪt.l̩", "lˈɪtəl"),
        ("en-us", "ˈhɒtˌdəʊ", "hˈɑːtdˌoʊ"),
        ("en-us", "kˈOkəɹO", "kˈoʊkəɹoʊ"),
        ("en-us", "ʤˈAsᵊn", "dʒˈeɪsən"),
        ("en-us", "nɪə(r)", "nˈɪɹ"),
        ("en-us", "ˈwɔːrɪər", "wˈɔːɹɪɚ"),
        ("en-us", "lɛd", "lˈɛd"),
        ("en-us", "ðə", "ðə"),
        ("en-us", " red ", "ɹˈɛd"),
        ("en", "ˈwɔː.tə(r)", "wˈɔːtə"),
        ("en", "ˈwɔː.təʳ", "wˈɔːtə"),
        ("en", "ˈbæθˌroʊb", "bˈaθɹˌəʊb"),
        ("en", "ˈnʌɪtmɛː", "nˈaɪtmeə"),
        ("en", "mɑː(r)ˈkeɪ.zəz", "mɑːkˈeɪzəz"),
        ("en", "bəːd", "bˈɜːd"),
        ("en", "ˈfɑː.ðər", "fˈɑːðə"),
        ("en", "ˈkɑr.pɪt", "kˈɑːpɪt"),
        ("en", "ˈwʊs.tɚ.ʃɪɹ", "wˈʊstəʃiə"),
        ("en", "faɪr", "fˈaɪə"),
        ("en", "ˈkær.i", "kˈaɹi"),
        ("en-us", "ˈeə.ri.ə", "ˈɛɹiə"),
        ("en-us", "ˈbɹɑɪ.ən", "bɹˈaɪən"),
        ("en-us", "\u200eˈd̠͡ʒæt̚", "dʒˈæt"),
        ("es", "ɡwa.ð̞aˈlai̯n̪.t̪e", "ɡwaðalˈainte"),
        ("it", "perˈke*", "perkˈe"),
        ("fr", "taʁ.tyf", "taʁtˈyf"),
        ("de", "ˈmɪlç", "mˈɪlc\u0327"),
        ("pt-br", "ˈsĩ", "sˈi\u0303"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_ipa_from_a_dictionary_is_written_as_espeak_does(language, written, phonemes, form):
    assert voice(language).phonemes(f"[x](/{unicodedata.normalize(form, written)}/)") == phonemes


@pytest.mark.parametrize(
    ("phonemes", "named"),
    [
        ("ˈmaʬ", "'ʬ' (U+02AC latin letter bilabial percussive)"),
        ("ˈmá", "'◌́' (U+0301 combining acute accent)"),
        ("ˈBob", "'B'"),
        ("ˈa$", "'$'"),
        ("ˈː", "has no sound"),
    ],
)
def test_a_sign_that_the_voice_lacks_is_named(phonemes, named):
    with pytest.raises(InvalidInputError, match=re.escape(named)) as error:
        voice().check(f"Hello, [Ma](/{phonemes}/).")
    assert f"/{phonemes}/ of 'Ma'" in str(error.value)


def test_the_users_phonemes_win_over_a_reading(readings):
    readings += [(2, 6, "ɹˈɛd"), (11, 15, "ɹˈɛd")]
    assert voice().phonemes("I read and [read](/ɹiːd/).") == "aɪ ɹˈɛd ænd ɹˈiːd."


def test_a_word_has_its_phonemes_in_its_sentence(readings):
    readings.append((8, 12, "ɹˈɛd"))
    text = "[Niamh](/niːv/)'s read water-colours."
    spans = [(0, 15), (0, 17), (18, 22), (23, 28)]
    assert [voice().word(text, *span) for span in spans] == ["nˈiːv", "nˈiːvz", "ɹˈɛd", "wˈɔːɾɚ"]


@pytest.mark.parametrize("language", ["en-us", "en", "es", "de", "it"])
def test_a_words_ipa_comes_back_as_the_same_sounds(language):
    chance, pronouncer = random.Random(0), voice(language)
    onsets, rhymes = [*"bdfgjlmnprstvw", "ch", "sh", "th"], [*"aeiou", "ai", "ar", "ou"]
    for _ in range(300):
        word = "".join(chance.choice(onsets) + chance.choice(rhymes) for _ in range(3)).title()
        own = pronouncer.word(word, 0, len(word))
        assert pronouncer.phonemes(inline(word, pronouncer.ipa(own))) == own


def test_any_phonemes_are_spoken_among_all_the_other_words_or_refused():
    chance, spoken = random.Random(0), 0
    for _ in range(500):
        phonemes = "".join(
            chance.choices("ˈˌː.'() -pprtʃaeɪəɚOA\u0361\u0329", k=chance.randint(1, 9))
        )
        try:
            said = voice().phonemes(f"Seven [x](/ {phonemes}a /) dogs.")
        except InvalidInputError:
            continue
        spoken += 1
        assert re.fullmatch(r"sˈɛvən \S.* dˈɑːɡz\.", said)
    assert spoken > 400


def test_another_phonemiser_reads_each_stretch_and_given_phonemes_stay():
    pronouncer = Pronouncer(str.upper, "ja", set("toːkʲɯ"), str, is_espeak=False)
    assert pronouncer.phonemes("ab[東京](/to:kʲo:/), cd") == "AB toːkʲoː, CD"


def test_a_pronunciation_is_timed_as_one_word():
    text = "In [New York](/nuː ˈjɔrk/) now"
    timer = word_timer(text, lambda part: voice().phonemes(part).split("\n"))
    words = timer.advance(range(len(phonemes := voice().phonemes(text)) + 1))
    assert [text[slice(*word.span)] for word in words] == ["In", text[3:-4], "now"]
    assert phonemes[int(words[1].start) : int(words[1].end)] == "nuː jˈɔːɹk"
