// The dialog that records or uploads a voice, and the button that deletes one.

import * as api from "./api.js";
import { chooseVoice, refresh } from "./models.js";
import { page, showError, showFailure } from "./page.js";
import { record } from "./recorder.js";

const TO_READ =
  "The weather changed just before lunch, so we took the long way home, past the bridge and the " +
  "old school. Would you have chosen the quicker road?";

let recording = null;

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
async function store(form) {
  try {
    return await api.storeVoice(form);
  } catch (error) {
    if (error.status !== 409) throw error;
    const name = form.get("name");
    if (!confirm(`Replace the voice ${name}? Its recording, transcript and consent will be lost.`)) {
      throw new Error(`The voice ${name} was kept. Choose another name.`);
    }
    form.set("overwrite", "true");
    return api.storeVoice(form);
  }
}

page.voiceForm.onsubmit = async (event) => {
  event.preventDefault();
  page.store.disabled = true;
  try {
    const { id, models } = await store(new FormData(page.voiceForm));
    page.adding.close();
    page.voiceForm.reset();
    showClip();
    chooseVoice(id, models);
  } catch (error) {
    showError(page.refusal, error);
  }
  page.store.disabled = false;
};

page.cancel.onclick = () => page.adding.close();

page.adding.onclose = () => {
  recording?.abort();
  page.preview.pause();
};

page.forget.onclick = async () => {
  const name = page.voice.value;
  if (!confirm(`Delete the voice ${name} for everyone who uses this gateway?`)) return;
  await api.deleteVoice(name).catch((error) => showFailure("Failed", error));
  refresh();
};
