// Makes a call from the controls, and shows its speech and its code.

import * as api from "./api.js";
import { chosenFields, chosenModel, refresh } from "./models.js";
import { element, page, showFailure, showStatus } from "./page.js";
import { Player } from "./player.js";
import * as snippets from "./snippets.js";
import "./voices.js";
import { drawWaveform } from "./waveform.js";
import { Words } from "./words.js";

const tabs = document.querySelectorAll("[data-language]");

let player = new Player();
let words = new Words();
let language = "python";
let speaking = null;
let nextFrame = 0;

function showWarnings(warnings) {
  page.warnings.replaceChildren(...warnings.map((warning) => element("li", {}, warning)));
  page.warnings.hidden = !warnings.length;
}

function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  return `${seconds.toFixed(seconds < 100 ? 2 : 0)} s`;
}

function fields() {
  const { model, voice, ...options } = chosenFields();
  const speed = page.speed.valueAsNumber;
  return { model, voice, input: page.text.value, ...(speed !== 1 && { speed }), ...options };
}

function showCall() {
  const call = fields();
  page.pace.textContent = page.speed.ariaValueText = `${call.speed ?? 1}×`;
  page.count.textContent = `${[...call.input].length} / ${api.limits.max_text_chars ?? "…"}`;
  const parts = snippets[language](api.base, call, Boolean(api.access.key)).split(/("(?:\\.|[^"\\\n])*")/);
  page.code.replaceChildren(...parts.map((part, i) => (i % 2 ? element("span", {}, part) : part)));
  for (const tab of tabs) tab.ariaPressed = tab.dataset.language === language;
}

function showSound() {
  cancelAnimationFrame(nextFrame);
  const active = Boolean(speaking) || player.playing;
  drawWaveform(page.wave, player);
  words.mark(player.playing ? player.heard : null);
  page.stop.disabled = !active;
  if (active) nextFrame = requestAnimationFrame(showSound);
}

async function hear(call, signal) {
  const [start, asked] = [performance.now(), chosenModel().model];
  for await (const news of api.speak(call, signal)) {
    signal.throwIfAborted();
    if (news.model && news.model !== asked) page.fallback.textContent = `Fallback: ${news.model}`;
    if (news.warnings) showWarnings(news.warnings);
    if (news.words) words.add(news.words);
    if (!news.samples) continue;
    const seconds = (performance.now() - start) / 1000;
    if (!player.length) {
      page.first.textContent = duration(seconds);
      showStatus("busy", "Streaming");
    }
    player.add(news);
    page.total.textContent = duration(seconds);
    page.length.textContent = duration(player.seconds);
    page.factor.textContent = (seconds / player.seconds).toFixed(2);
  }
}

function showComplete() {
  showStatus("done", page.warnings.hidden ? "Complete" : "Complete, with warnings");
}

function stop() {
  speaking?.abort();
  player.stop();
}

function clearResult() {
  for (const id of ["first", "total", "length", "factor"]) page[id].textContent = "–";
  page.save.disabled = page.replay.disabled = page.untimed.hidden = true;
  page.fallback.textContent = "";
  showWarnings([]);
}

page.request.onsubmit = async (event) => {
  event.preventDefault();
  stop();
  const [call, mine] = [fields(), new AbortController()];
  [speaking, player, words] = [mine, new Player(), new Words(call.input)];
  player.start();
  clearResult();
  showStatus("busy", "Waiting");
  showSound();
  page.result.scrollIntoView({ block: "nearest", behavior: "smooth" });
  const timed = page.highlight.checked;
  const speech = hear(timed ? { ...call, word_timings: "auto" } : call, mine.signal);
  const failure = await speech.catch((error) => error);
  if (speaking !== mine) return; // a later speech has the page now
  speaking = null;
  page.replay.disabled = !player.length;
  page.save.disabled = Boolean(failure);
  page.untimed.hidden = Boolean(failure) || !timed || !page.spoken.hidden;
  if (!failure) showComplete();
  else if (failure.name === "AbortError") showStatus("stopped", "Stopped");
  else showFailure(player.length ? "Cut short" : "Failed", failure);
};

// The second click of a double-click would start the speech again.
page.speak.onclick = (event) => event.detail < 2;

page.stop.onclick = () => {
  stop();
  if (page.status.dataset.state === "done") showStatus("stopped", "Stopped");
  showSound();
};

page.replay.onclick = () => {
  player.start();
  if (!page.save.disabled) showComplete();
  showSound();
};

page.save.onclick = () => {
  const href = URL.createObjectURL(player.wav());
  element("a", { href, download: "speech.wav" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
};

page.copy.onclick = async () => {
  try {
    await navigator.clipboard.writeText(page.code.textContent);
  } catch {
    getSelection().selectAllChildren(page.code); // plain HTTP beyond loopback has no clipboard API
    document.execCommand("copy");
  }
  page.copy.textContent = "Copied";
  setTimeout(() => (page.copy.textContent = "Copy"), 1500);
};

page.text.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) page.speak.click();
};

for (const tab of tabs) {
  tab.onclick = () => {
    language = tab.dataset.language;
    showCall();
  };
}

page.request.oninput = showCall;
// Open the options when one is invalid, or Speak would seem to do nothing.
page.options.addEventListener("invalid", () => (page.family.open = true), true);
page.family.open = matchMedia("(min-width: 52rem)").matches;
new ResizeObserver(showSound).observe(page.wave);
showCall();
refresh();
