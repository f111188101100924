import io
import json

import av
import httpx
import numpy as np
import pytest
from conftest import audio_of, samples, word_starts

from voicehub_testing import Fault

TEXT = 'It is "not" far.\nGo left.'
STARTS = [("It", 0.1), ("is", 0.6), ('"not"', 1.1), ("far.", 1.6), ("Go", 2.1), ("left.", 2.6)]


@pytest.fixture
def speak(http):
    def post(route="", voice="default", output_format="pcm_24000", **body):
        query = {"output_format": output_format} if output_format else {}
        path = f"/v1/text-to-speech/{voice}{route}"
        return http.post(path, params=query, json={"text": "Hello there.", **body})

    return post


def warnings(reply):
    assert reply.status_code == 200, reply.text
    return json.loads(reply.headers.get("x-voicehub-warnings", "[]"))


@pytest.mark.parametrize("route", ["", "/stream"])
@pytest.mark.parametrize("voice", ["None", "hpp4J3VqNfWAUOO0d1Us"])
def test_what_clients_send_by_default_is_spoken_with_no_warning(speak, engine, route, voice):
    defaults = {"voice_settings": None, "apply_text_normalization": "auto", "previous_text": "Hi."}
    reply = speak(route, voice, model_id="eleven_flash_v2_5", **defaults)
    assert np.array_equal(samples(reply.content), engine.speech("Hello there."))
    assert (warnings(reply), "content-length" in reply.headers) == ([], not route)


@pytest.mark.parametrize(
    ("output_format", "codec", "rate", "kilobits"),
    [
        (None, "mp3float", 44100, 128),
        ("mp3_22050_32", "mp3float", 22050, 32),
        ("mp3_44100_192", "mp3float", 44100, 192),
        ("mp3_44100", "mp3float", 44100, 64),
        ("opus_48000_192", "opus", 48000, None),
        ("wav_8000", "pcm_s16le", 8000, 128),
        ("ulaw_8000", "pcm_mulaw", 8000, 64),
        ("alaw_8000", "pcm_alaw", 8000, 64),
    ],
)
def test_each_output_format_decodes_as_it_is_named(speak, output_format, codec, rate, kilobits):
    data = speak("/stream", output_format=output_format, model_id="timed", text=TEXT).content
    raw = {"format": codec[4:], "options": {"sample_rate": "8000"}} if "law" in codec else {}
    with av.open(io.BytesIO(data), **raw) as file:
        frames = list(file.decode(audio=0))
        assert (file.streams[0].codec_context.name, frames[0].sample_rate) == (codec, rate)
    seconds = sum(frame.samples for frame in frames) / rate
    assert seconds == pytest.approx(3, abs=0.1)
    assert kilobits is None or len(data) * 8 / seconds / 1000 == pytest.approx(kilobits, rel=0.03)


def test_settings_reach_the_engine(speak, engine):
    settings = {"language_code": "en", "seed": 7, "apply_text_normalization": "on"}
    reply = speak(
        voice="21m00Tcm4TlvDq8ikWAM", text="Gate 4.", voice_settings={"speed": 2}, **settings
    )
    sent = engine.spoken[-1]
    assert [sent[key] for key in ("input", "voice", "language", "seed")] == [
        *("Gate four.", "vivian", "English", 7)
    ]
    assert (len(reply.content), warnings(reply)) == (len(engine.speech("Gate four.")), [])


def test_a_setting_with_no_effect_is_reported(speak, caplog):
    settings = {"stability": 0, "style": 0.4, "use_speaker_boost": False}
    reply = speak(model_id="timed", voice_settings=settings, next_text="Bye.", language_code="de")
    ignored, language = warnings(reply)
    assert ignored == "These settings have no effect here: 'stability', 'style', 'next_text'."
    assert language.startswith("language_code was ignored")
    assert ignored in caplog.text


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"text": None}, "text must be a string"),
        ({"text": "x" * 2001}, "limit of 2000"),
        ({"voice": "JBFqnCBsd6RMkjVDRZzb"}, "no voice 'JBFqnCBsd6RMkjVDRZzb'"),
        ({"model_id": "nothing", "seed": 1}, "no model 'nothing'"),
        ({"output_format": "flac"}, "must be written as mp3_44100_128"),
        ({"output_format": "ulaw_16000"}, "8000"),
        ({"output_format": "pcm_24000_64"}, "lossy format"),
        ({"output_format": "opus_48000_999"}, "8000 to 256000"),
        ({"voice_settings": {"speed": 9}}, "voice_settings.speed"),
        ({"pronunciation_dictionary_locators": [{"version_id": "1"}]}, "lexicon"),
    ],
)
def test_what_cannot_be_done_is_refused(speak, fields, problem):
    reply = speak("/stream/with-timestamps", **fields)
    assert reply.status_code == 400
    assert problem in reply.json()["error"]["message"]


@pytest.mark.parametrize("speed", [1, 2])
def test_a_whole_replys_characters_are_the_text(speak, speed):
    fields = {"model_id": "timed", "text": TEXT, "voice_settings": {"speed": speed}}
    reply = speak("/with-timestamps", **fields).json()
    characters, starts, ends = reply["alignment"].values()
    assert ("".join(characters), reply["warnings"]) == (TEXT, [])
    assert (starts[TEXT.index("not")], ends[TEXT.index(".") - 1]) == (1.1 / speed, 1.9 / speed)
    assert len(audio_of([reply], "audio_base64")) == 3 * 24000 / speed


def streamed_times(reply):
    lines = [json.loads(line) for line in reply.iter_lines()]
    timed = [line["alignment"].values() for line in lines if line["alignment"]]
    return lines, *([x for each in column for x in each] for column in zip(*timed, strict=True))


def test_a_streams_times_count_from_its_start_and_reach_its_end(speak):
    reply = speak("/stream/with-timestamps", model_id="timed", text=TEXT)
    lines, characters, starts, ends = streamed_times(reply)
    assert word_starts(characters, starts) == STARTS
    assert ends[-1] == len(audio_of(lines, "audio_base64")) / 24000 == 3


def test_missing_timings_are_estimated_by_piece_and_the_reply_says_so(speak, engine):
    text = f'Supercalifragilistic.<break time="2s"/>{"Go. " * 20}'
    lines, characters, starts, _ = streamed_times(speak("/stream/with-timestamps", text=text))
    assert "".join(characters).strip() == text.strip()
    first = len(engine.speech("Supercalifragilistic.")) / 24000
    assert starts[text.index("Go")] == pytest.approx(first + 2, abs=0.002)
    assert "estimated" in lines[-1]["warnings"][0]


def test_a_failure_half_way_is_told_and_breaks_the_stream(http, engine):
    engine.fail(Fault.EMPTY, when=lambda text: "Unlucky" in text)
    body, lines = {"text": f"{'Fine so far. ' * 30}\n\nUnlucky."}, []
    path = "/v1/text-to-speech/default/stream/with-timestamps"
    with http.stream("POST", path, json=body) as reply, pytest.raises(httpx.RemoteProtocolError):
        lines.extend(reply.iter_lines())
    assert json.loads(lines[-1])["error"]["code"] == "engine_failed"


def test_the_voice_routes_list_search_and_describe_voices(http):
    voices = {voice["voice_id"]: voice for voice in http.get("/v1/voices").json()["voices"]}
    assert set(voices) == {"default", "ryan", "vivian", "21m00Tcm4TlvDq8ikWAM", "paced:aiden"}
    assert voices["ryan"]["high_quality_base_model_ids"] == ["main", "paced", "on-vllm"]
    assert http.get("/v2/voices?search=RY").json()["voices"] == [voices["ryan"]]
    assert http.get("/v1/voices/ryan").json() == voices["ryan"]
    assert http.get("/v1/voices/nobody").status_code == 404


def test_a_listed_voice_of_a_later_model_speaks_by_its_id_alone(http, speak, paced):
    voice = http.get("/v1/voices/aiden").json()["voice_id"]
    assert http.get(f"/v1/voices/{voice}").json()["name"] == "aiden"
    reply = speak(voice=voice, model_id="eleven_flash_v2_5", text="Hi.")
    assert np.array_equal(samples(reply.content), paced.speech("Hi."))
    assert paced.spoken[-1]["voice"] == "aiden"


@pytest.mark.parametrize(
    ("method", "path"),
    [("GET", "/v2/voices"), ("GET", "/v1/voices/ryan"), ("POST", "/v1/text-to-speech/ryan/stream")],
)
def test_a_wrong_key_is_refused(http, method, path):
    assert http.request(method, path, headers={"xi-api-key": "wrong"}).status_code == 401


@pytest.mark.filterwarnings("ignore:This model takes no phonemes")
def test_a_phoneme_tag_is_its_written_word_on_a_family_without_phonemes(speak, engine):
    reply = speak(text='It is <phoneme alphabet="ipa" ph="ˈæktʃuəli">actually</phoneme> here.')
    assert np.array_equal(samples(reply.content), engine.speech("It is actually here."))
    assert "takes no phonemes" in warnings(reply)[0]
