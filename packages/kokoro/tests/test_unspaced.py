"""Japanese and Chinese."""

import random
import re

import numpy as np
import pytest

from voicehub import OptionalDependencyError
from voicehub_kokoro.phonemes import MOST_PHONEMES, phonemizer
from voicehub_text import UnreadableTextError

JA, ZH = "jf_alpha", "zf_xiaobei"

# pyopenjtalk-plus calls a method of sudachipy that is deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:Dictionary.create:DeprecationWarning")


def phonemes(model, text, voice, **options):
    return " ".join(piece.phonemes for piece in model.plan(text, voice=voice, **options).pieces)


@pytest.mark.parametrize(
    ("voice", "text", "wanted"),
    [
        (JA, "私は東京へ行った。", "βataɕi βa toːkʲoː e iʔta."),
        (JA, "「ちょっと」（散歩）！", "“ʨoʔto” (sampo)!"),
        (JA, "ﾃｨｯｼｭ、ファン、ウィーン", "tʲiʔɕɨ, ɸaɴ, βiːɴ"),
        (JA, "ギョルグ・ミャンデ", "ɡʲoɾɯɡɯ mʲande"),
        (JA, "3本で¥600", "saɴ boɴ de ɾoʔpʲakɯ eɴ"),
        (JA, "番号は99", "baŋɡoː βa kʲɨː kʲɨː"),
        (JA, "GoogleとDVD", "ɡɯːɡɯɾɯ to dʲiːbɯidʲiː"),
        (JA, "I don't knowは", "I dˈOnt nˈO βa"),
        (ZH, "他说：“你好！”", "tʰa→ ʂwo→: “ni↓xau↓!”"),
        (ZH, "银行……行走", "i↗nxa↗ŋ… ɕi↗ŋʦou↓"),
        (ZH, "知、次、去、日", "ꭧɨ→, ʦʰɨ↘, ʨʰy↘, ɻɨ↘"),
        (ZH, "2个，50%", "lja↓ŋkɤ↘, pai↓fə→nꭧɨ→u↓ʂɨ↗"),
        (ZH, "用Google吧", "jʊ↘ŋ ɡˈuɡᵊl pa"),
    ],
)
def test_each_is_read_in_the_alphabet_of_the_model(model, voice, text, wanted):
    assert phonemes(model, text, voice) == wanted


@pytest.mark.parametrize("voice", [JA, ZH])
@pytest.mark.parametrize("spoken_forms", [True, False])
def test_figures_in_codes_and_versions_are_said(model, voice, spoken_forms):
    texts = ["A4", "A5", "1.2.3", "1.23", "12.3", "20 5", "25", "007", "7", "1" * 20, "1" * 21]
    said = [phonemes(model, text, voice, spoken_forms=spoken_forms) for text in texts]
    assert len({text.replace(" ", "") for text in said}) == len(texts)


@pytest.mark.parametrize(
    ("voice", "text", "place"),
    [(JA, "これは彁です。", "彁"), (JA, "好き😀", "😀"), (ZH, "他说こんにちは。", "こんにちは")],
)
def test_what_has_no_reading_is_refused_before_any_speech(model, asked, voice, text, place):
    with pytest.raises(UnreadableTextError) as caught:
        model.generate(text, voice=voice)
    assert ([found.text for found in caught.value.places], asked) == ([place], [])


@pytest.mark.parametrize("language", ["ja", "zh"])
def test_every_letter_of_the_alphabet_gives_a_sound_wherever_it_stands(language):
    reader, chance = phonemizer(language), random.Random(22)
    pools = [range(0x3041, 0x3100), range(0x4E00, 0xA000), [*map(ord, "々〇ー（）「、^・ Ax7")]]
    for _ in range(200):
        letters = (chr(chance.choice(chance.choice(pools))) for _ in range(6))
        text = "".join(one for one in letters if one in reader.alphabet or not one.isalnum())
        # Two kana may make one mora, which has at least a sign.
        least = sum(one.isalnum() and one not in "ぁぃぅぇぉァィゥェォ" for one in text)
        assert sum(map(str.isalpha, reader.phonemize(text))) >= least, text


@pytest.mark.parametrize(("voice", "clause"), [(JA, "猫が魚を食べて"), (ZH, "小猫在吃鱼")])
def test_a_long_sentence_with_no_marks_is_all_spoken_and_timed(model, asked, voice, clause):
    output = model.generate(clause * 50, voice=voice, piece_chars=4000, word_timings=True)
    assert "".join(word.text for word in output.words) == clause * 50
    assert sum(len(ids) for ids, _ in asked) >= 50 * len(phonemes(model, clause, voice))
    assert max(len(ids) for ids, _ in asked) <= MOST_PHONEMES


def test_japanese_longer_than_open_jtalk_takes_is_all_read():
    assert phonemizer("ja").phonemize("猫が" * 3000).count("neko") == 3000


@pytest.mark.parametrize(
    ("voice", "text", "word", "sounds"),
    [(JA, "「猫」が3匹いる。", "猫", "neko"), (ZH, "我有3只“猫”。", "猫", "mau→")],
)
def test_a_word_is_timed_by_its_own_phonemes(model, asked, voice, text, word, sounds):
    words = model.generate(text, voice=voice, word_timings=True).words
    assert re.findall(r"\w", "".join(one.text for one in words)) == re.findall(r"\w", text)
    [timed] = (one for one in words if one.text == word)
    assert phonemes(model, text, voice)[round(timed.start * 20) : round(timed.end * 20)] == sounds


@pytest.mark.parametrize(("voice", "text"), [(JA, "はい。2本です。"), (ZH, "好。2个人。")])
def test_text_that_arrives_is_spoken_as_the_whole_is(model, voice, text):
    whole = model.generate(text, voice=voice, speed=2).audio
    chunks = [chunk.audio for chunk in model.stream(iter(text), voice=voice, speed=2)]
    np.testing.assert_array_equal(np.concatenate(chunks), whole)
    assert len(whole) > 12000
    assert whole.std() > 0.01


@pytest.mark.parametrize(("voice", "extra"), [(JA, "kokoro-ja"), (ZH, "kokoro-zh")])
def test_without_its_extra_the_error_names_it(model, monkeypatch, voice, extra):
    phonemizer.cache_clear()
    monkeypatch.setattr("voicehub_kokoro.unspaced.find_spec", lambda _: None)
    with pytest.raises(OptionalDependencyError, match=re.escape(f'".[{extra}]"')):
        model.plan("一", voice=voice)
    assert phonemes(model, "Go", voice, language="English") == "ɡˈO"
