"""Users' phonemes and English readings, in Kokoro's alphabet."""

import json

import pytest
from kokoro_folder import kokoro_folder

from voicehub import InvalidInputError


def phonemes(model, text, **options):
    return " ".join(piece.phonemes for piece in model.plan(text, **options).pieces)


@pytest.mark.parametrize(
    ("voice", "text", "wanted"),
    [
        ("af_heart", "[Kokoro](/kˈOkəɹO/)", "kˈOkəɹO"),
        ("af_heart", "The [Ouse](/uːz/).", "ðɪ ˈuz."),
        ("af_heart", "[Rachel](/ˈreɪtʃəl/)'s", "ɹˈAʧᵊlz"),
        ("bf_emma", '"[Ayr](/ɛə/)!"', '"ˈɛː!"'),
        ("if_sara", "[x](/ˈmossa/)", "mˈoSa"),
        ("fr", "[x](/bɔ̃/)", "bˈɔ̃"),
        ("jf_alpha", "[日向](/çiɯːɡa/)は町。", "çiɯːɡa βa maʨi."),
        ("zf_xiaobei", "姓[曾](/tsə˥ŋ/)。", "ɕi↘ŋ ʦə→ŋ."),
    ],
)
def test_given_phonemes_are_put_in_the_alphabet_of_the_model(model, voice, text, wanted):
    options = {"voice": voice} if "_" in voice else {"language": voice}
    assert phonemes(model, text, **options) == wanted


@pytest.mark.parametrize("voice", ["af_heart", "jf_alpha", "zf_xiaobei"])
def test_a_sign_that_the_model_lacks_is_named_before_any_speech(model, asked, voice):
    with pytest.raises(InvalidInputError, match=r"'ʕ' \(U\+0295"):
        model.generate("Hello. [Ali](/ʕali/)", voice=voice)
    assert asked == []


@pytest.mark.parametrize(
    ("voice", "text", "word"),
    [
        ("af_heart", "Yesterday she read it.", "ɹˈɛd"),
        ("af_heart", "Please close the door.", "klˈOz"),
        ("bf_emma", '"Please close the door."', "klˈQz"),
    ],
)
def test_a_heteronym_is_read_by_its_sentence(model, voice, text, word):
    assert word in phonemes(model, text, voice=voice).split()


def test_a_piece_has_what_the_graph_is_given_and_timings_have_the_written_words(model, asked):
    text, lexicon = 'She said, "Tartuffe" ( twice ).', {"Tartuffe": "/tɑːˈtuːf/"}
    output = model.generate(text, lexicon=lexicon, word_timings=True)
    ids = json.loads((kokoro_folder() / "tokenizer.json").read_bytes())["model"]["vocab"]
    given = phonemes(model, text, lexicon=lexicon)
    assert [ids[sign] for sign in given] == asked[0][0]
    assert [word.text for word in output.words] == ["She", "said", "Tartuffe", "twice"]
    name = output.words[2]  # the stand-in for the graph gives each phoneme a twentieth of a second
    assert given[round(name.start * 20) : round(name.end * 20)] == "tɑtˈuf"
