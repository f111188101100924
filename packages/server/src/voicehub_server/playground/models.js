// The choice of model, voice and options. What was entered for a model is kept while the page is open,
// and the page's address holds the model, so that a reload keeps it.

import * as api from "./api.js";
import { buildForm } from "./form.js";
import { page, showFailure, showStatus } from "./page.js";

const RETRY_MS = 2000;

/** By model: its `form`, the `layout` that the form was built for, and its `voice`. */
const entered = new Map();
let models = [];
let stored = [];
let latest = 0;
let retry = 0;

export const chosenModel = () => models.find((model) => model.id === page.model.value);

/** The fields of a call that these controls set. */
export function chosenFields() {
  const options = entered.get(page.model.value)?.form.read();
  return { model: page.model.value, voice: page.voice.value || "default", ...options };
}

/** Chooses this voice, on the present model if that is among `ids`, and else on the first of them. */
export function chooseVoice(voice, ids) {
  if (!ids.includes(chosenModel().model)) page.model.value = ids[0];
  showModel();
  entered.get(page.model.value).voice = voice;
  showVoices(withChosen(["default"]));
  refresh();
}

const withChosen = (ids) => [...new Set([...ids, entered.get(page.model.value).voice])];

function showModel() {
  const model = chosenModel();
  const layout = JSON.stringify([model.options, model.clones]);
  if (entered.get(model.id)?.layout !== layout) {
    entered.set(model.id, { layout, form: buildForm(model), voice: "default" });
  }
  const { form } = entered.get(model.id);
  if (page.options.firstChild !== form.element) page.options.replaceChildren(form.element);
  history.replaceState(null, "", `#${new URLSearchParams({ model: model.id })}`);
  page.pairing.textContent = `${model.model_type} on ${model.backend}`;
}

/** Changes a list only if it differs, since a change closes it under the user's hand. */
function showChoices(select, ids, wanted) {
  const present = [...select.options].map((option) => option.value);
  if (String(present) !== String(ids)) select.replaceChildren(...ids.map((id) => new Option(id, id)));
  select.value = ids.includes(wanted) ? wanted : ids[0];
}

function showVoices(ids) {
  showChoices(page.voice, ids, entered.get(page.model.value).voice);
  keepVoice();
}

function keepVoice() {
  const own = entered.get(page.model.value);
  own.voice = page.voice.value;
  page.ownVoice.hidden = !own.form.allowCloning(own.voice === "default"); // a clip would overrule it
  page.forget.hidden = page.add.hidden || !stored.includes(own.voice);
  page.request.dispatchEvent(new Event("input"));
}

/** Says how things stand, unless the status is about a speech. */
function showReadiness(words, error) {
  if (["idle", "waiting"].includes(page.status.dataset.state)) {
    showStatus(error ? "waiting" : "idle", words, error);
  }
}

/** Lists the models and the chosen one's voices, and goes on trying until both are whole. */
export async function refresh() {
  const turn = ++latest;
  clearTimeout(retry);
  try {
    const catalog = await api.listModels();
    if (turn !== latest) return;
    models = catalog.models;
    const wanted = page.model.value || new URLSearchParams(location.hash.slice(1)).get("model");
    showChoices(page.model, models.map((model) => model.id), wanted);
    showModel();
    page.unlock.hidden = true;
    page.speak.disabled = false;
    page.add.hidden = !(catalog.stores_voices && models.some((model) => model.clones));
    const { voices, uploaded_voices, warning } = await api.listVoices(page.model.value);
    if (turn !== latest) return;
    stored = uploaded_voices.map((voice) => voice.id);
    const ids = voices.map((voice) => voice.id);
    // While the engine's voices are missing, the chosen one stays: another must not speak for it.
    showVoices(warning ? withChosen(ids) : ids);
    const { up, ready, reason, fallback } = chosenModel();
    if (fallback) showReadiness(`Ready, on the fallback ${fallback}`);
    else if (!up && !ready) showReadiness("Not loaded", { message: `${reason} Trying again.` });
    else if (warning || !up) {
      const message = "The engine does not answer, so some voices may be missing. Trying again.";
      showReadiness("Engine down", { message, details: warning });
    } else if (!ready) showReadiness("Loading the model");
    else return showReadiness("Ready");
  } catch (error) {
    if (turn !== latest) return;
    if (["invalid_api_key", "forbidden"].includes(error.code)) {
      page.unlock.hidden = false;
      const isAsking = !api.access.key && error.code === "invalid_api_key";
      return isAsking ? showStatus("idle", "Waiting for a key") : showFailure("Locked", error);
    }
    showReadiness("Not connected", { message: `${error.message} Trying again.` });
  }
  retry = setTimeout(refresh, RETRY_MS);
}

page.model.onchange = () => {
  showModel();
  showVoices(withChosen(["default"]));
  if (page.status.dataset.state !== "busy") showStatus("idle", "Connecting");
  refresh();
};

page.voice.onchange = keepVoice;

page.unlock.onsubmit = (event) => {
  event.preventDefault();
  api.access.key = page.key.value.trim();
  showStatus("idle", "Connecting");
  refresh();
};
