// Ties the page to the gateway.

import * as api from "./api.js";
import { buildForm, element, withClipsRead } from "./form.js";
import { Player } from "./player.js";
import * as snippets from "./snippets.js";
import { drawWaveform } from "./waveform.js";

const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((e) => [e.id, e]));
const tabs = document.querySelectorAll("[data-language]");

let catalog = { models: [], limits: {} };
let readOptions = () => ({});
let player = new Player();
let language = "python";
let speaking = null;
let nextFrame = 0;

function showStatus(state, words, problem = "") {
  page.status.dataset.state = state;
  page.status.textContent = words;
  page.error.textContent = problem;
  page.error.hidden = !problem;
}

function showFailure(error) {
  if (error.status === 401) page.unlock.hidden = false;
  if (error.status === 401 && !api.access.key) showStatus("idle", "Waiting for a key");
  else showStatus("failed", player.length ? "Cut short" : "Failed", error.message);
}

function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  return `${seconds.toFixed(seconds < 100 ? 2 : 0)} s`;
}

function fields() {
  const speed = Math.round(2 ** page.speed.valueAsNumber * 20) / 20;
  const names = { model: page.model.value, voice: page.voice.value || "default" };
  return { ...names, input: page.text.value, ...(speed !== 1 && { speed }), ...readOptions() };
}

function showCall() {
  const call = fields();
  page.pace.value = `${call.speed ?? 1}×`;
  page.count.textContent = `${[...call.input].length} / ${catalog.limits.max_text_chars ?? "…"}`;
  const parts = snippets[language](api.base, call, Boolean(api.access.key)).split(/("(?:\\.|[^"\\\n])*")/);
  page.code.replaceChildren(...parts.map((part, i) => (i % 2 ? element("span", {}, part) : part)));
  for (const tab of tabs) tab.ariaPressed = tab.dataset.language === language;
}

function showSound() {
  cancelAnimationFrame(nextFrame);
  drawWaveform(page.wave, player);
  page.speak.textContent = speaking || player.playing ? "Stop" : "Speak";
  if (speaking || player.playing) nextFrame = requestAnimationFrame(showSound);
}

async function chooseModel() {
  const model = catalog.models[page.model.selectedIndex];
  page.pairing.textContent = `${model.model_type} on ${model.backend}`;
  page.voice.replaceChildren(new Option("default"));
  readOptions = buildForm(page.options, model.options);
  showCall();
  const { voices, warning } = await api.listVoices(model.id);
  if (page.model.value !== model.id) return;
  page.voice.append(...voices.slice(1).map((voice) => new Option(voice.name, voice.id)));
  page.voice.title = warning ?? "";
}

async function connect() {
  catalog = await api.listModels();
  page.model.replaceChildren(...catalog.models.map((model) => new Option(model.name, model.id)));
  page.unlock.hidden = true;
  page.speak.disabled = false;
  showStatus("idle", "Ready");
  await chooseModel();
}

async function speak(signal) {
  const body = await withClipsRead(fields());
  const start = performance.now();
  for await (const chunk of api.speak(body, signal)) {
    const seconds = (performance.now() - start) / 1000;
    if (!player.length) {
      page.first.textContent = duration(seconds);
      showStatus("busy", "Streaming");
    }
    player.add(chunk);
    page.total.textContent = duration(seconds);
    page.length.textContent = duration(player.seconds);
    page.factor.textContent = (seconds / player.seconds).toFixed(2);
  }
}

page.request.onsubmit = async (event) => {
  event.preventDefault();
  if (speaking) return;
  player.stop();
  player = new Player();
  player.start();
  speaking = new AbortController();
  for (const id of ["first", "total", "length", "factor"]) page[id].textContent = "–";
  page.save.disabled = page.replay.disabled = true;
  showStatus("busy", "Waiting");
  showSound();
  page.result.scrollIntoView({ block: "nearest", behavior: "smooth" });
  try {
    await speak(speaking.signal);
    showStatus("done", "Complete");
    page.save.disabled = false;
  } catch (error) {
    if (error.name === "AbortError") showStatus("idle", "Stopped");
    else showFailure(error);
  }
  page.replay.disabled = !player.length;
  speaking = null;
};

page.speak.onclick = (event) => {
  if (page.speak.textContent !== "Stop") return;
  event.preventDefault();
  speaking?.abort();
  player.stop();
  showSound();
};

page.replay.onclick = () => {
  player.start();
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

page.unlock.onsubmit = (event) => {
  event.preventDefault();
  api.access.key = page.key.value.trim();
  connect().catch(showFailure);
};

page.text.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) page.request.requestSubmit();
};

for (const tab of tabs) {
  tab.onclick = () => {
    language = tab.dataset.language;
    showCall();
  };
}

page.model.onchange = () => chooseModel().catch(showFailure);
page.request.oninput = showCall;
// A field that is refused must be in view, or the button would seem dead.
page.options.addEventListener("invalid", () => (page.family.open = true), true);
page.family.open = matchMedia("(min-width: 52rem)").matches;
new ResizeObserver(showSound).observe(page.wave);
showCall();
connect().catch(showFailure);
