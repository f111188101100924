import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import espeakng_loader
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kokoro_folder import kokoro_folder
from piper import PhonemeType, PiperConfig, PiperVoice

from voicehub_kokoro.phonemes import MOST_PHONEMES, Reader, cut


@pytest.fixture(scope="module")
def alphabet():
    return json.loads((kokoro_folder() / "tokenizer.json").read_bytes())["model"]["vocab"]


@pytest.mark.parametrize(
    ("language", "text", "utterances"),
    [
        ("en_US", "Go, my boy. Church?", ["ɡˈO, mI bˈY.", "ʧˈɜɹʧ?"]),
        ("en_US", "A button—wait... no", ["ə bˈʌtn — wˈAt… nˈO"]),
        ("en_US", "See [[it]]\0 now", ["sˈi ɪt nˈW"]),
        ("en_GB", "Go there.", ["ɡˌQ ðˈɛː."]),
        ("es", "El niño.", ["el nˈiɲo."]),
        ("fr", "Le garçon.", ["lə ɡaʁsˈɔ̃."]),
        ("hi", "भारत", ["bʰˈaːɾət"]),
        ("it", "Ciao, pizza.", ["ʧˈao, pˈiʦːa."]),
        ("it", "Il rosso.", ["il rˈoSo."]),
        ("pt_BR", "Dia. O carro.", ["ʤˈiæ.", "ʊ kˈaxʊ."]),
        ("en_US", "nutshell, little", ["nˈʌtʃɛl, lˈɪTᵊl"]),
        ("fr", "Le week-end", ["lə wˈiːkˈɛnd"]),
    ],
)
def test_each_language_is_read_in_the_alphabet_of_the_model(alphabet, language, text, utterances):
    reader = Reader(language, alphabet)
    assert reader.utterances(text) == utterances


@pytest.mark.parametrize(
    ("language", "text", "phonemes"),
    [
        ("en_US", 'He said, "Go (now)."', 'hi sˈɛd, "ɡˌO (nˈW)."'),
        ("en_US", 'Take a "pear" or the "apple".', 'tˈAk ə "pˈɛɹ" ɔɹ ðɪ "ˈæpᵊl".'),
        ("en_US", "‘Don’t,’ say the dogs' owners.", "“dˈOnt,” sˈA ðə dˈɑɡz ˈOnəɹz."),
        ("en_US", "Ask J. K. Smith", "ˈæsk ʤˈA kˈA smˈɪθ"),
        ("en_US", "Well.. so 1.5", "wˈɛl… sˌO wˈʌn pYnt fˈIv"),
        ("es", "¡«Hola»!", "“ˈola”!"),
        ("fr", "l'«homme»", "“lˈɔm”"),
        ("hi", "भारत।", "bʰˈaːɾət."),
    ],
)
def test_marks_reach_the_model_and_change_no_word(alphabet, language, text, phonemes):
    assert Reader(language, alphabet).utterances(text) == [phonemes]


def test_portuguese_names_a_tilde(alphabet):
    reader = Reader("pt_BR", alphabet)
    assert reader.utterances("a ~12") == reader.utterances("a til 12")


def test_both_espeaks_work_at_once_from_several_threads(alphabet):
    def piper(voice, text):
        settings = PiperConfig(0, 1, 0, voice, {}, PhonemeType.ESPEAK)
        return PiperVoice(None, settings).phonemize(text)

    text = "O dia, la casa rossa, the weekend. " * 3
    calls = [partial(Reader(code, alphabet).utterances, text) for code in ("pt_BR", "it", "en_GB")]
    calls += [partial(piper, voice, text) for voice in ("pt-br", "de")]
    alone = [call() for call in calls]
    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(lambda call: call(), calls * 20)) == alone * 20


def test_espeak_finds_its_data_under_a_long_path_and_needs_no_piper(tmp_path):
    folder = tmp_path / ("deep" * 50)
    shutil.copytree(Path(espeakng_loader.__file__).parent, folder / "espeakng_loader")
    program = (
        f"import sys; sys.path.insert(0, {str(folder)!r}); sys.modules['piper'] = None\n"
        "from voicehub_kokoro.phonemes import phonemizer\n"
        "assert phonemizer('es').phonemize('hola') == '\\u02c8ola'"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_sound_that_the_model_lacks_becomes_the_nearest_letter(alphabet):
    reader = Reader("en_US", set(alphabet) - {"ʃ"})
    assert reader.utterances("shoe") == ["shˈu"]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 700), st.sampled_from(["", ",", " —"])), max_size=30))
def test_a_cut_loses_nothing_and_each_part_fits(words):
    phonemes = " ".join("a" * length + mark for length, mark in words)
    parts = list(cut(phonemes))
    assert "".join(parts).replace(" ", "") == phonemes.replace(" ", "")
    assert max(map(len, parts)) <= MOST_PHONEMES


def test_a_cut_is_at_a_pause_or_else_near_the_middle():
    assert [len(part) for part in cut("abc " * 50 + "abc, " + "abc " * 99 + "a")] == [204, 397]
    assert [len(part) for part in cut("abc " * 130 + "a")] == [259, 261]
