// The dialog that records or uploads a voice, and the button that deletes one.

import * as api from "./api.js";
import { chooseVoice, refresh } from "./models.js";
import { page, showError, showFailure, showStatus } from "./page.js";
import { record } from "./recorder.js";

const TO_READ =
  "The weather changed just before lunch, so we took the long way home, past the bridge and the " +
  "old school. Would you have chosen the quicker road?";

let recording = null;
let uploading = null;

function showClip() {
  const [file] = page.sample.files;
  URL.revokeObjectURL(page.preview.src);
  if (file) page.preview.src = URL.createObjectURL(file);
  page.preview.hidden = !file;
}

page.add.onclick = () => {
  showError(page.refusal);
  page.adding.showModal();
};

page.record.onclick = async () => {
  if (recording) return recording.abort();
  recording = new AbortController();
  page.store.disabled = true;
  page.preview.pause();
  showError(page.refusal);
  try {
    const file = await record(recording.signal, (seconds) => {
      page.transcript.value ||= TO_READ;
      page.record.textContent = `Finish (${Math.floor(seconds)} s)`;
    });
    const chosen = new DataTransfer();
    chosen.items.add(file);
    page.sample.files = chosen.files;
    showClip();
  } catch (error) {
    showError(page.refusal, error);
  }
  recording = null;
  page.store.disabled = false;
  page.record.textContent = "Record";
};

page.sample.onchange = () => {
  if (page.transcript.value === TO_READ) page.transcript.value = ""; // the file has other words
  showClip();
};

/** Stores the form's voice. If its name is taken, the user chooses which voice to keep. */
async function store(form, signal) {
  try {
    return await api.storeVoice(form, signal);
  } catch (error) {
    if (error.code !== "already_exists") throw error;
    const name = form.get("name");
    if (!confirm(`Replace the voice ${name}? Its recording, transcript and consent will be lost.`)) {
      throw new Error(`The voice ${name} was kept. Choose another name.`);
    }
    form.set("overwrite", "true");
    return api.storeVoice(form, signal);
  }
}

page.voiceForm.onsubmit = async (event) => {
  event.preventDefault();
  page.store.disabled = true;
  showError(page.refusal);
  uploading = new AbortController();
  try {
    const { id, models } = await store(new FormData(page.voiceForm), uploading.signal);
    page.adding.close();
    page.voiceForm.reset();
    showClip();
    showStatus("noted", `Stored the voice ${id}`);
    chooseVoice(id, models);
  } catch (error) {
    if (error.name === "AbortError") refresh(); // it may have been too late
    else showError(page.refusal, error);
  }
  page.store.disabled = false;
};

page.cancel.onclick = () => page.adding.close();

page.adding.onclose = () => {
  recording?.abort();
  uploading?.abort();
  page.preview.pause();
};

page.forget.onclick = async () => {
  const name = page.voice.value;
  if (!confirm(`Delete the voice ${name} for everyone who uses it?`)) return;
  await api.deleteVoice(name).then(
    () => showStatus("noted", `Deleted the voice ${name}`),
    (error) => showFailure("Not deleted", error),
  );
  refresh();
};
