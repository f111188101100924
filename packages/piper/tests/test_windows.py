"""Windows against piper-tts's own speech, from the real graph and from changed copies of it."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import helper, numpy_helper
from piper import PiperVoice, SynthesisConfig

from voicehub import AutoModelForTextToSpeech
from voicehub_piper.level import Level
from voicehub_piper.voices import REPOSITORY, voices_of

STEADY = {"noise_scale": 0, "noise_w_scale": 0}
LONG = "Most of the passengers stood outside and watched the houses grow smaller."


def both(graph):
    return AutoModelForTextToSpeech.from_pretrained(graph), PiperVoice.load(graph)


def compare(model, peer, text, **options):
    """Asserts that only a slowly changing gain tells the two apart. Gives the chunks' count."""
    (theirs,) = peer.synthesize(text, SynthesisConfig(**STEADY, **options))
    chunks = [chunk.audio for chunk in model.stream(text, **STEADY, **options)]
    ours, theirs = np.concatenate(chunks), theirs.audio_float_array
    assert len(ours) == len(theirs)
    assert abs(20 * np.log10(ours.std() / theirs.std())) < 2
    assert np.count_nonzero(abs(ours) > 0.9999) <= 4
    heard = np.flatnonzero(abs(theirs) > 0.01)
    assert abs(np.diff(ours[heard] / theirs[heard]) / np.diff(heard)).max() < 0.005
    return len(chunks)


@pytest.fixture(scope="module")
def default():
    return both(voices_of(REPOSITORY).find(None)[0])


@pytest.mark.parametrize(("text", "windows"), [(LONG, 3), ("The rain has stopped.", 2), ("No.", 1)])
def test_windows_give_the_same_speech_at_the_same_level(default, text, windows):
    assert compare(*default, text) == windows


def test_callers_at_once_each_get_their_own_speech(default):
    def speak(text):
        return default[0].generate(text, **STEADY).audio.tobytes()

    texts = ["The rain has stopped.", "We can go home now.", "Yes."]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(speak, texts)) == list(map(speak, texts))


def changed(folder, change, **settings):
    graph, config = voices_of(REPOSITORY).find(None)
    model = onnx.load(graph)
    nodes = list(model.graph.node)
    place = next(i for i, node in enumerate(nodes) if "dec.conv_pre.weight" in node.input)
    result, nodes[place].output[0] = nodes[place].output[0], "before"
    for node in reversed(change(model.graph, result)):
        model.graph.node.insert(place + 1, node)
    onnx.save(model, folder / "changed.onnx")
    (folder / "changed.onnx.json").write_text(
        json.dumps(json.loads(config.read_bytes()) | settings)
    )
    return both(folder / "changed.onnx")


def test_a_speaker_reaches_every_window(tmp_path):
    def add_speakers(graph, result):
        for tensor in graph.initializer:  # the export gave a weight the name that we need
            tensor.name = {"sid": "weight"}.get(tensor.name, tensor.name)
        for node in graph.node:
            node.input[:] = [{"sid": "weight"}.get(name, name) for name in node.input]
        table = np.random.default_rng(0).normal(0, 0.3, (2, 256, 1)).astype(np.float32)
        graph.initializer.append(numpy_helper.from_array(table, "speakers"))
        graph.input.append(helper.make_tensor_value_info("sid", onnx.TensorProto.INT64, [1]))
        return [
            helper.make_node("Gather", ["speakers", "sid"], ["speaker"]),
            helper.make_node("Add", ["before", "speaker"], [result]),
        ]

    model, peer = changed(tmp_path, add_speakers, num_speakers=2)
    assert compare(model, peer, "The rain has stopped.") == 2
    assert compare(model, peer, "The rain has stopped.", speaker_id=1) == 2


def test_a_graph_that_cannot_be_cut_speaks_whole_sentences_with_their_words(tmp_path):
    def depend_on_the_whole(graph, result):
        return [
            helper.make_node("ReduceMean", ["before"], ["mean"]),
            helper.make_node("Add", ["before", "mean"], [result]),
        ]

    model, peer = changed(tmp_path, depend_on_the_whole)
    assert compare(model, peer, "The rain has stopped.") == 1
    assert len(model.generate("It has stopped.", word_timings=True).words) == 3


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=12), st.floats(0.01, 1))
def test_the_level_never_cuts_a_peak(sizes, usual_peak):
    samples = np.repeat(np.float32(sizes), 512) * np.tile(np.float32([1, -0.5]), 256 * len(sizes))
    level = Level(usual_peak, len(samples))
    parts = [level.scale(samples[i : i + 768], 512) for i in range(0, len(samples), 512)]
    scaled = np.concatenate(parts)
    np.testing.assert_allclose(scaled[::2], -2 * scaled[1::2], rtol=0.1, atol=0.1)
    assert (2 * abs(scaled[1::2]) < 1.01).all()
