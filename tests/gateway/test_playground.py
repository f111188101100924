"""The page, in the system's Chromium."""

import base64
import io
import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from voicehub.plugin import Audio
from voicehub_narrate.jobs import report
from voicehub_testing import FakeEngine, Fault, Reply, tone_wav

from .processes import gateway, on

STORY = "One more sentence of the story. " * 9
SEED = 2**53 + 1  # the first that a JavaScript number cannot hold
AWKWARD = 'It\'s "$HOME" `id` \\ <img src=x> é\nand so on.'
# Counts what is handed to the loudspeaker, and times the first speech.
EAR = """
window.heard = 0;
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) {
  if (this.buffer.getChannelData(0).some(Boolean)) window.heard += this.buffer.length;
  window.played ??= () => this.context.currentTime - when;
  return start.call(this, when);
};
"""
TALLEST_BAR = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return 1 - 2 * data.findIndex(Boolean) / data.length;
}"""
# Notes each marked word, and how much audio had been played by then.
EYE = """
window.marks = [];
new MutationObserver(() => {
  const mark = document.querySelector("#spoken mark");
  if (mark) marks.push([mark.textContent, mark.previousSibling.textContent, played()]);
}).observe(document.querySelector("#spoken"), { childList: true });
"""
FAKE_MICROPHONE = "--use-fake-device-for-media-stream"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "These tests need the chromium command."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[FAKE_MICROPHONE])


@pytest.fixture
def page(browser):
    permissions = ["clipboard-read", "clipboard-write", "microphone"]
    with browser.new_context(permissions=permissions) as context:
        page, faults, sites = context.new_page(), [], set()
        page.add_init_script(EAR)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: sites.add(request.url.split("/")[2]))
        yield page
        assert (faults, len(sites)) == ([], 1)


@pytest.fixture
def unlocked(page, keyed):
    page.goto(keyed.url)
    page.uncheck("#highlight")  # an aligner, where one is installed, has no use for beeps
    page.fill("#key", "sesame")
    page.click("text=Connect >> visible=true")
    expect(page.locator("#voice")).to_contain_text("ryan")
    return page


@pytest.fixture(scope="module")
def fragile(tmp_path_factory, engine):
    """A gateway whose engine is stopped, until `start_engine`. One of its models has a fallback."""
    with FakeEngine() as stopped:
        port = int(stopped.endpoint.rpartition(":")[2])
    models = {"main": on(stopped.endpoint), "guarded": on(stopped.endpoint)}
    config = {
        "models": models | {"spare é": on(engine.endpoint)},
        "server": {"models": {"guarded": {"fallback": "spare é"}}},
    }
    with gateway(tmp_path_factory.mktemp("fragile"), config) as process:
        process.start_engine = partial(FakeEngine, port=port)
        yield process


def choices(page, selector):
    return page.locator(f"{selector} option").all_text_contents()


def unlock(page, key):
    page.fill("#key", key)
    page.press("#key", "Enter")


def fill_voice(page, name, folder):
    (clip := folder / "me.wav").write_bytes(tone_wav(3))
    page.click("#add")
    for label, text in {"Name": name, "Consent": "Mine", "Transcript": "Hum."}.items():
        page.get_by_role("dialog").get_by_label(label).fill(text)
    page.set_input_files("#sample", clip)


def copied(page, language):
    page.click(f"[data-language={language}]")
    page.click("#copy")
    return page.evaluate("navigator.clipboard.readText()")


def speak(page, text, outcome="Complete"):
    page.fill("#text", text)
    page.get_by_role("button", name="Speak", exact=True).click()
    expect(page.locator("#status")).to_have_text(outcome)


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return soundfile.read(download.value.path(), dtype="float32")


def test_with_no_config_the_page_speaks_on_a_phone(page, unconfigured):
    page.set_viewport_size({"width": 360, "height": 720})
    page.goto(unconfigured.url)
    assert page.eval_on_selector("#wave", TALLEST_BAR) < 0.1
    speak(page, "Good morning to all of you here today.")
    audio, rate = saved(page)
    assert 1 < len(audio) / rate < 6
    assert page.evaluate("heard") > 0.9 * len(audio)
    assert page.eval_on_selector("#wave", TALLEST_BAR) > 0.6
    expect(page.locator("#length")).to_have_text(f"{len(audio) / rate:.2f} s")
    expect(page.locator("#first")).to_have_text(re.compile(r"\d+ ms|\d\.\d\d s"))
    page.click("summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_wrong_key_is_said(page, keyed):
    page.goto(keyed.url)
    unlock(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("The key is not valid. Enter it again.")


def test_the_page_plays_while_the_engine_speaks_and_stop_ends_the_request(unlocked, engine):
    speak(unlocked, STORY, "Streaming")
    assert unlocked.evaluate("heard") > 0
    assert not engine.requests[-1].finished
    unlocked.get_by_role("button", name="Stop", exact=True).click()
    expect(unlocked.locator("#status")).to_have_text("Stopped")
    engine.wait_until(lambda: engine.requests[-1].aborted)


def test_the_form_follows_the_schema(unlocked, engine):
    unlocked.select_option("#voice", label="<b>narrator</b>")
    unlocked.fill("[name=seed]", str(SEED))
    unlocked.fill("[name=instruct]", "Calm.")
    unlocked.select_option("[name=non_streaming_mode]", label="false")
    speak(unlocked, "Hello there.")
    wanted = {"voice": "vivian", "seed": SEED, "instructions": "Calm.", "non_streaming_mode": False}
    assert engine.spoken[-1].items() >= wanted.items()
    assert np.array_equal(saved(unlocked)[0], engine.speech("Hello there."))


def test_a_list_of_clips_grows_a_row_for_each_speaker(unlocked, tmp_path):
    unlocked.select_option("#model", "podcast")
    clips = [tone_wav(pitch=pitch) for pitch in (220, 330)]
    for number, clip in enumerate(clips, 1):
        (path := tmp_path / f"{number}.wav").write_bytes(clip)
        unlocked.get_by_label(f"prompt_audios {number}").set_input_files(path)
        unlocked.get_by_label(f"prompt_texts {number}").fill(f"Speaker {number}.")
    with unlocked.expect_request("**/speech") as request:
        unlocked.click("#speak")
    sent = request.value.post_data_json
    assert [base64.b64decode(url.partition(",")[2]) for url in sent["prompt_audios"]] == clips
    assert sent["prompt_texts"] == ["Speaker 1.", "Speaker 2."]
    expect(unlocked.locator("#code")).to_contain_text('[clip("1.wav"), clip("2.wav")]')


def test_a_failure_is_shown_and_cannot_be_saved(unlocked, engine):
    speak(unlocked, 'Hi <break time="99s"/>', "Failed")
    expect(unlocked.get_by_role("alert")).to_contain_text("a pause is up to 60s")
    engine.fail(Fault.FAILS_MIDWAY, times=1)
    speak(unlocked, "Hello there.", "Cut short")
    expect(unlocked.get_by_role("alert")).to_contain_text("the vocoder died")
    expect(unlocked.locator("#save")).to_be_disabled()


def test_a_warning_is_shown_until_the_next_speech(page, unconfigured):
    page.goto(unconfigured.url)
    speak(page, "Hello Москва world.", "Complete, with warnings")
    warnings = page.get_by_role("list", name="Warnings")
    expect(warnings).to_contain_text("transliterated")
    speak(page, "Hello.")
    expect(warnings).to_be_hidden()


@pytest.mark.parametrize("cloning", [False, True])
def test_the_copied_code_makes_the_same_call(unlocked, engine, tmp_path, cloning):
    if cloning:
        (clip := tmp_path / "it's me.wav").write_bytes(tone_wav(4))
        unlocked.select_option("#model", "cloner")
        unlocked.set_input_files("[name=reference_audio]", clip)
        unlocked.select_option("[name=x_vector_only_mode]", label="true")
    unlocked.fill("[name=seed]", str(SEED))
    unlocked.select_option("[name=text_format]", label="plain")  # or the marks are not sent
    speak(unlocked, AWKWARD)
    call = engine.spoken[-1]
    assert call["input"] == AWKWARD.replace("\n", " ")
    assert not cloning or base64.b64decode(call["ref_audio"].partition(",")[2]) == tone_wav(4)
    for language, runner in (("python", sys.executable), ("curl", "sh")):
        code = copied(unlocked, language)
        variables = os.environ | {"OPENAI_API_KEY": "sesame"}
        subprocess.run([runner, "-c", code], check=True, cwd=tmp_path, env=variables)
        assert (engine.spoken[-1], "sesame" in code) == (call, False)
        assert soundfile.info(tmp_path / "speech.mp3").samplerate == 24000
        (tmp_path / "speech.mp3").unlink()


def test_the_copied_curl_shows_why_it_was_refused(unlocked, tmp_path):
    unlocked.fill("#text", 'Hi <break time="99s"/>')
    command, variables = ["sh", "-c", copied(unlocked, "curl")], {"OPENAI_API_KEY": "sesame"}
    run = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True)
    assert b"a pause is up to 60s" in run.stderr
    assert (run.returncode, list(tmp_path.iterdir())) == (1, [])


def test_a_stopped_engine_is_said_and_its_voices_come_when_it_returns(page, fragile):
    page.goto(fragile.url)
    expect(page.locator("#status")).to_have_text("Engine down")
    assert choices(page, "#voice") == ["default"]
    with fragile.start_engine():
        expect(page.locator("#status")).to_have_text("Ready")
        assert choices(page, "#voice") == ["default", "vivian", "ryan"]
        expect(page.get_by_role("alert")).to_be_hidden()


def test_a_fallback_is_named(page, fragile, engine):
    page.goto(fragile.url)
    page.uncheck("#highlight")
    page.select_option("#model", "guarded")
    expect(page.locator("#status")).to_have_text("Ready, on the fallback spare é")
    expect(page.get_by_role("alert")).to_be_hidden()
    speak(page, "Hello there.", "Complete, with warnings")
    expect(page.locator("#fallback")).to_have_text("Fallback: spare é")
    expect(page.get_by_role("list", name="Warnings")).to_contain_text("The model guarded")
    assert np.array_equal(saved(page)[0], engine.speech("Hello there."))
    page.select_option("#model", "spare é")
    speak(page, "Hello.")
    expect(page.locator("#fallback")).to_be_hidden()


def test_a_first_listing_that_fails_is_tried_again(page, unconfigured):
    page.route("**/audio/models", lambda route: route.abort())
    page.goto(unconfigured.url)
    expect(page.get_by_role("alert")).to_have_text("The gateway does not answer. Trying again.")
    page.unroute("**/audio/models")
    speak(page, "Hello.")


def test_on_a_phone_no_label_overprints_and_stop_stays_in_view(unlocked):
    unlocked.set_viewport_size({"width": 390, "height": 664})
    labels = unlocked.locator("#options label")
    assert labels.count() > 10
    assert labels.evaluate_all("all => all.filter(e => e.scrollWidth > e.clientWidth)") == []
    speak(unlocked, STORY, "Streaming")
    expect(unlocked.locator("#wave")).to_be_in_viewport(ratio=1)
    expect(unlocked.get_by_role("button", name="Stop", exact=True)).to_be_in_viewport(ratio=1)
    assert unlocked.evaluate("document.documentElement.scrollWidth") == 390


def test_enter_starts_a_new_speech_and_a_double_click_speaks_once(unlocked, engine):
    sent = []
    unlocked.on("request", lambda r: r.url.endswith("/speech") and sent.append(r.post_data_json))
    speak(unlocked, STORY, "Streaming")
    unlocked.fill("#text", "Anew.")
    unlocked.press("[name=instruct]", "Enter")
    expect(unlocked.locator("#status")).to_have_text("Complete")
    assert np.array_equal(saved(unlocked)[0], engine.speech("Anew."))
    unlocked.fill("#text", "Once only.")
    unlocked.dblclick("#speak")
    expect(unlocked.locator("#status")).to_have_text("Complete")
    assert np.array_equal(saved(unlocked)[0], engine.speech("Once only."))
    assert [call["input"] for call in sent] == [STORY, "Anew.", "Once only."]


def test_what_was_entered_outlives_a_change_of_model_and_of_key(unlocked, engine, tmp_path):
    (clip := tmp_path / "me.wav").write_bytes(tone_wav())
    unlocked.select_option("#voice", "ryan")
    unlocked.select_option("#model", "cloner")
    unlocked.set_input_files("[name=reference_audio]", clip)
    unlocked.fill("[name=reference_text]", "Hum.")
    unlocked.select_option("#model", "main")
    expect(unlocked.locator("#voice")).to_have_value("ryan")
    unlocked.select_option("#model", "cloner")
    unlocked.route("**/speech", lambda route: route.continue_(headers={}), times=1)
    speak(unlocked, "Hello.", "Failed")  # as when the gateway's keys have changed
    unlocked.press("#key", "Enter")
    expect(unlocked.locator("#status")).to_have_text("Ready")
    speak(unlocked, "Hello.")
    sent = engine.spoken[-1]
    assert (base64.b64decode(sent["ref_audio"].partition(",")[2]), sent["ref_text"]) == (
        tone_wav(),
        "Hum.",
    )


def test_a_quick_change_of_model_lists_each_voice_once(unlocked):
    wanted, held = choices(unlocked, "#voice"), []
    unlocked.route("**/audio/voices?*", lambda route: held.append(route))
    for model in ("cloner", "main", "cloner", "main"):
        with unlocked.expect_request("**/audio/voices?*"):
            unlocked.select_option("#model", model)
    while len(held) < 4:
        unlocked.wait_for_timeout(10)
    for route in reversed(held):  # the stale answers come last
        with unlocked.expect_event("requestfinished"):
            route.continue_()
    speak(unlocked, "Hi.")
    assert choices(unlocked, "#voice") == wanted


def test_the_speed_has_a_name_and_its_true_value(unlocked, engine):
    slider = unlocked.get_by_role("slider", name="Speed", exact=True)
    expect(slider).to_have_value("1")
    for speed in (2.5, 3):
        slider.fill(str(speed))
        expect(slider).to_have_attribute("aria-valuetext", f"{speed}×")
        expect(unlocked.locator("#code")).to_contain_text(f"speed={speed},")
    speak(unlocked, "One more sentence.")
    whole = len(engine.speech("One more sentence."))
    assert len(saved(unlocked)[0]) == pytest.approx(whole / 3, rel=0.1)


@pytest.mark.parametrize(
    ("rate", "words"), [(48000, "too large to send. Use a shorter"), (8000, "takes 30 s at most")]
)
def test_a_clip_of_80_s_is_refused_in_plain_words(unlocked, tmp_path, rate, words):
    (clip := tmp_path / "long.wav").write_bytes(tone_wav(80, rate, channels=2))
    unlocked.select_option("#model", "cloner")
    unlocked.set_input_files("[name=reference_audio]", clip)
    unlocked.fill("[name=reference_text]", "Hum.")
    speak(unlocked, "Hello.", "Failed")
    expect(unlocked.get_by_role("alert")).to_contain_text(words)


def test_an_engine_that_dies_is_said_in_plain_words(unlocked, engine):
    engine.fail(Fault.BROKEN, times=1)
    speak(unlocked, "Hello there.", "Cut short")
    expect(unlocked.get_by_role("alert")).to_contain_text("The model could not speak.")


def test_the_real_reason_is_in_view_and_its_words_cause_no_second_request(unlocked, engine):
    sent = []
    unlocked.on("request", lambda request: request.url.endswith("/speech") and sent.append(request))
    unlocked.check("#highlight")
    engine.fail(Reply.error(401, "no key for word_timings"), times=1)
    speak(unlocked, "Hello there.", "Failed")
    assert "no key for word_timings" in unlocked.get_by_role("alert").inner_text()
    expect(unlocked.locator("#untimed")).to_be_hidden()
    assert len(sent) == 1


def test_stop_during_playback_says_so_and_a_reload_keeps_the_model(unlocked):
    speak(unlocked, "One more sentence of the story. " * 2)
    unlocked.click("#replay")
    unlocked.click("#stop")
    expect(unlocked.locator("#status")).to_have_text("Stopped")
    expect(unlocked.locator("#save")).to_be_enabled()
    expect(unlocked.locator("[name=lexicon]")).to_have_attribute("placeholder", re.compile('^{"'))
    unlocked.select_option("#model", "cloner")
    unlocked.reload()
    unlock(unlocked, "sesame")
    expect(unlocked.locator("#model")).to_have_value("cloner")


def test_a_chosen_voice_speaks_though_a_clip_was_left_in_the_options(unlocked, engine, tmp_path):
    (left := tmp_path / "left.wav").write_bytes(tone_wav(3, pitch=330))
    unlocked.select_option("#model", "cloner")
    unlocked.set_input_files("[name=reference_audio]", left)
    unlocked.fill("[name=reference_text]", "Left.")
    speak(unlocked, 'Hi <break time="99s"/>', "Failed")
    fill_voice(unlocked, "Di", tmp_path)
    unlocked.click("#store")
    expect(unlocked.locator("#status")).to_have_text("Stored the voice Di")
    expect(unlocked.locator("#error")).to_be_hidden()
    speak(unlocked, "Hello.")
    assert engine.spoken[-1]["ref_text"] == "Hum."
    unlocked.once("dialog", lambda question: question.accept())
    unlocked.click("#forget")
    expect(unlocked.locator("#status")).to_have_text("Deleted the voice Di")
    expect(unlocked.locator("#voice")).to_have_value("default")
    speak(unlocked, "Hello.")
    assert engine.spoken[-1]["ref_text"] == "Left."


def test_cancel_ends_an_upload(unlocked, tmp_path):
    unlocked.route("**/audio/voices", lambda route: None)  # it stays on its way
    fill_voice(unlocked, "Ed", tmp_path)
    with unlocked.expect_request("**/audio/voices"):
        unlocked.click("#store")
    with unlocked.expect_event("requestfailed"):
        unlocked.click("#cancel")
    expect(unlocked.locator("#store")).to_be_enabled()


def test_a_named_key_is_shown_only_what_it_may_do(page, engine, tmp_path):
    keys = {
        "desk": {"env": "DESK", "models": ["main"], "chars_per_day": 10},
        "monitor": {"env": "MONITOR", "scopes": ["metrics"]},
    }
    cloner = on(engine.endpoint, "Qwen/Qwen3-TTS-12Hz-1.7B-Base")
    config = {
        "models": {"main": on(engine.endpoint), "cloner": cloner},
        "server": {"keys": keys, "voices_dir": "voices"},
    }
    with gateway(tmp_path, config, DESK="desk", MONITOR="monitor") as process:
        page.goto(process.url)
        page.uncheck("#highlight")
        unlock(page, "monitor")
        expect(page.locator("#status")).to_have_text("Locked")
        expect(page.get_by_role("alert")).to_contain_text("scope")
        unlock(page, "desk")
        expect(page.locator("#status")).to_have_text("Ready")
        assert choices(page, "#model") == ["main"]
        expect(page.locator("#add")).to_be_hidden()  # none of its models can clone
        speak(page, "Hello.")
        speak(page, "Hello again.", "Failed")
        expect(page.get_by_role("alert")).to_contain_text("4 of its 10 characters left today")


def test_the_form_offers_only_what_the_checkpoint_takes_and_language_first(unlocked, engine):
    def names():
        return unlocked.locator("#options [name]").evaluate_all("all => all.map(e => e.name)")

    cloning = {"reference_audio", "reference_text", "x_vector_only_mode", "speaker_embedding"}
    assert (names()[0], cloning & set(names())) == ("language", set())
    unlocked.select_option("[name=language]", label="German")
    speak(unlocked, "Hallo.")
    assert engine.spoken[-1]["language"] == "German"
    unlocked.select_option("#model", "cloner")
    assert cloning <= set(names())


def test_each_word_is_marked_as_it_plays(page, unconfigured):
    text = "🎉🎉 Good **morning**, it costs $12 today."
    page.goto(unconfigured.url)
    page.evaluate(EYE)
    speak(page, text)
    expect(page.locator("#stop")).to_be_disabled()
    expect(page.locator("#spoken")).to_have_text(text)
    expect(page.locator("#spoken mark")).to_have_count(0)
    marks = page.evaluate("marks")
    said = [(word.strip("*,."), text.index(word.strip("*,."))) for word, _, _ in marks]
    # A busy machine may skip a frame, and with it a short word.
    assert {word for word, _ in said} <= {"Good", "morning", "it", "costs", "$12", "today"}
    assert len(set(said)) == len(said) >= 3
    assert said == sorted(said, key=lambda mark: mark[1])
    assert all(text.startswith(before + word) for word, before, _ in marks)
    audio, rate = saved(page)
    assert marks[-1][2] > 0.4 * len(audio) / rate  # not when it arrived, which was at once


def test_a_model_with_no_timings_still_speaks(unlocked, engine):
    unlocked.check("#highlight")
    unlocked.select_option("[name=language]", label="Korean")  # which no aligner here knows
    speak(unlocked, "Hello there.")
    assert np.array_equal(saved(unlocked)[0], engine.speech("Hello there."))
    expect(unlocked.get_by_text("This speech has no word timings.")).to_be_visible()


@pytest.mark.parametrize("source", ["microphone", "file"])
def test_a_voice_is_added_spoken_with_and_deleted(unlocked, engine, tmp_path, source):
    unlocked.get_by_role("button", name="Add a voice").click()
    dialog = unlocked.get_by_role("dialog")
    dialog.get_by_label("Name").fill("ryan")
    dialog.get_by_label("Consent").fill("Mine")
    if source == "file":
        (clip := tmp_path / "me.wav").write_bytes(tone_wav(3))
        dialog.get_by_label("Recording").set_input_files(clip)
        dialog.get_by_label("Transcript").fill("Hum.")
    else:
        unlocked.click("#record")
        expect(unlocked.locator("#record")).to_have_text(re.compile(r"Finish \((?![012] )"))
        unlocked.click("#record")
    unlocked.wait_for_function("() => preview.readyState > 0")
    transcript = dialog.get_by_label("Transcript").input_value()
    unlocked.click("#store")
    expect(dialog.get_by_role("alert")).to_contain_text("belongs to a model or to another voice")
    dialog.get_by_label("Name").fill("My voice")
    unlocked.click("#store")
    expect(unlocked.locator("#voice")).to_have_value("My voice")
    expect(unlocked.locator("#model")).to_have_value("cloner")

    speak(unlocked, "Hello.")
    sent = engine.spoken[-1]
    audio, rate = soundfile.read(io.BytesIO(base64.b64decode(sent["ref_audio"].partition(",")[2])))
    assert (len(audio) > rate, np.ptp(audio) > 0.1, sent["ref_text"]) == (True, True, transcript)

    unlocked.once("dialog", lambda question: question.accept())
    unlocked.get_by_role("button", name="Delete this voice").click()
    expect(unlocked.locator("#voice")).not_to_contain_text("My voice")


def test_the_page_asks_before_it_replaces_a_voice(unlocked, keyed, tmp_path):
    (clip := tmp_path / "me.wav").write_bytes(tone_wav(3))
    headers = {"authorization": "Bearer sesame"}
    with httpx.Client(base_url=f"{keyed.url}/v1/audio", headers=headers, trust_env=False) as http:

        def consents():
            return [voice["consent"] for voice in http.get("voices").json()["uploaded_voices"]]

        form = {"name": "Cy", "consent": "First"}
        http.post("voices", data=form, files={"audio_sample": tone_wav(2)}).raise_for_status()
        unlocked.get_by_role("button", name="Add a voice").click()
        dialog = unlocked.get_by_role("dialog")
        dialog.get_by_label("Name").fill("cy")
        dialog.get_by_label("Consent").fill("Second")
        dialog.get_by_label("Recording").set_input_files(clip)
        unlocked.once("dialog", lambda question: question.dismiss())
        unlocked.click("#store")
        expect(dialog.get_by_role("alert")).to_contain_text("The voice cy was kept")
        assert consents() == ["First"]
        unlocked.once("dialog", lambda question: question.accept())
        unlocked.click("#store")
        expect(unlocked.locator("#voice")).to_have_value("cy")
        assert consents() == ["Second"]
        http.delete("voices/cy").raise_for_status()


def test_a_check_report_fits_a_phone_and_its_players_know_their_lengths(browser):
    audio = Audio(np.zeros(48000, np.float32), 24000)
    finding = report.Finding("One", "It is missing.", STORY, audio, STORY, [(4, 8, 0.1, 0.3)], "a1")
    template = Path(report.__file__).with_name("templates") / "report.html"
    counts = {"pieces": 1, "passed": 0, "unheard": 0}
    report.write_page(file := io.BytesIO(), template, title="A_" * 40, findings=[finding], **counts)
    with browser.new_context(viewport={"width": 360, "height": 700}) as context:
        (page := context.new_page()).set_content(file.getvalue().decode())
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        for player in page.locator("audio").all():
            expect(player).not_to_have_js_property("readyState", 0)
            assert player.evaluate("e => e.duration") == pytest.approx(2, abs=0.2)
