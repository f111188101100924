"""Which checker and which checkpoint listen to a language."""

import json
import subprocess
import sys

import numpy as np
import pytest

from voicehub import InvalidInputError, OptionalDependencyError
from voicehub.internal import get_checker
from voicehub.plugin import Audio
from voicehub_align import AlignChecker, voicehub_aligner, voicehub_checker_fitness

SOUND = Audio(np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32), 8000)


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """A checkpoint of the real classes, which hears "ü" in every frame."""
    import transformers as t

    folder = tmp_path_factory.mktemp("german")
    vocabulary = {token: i for i, token in enumerate([*"abcü|", "<unk>", "<pad>"])}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    t.Wav2Vec2CTCTokenizer(str(folder / "vocab.json")).save_pretrained(folder)
    t.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    sizes = {"hidden_size": 48, "intermediate_size": 8, "num_hidden_layers": 1, "conv_dim": [4] * 7}
    model = t.Wav2Vec2ForCTC(t.Wav2Vec2Config(vocab_size=9, pad_token_id=6, **sizes))
    model.lm_head.bias.data[vocabulary["ü"]] = 20
    model.save_pretrained(folder)
    return str(folder)


def test_a_checkpoint_is_named_by_argument_or_in_the_checkers_name(german):
    for checker in (AlignChecker(german), get_checker(f"align:{german}")):
        assert checker.check(SOUND, "Ü", "German").heard == "ü"


def test_the_environment_adds_a_language_to_timings_and_to_auto(german, monkeypatch):
    assert voicehub_aligner("de") is None
    with pytest.raises(InvalidInputError, match="no model for the language 'de'"):
        AlignChecker().check(SOUND, "Ü", "de")
    monkeypatch.setenv("VOICEHUB_ALIGN_MODELS", f"German = {german},")
    assert [word.text for word in voicehub_aligner("de").align(SOUND, "Ü!", "de")] == ["Ü"]
    assert voicehub_checker_fitness("Ü", "de_DE") == {"align": 2}
    assert voicehub_aligner("en_GB")
    monkeypatch.setenv("VOICEHUB_ALIGN_MODELS", german)
    with pytest.raises(InvalidInputError, match="de=MODEL"):
        voicehub_aligner("de")


@pytest.mark.parametrize(
    ("text", "language", "is_sure"),
    [
        ("Hello.", "en_US", True),
        ("Hello.", "English", True),
        ("Do not press the button.", None, True),
        ("Do not press the button.", "auto", True),
        ("Good morning.", None, True),
        ("Mr. Darcy smiled.", None, True),
        ("It’s ready!", None, True),
        ("Write to jo@example.org or see v2.1 of the API.", None, True),
        ("[S1] Oh <laugh> you can’t [pause 2s] stay here.", None, True),
        ("We ran [nginx](/ˈɛndʒɪn ˈɛks/) for the whole day.", None, True),
        ("Okafor did not go.", None, True),
        ("I am not a fool.", None, True),
        ("She said that the de facto rule would stay as it was.", None, True),
        pytest.param("The ferry left the island at dawn. " * 500, None, True, id="long"),
        ("Taxi!", None, False),
        ("Guten Morgen, Anna.", None, False),
        ("Een nieuwe dag in Holland.", None, False),
        ("Vil du have kaffe?", None, False),
        ("Le but est simple.", None, False),
        ("Ik heb mijn been gebroken.", None, False),
        ("Er ist in Not.", None, False),
        ("Her er the Beatles.", None, False),
        ("Beau but!", None, False),
        ("In Not.", None, False),
        ("Anna ging.", None, False),
        ("Am See.", None, False),
        ("Hallo Thomas!", None, False),
        ("Was je been in orde?", None, False),
        ("Come more, Maria.", None, False),
        ("Un idea real.", None, False),
        ("Ich höre gern The Dark Side of the Moon.", None, False),
        ("Gisteren zagen we gone with the wind.", None, False),
        ("Schreib an the.team@example.org.", None, False),
        ("<whisper> [clears the throat] Bonjour.", None, False),
        ("Un beau tableau.", None, False),
        ("Was will er also in der Stadt?", None, False),
        ("On a dit que le but est important.", None, False),
        ("请播放 the Beatles 的歌", None, False),
    ],
)
def test_it_is_preferred_only_where_it_is_sure_of_english(text, language, is_sure):
    assert (voicehub_checker_fitness(text, language)["align"] > 1) == is_sure


def test_loading_the_plugin_and_naming_the_checker_load_no_model():
    program = (
        "import sys, voicehub_align as a; a.voicehub_aligner('en'); "
        "assert not {'torch', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_another_script_is_never_taken_for_english():
    assert voicehub_checker_fitness("今天天气很好。", None) == {"align": 0}
    with pytest.raises(OptionalDependencyError, match="not English"):
        AlignChecker().align(SOUND, "今天天气很好。")
