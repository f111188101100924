"""The page, in the system's Chromium."""

import base64
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from voicehub_testing import Fault, tone_wav

STORY = "One more sentence of the story. " * 9
AWKWARD = 'It\'s "$HOME" `id` \\ <img src=x> é\nand so on.'
# Counts what is handed to the loudspeaker.
EAR = """
window.heard = 0;
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) {
  if (this.buffer.getChannelData(0).some(Boolean)) window.heard += this.buffer.length;
  return start.call(this, when);
};
"""
TALLEST_BAR = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return 1 - 2 * data.findIndex(Boolean) / data.length;
}"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "These tests need the chromium command."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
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
    page.fill("#key", "sesame")
    page.click("text=Connect >> visible=true")
    expect(page.locator("#voice")).to_contain_text("ryan")
    return page


def speak(page, text, outcome="Complete"):
    page.fill("#text", text)
    page.get_by_role("button", name="Speak", exact=True).click()
    expect(page.locator("#status")).to_have_text(outcome)


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return soundfile.read(download.value.path(), dtype="float32")


def test_with_no_config_it_speaks_on_a_phone(page, unconfigured):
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
    page.fill("#key", "wrong")
    page.press("#key", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("The key is not valid")


def test_it_plays_while_the_engine_speaks_and_stop_ends_the_request(unlocked, engine):
    speak(unlocked, STORY, "Streaming")
    assert unlocked.evaluate("heard") > 0
    assert not engine.requests[-1].finished
    unlocked.get_by_role("button", name="Stop", exact=True).click()
    expect(unlocked.locator("#status")).to_have_text("Stopped")
    engine.wait_until(lambda: engine.requests[-1].aborted)


def test_the_form_follows_the_schema(unlocked, engine):
    unlocked.select_option("#voice", label="<b>narrator</b>")
    unlocked.fill("[name=seed]", "7")
    unlocked.fill("[name=instruct]", "Calm.")
    unlocked.select_option("[name=non_streaming_mode]", label="false")
    speak(unlocked, "Hello there.")
    wanted = {"voice": "vivian", "seed": 7, "instructions": "Calm.", "non_streaming_mode": False}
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
    speak(unlocked, "🎉", "Failed")
    expect(unlocked.get_by_role("alert")).to_contain_text("nothing to say")
    engine.fail(Fault.FAILS_MIDWAY, times=1)
    speak(unlocked, "Hello there.", "Cut short")
    expect(unlocked.get_by_role("alert")).to_contain_text("the vocoder died")
    expect(unlocked.locator("#save")).to_be_disabled()


@pytest.mark.parametrize("cloning", [False, True])
def test_the_copied_code_makes_the_same_call(unlocked, engine, tmp_path, cloning):
    if cloning:
        (clip := tmp_path / "it's me.wav").write_bytes(tone_wav(4))
        unlocked.select_option("#model", "cloner")
        unlocked.set_input_files("[name=reference_audio]", clip)
        unlocked.select_option("[name=x_vector_only_mode]", label="true")
    speak(unlocked, AWKWARD)
    call = engine.spoken[-1]
    assert call["input"] == AWKWARD.replace("\n", " ")
    assert not cloning or base64.b64decode(call["ref_audio"].partition(",")[2]) == tone_wav(4)
    for language, runner in (("python", sys.executable), ("curl", "sh")):
        unlocked.click(f"[data-language={language}]")
        unlocked.click("#copy")
        code = unlocked.evaluate("navigator.clipboard.readText()")
        variables = os.environ | {"OPENAI_API_KEY": "sesame"}
        subprocess.run([runner, "-c", code], check=True, cwd=tmp_path, env=variables)
        assert (engine.spoken[-1], "sesame" in code) == (call, False)
        assert soundfile.info(tmp_path / "speech.mp3").samplerate == 24000
        (tmp_path / "speech.mp3").unlink()
