// The gateway's routes. The key is kept in memory only.

import { clipsIn, toBody } from "./json.js";

export const base = new URL("../v1", import.meta.url).href;
export const access = { key: "" };
/** The gateway's, as its list of models last gave them. */
export const limits = {};

const TOO_LARGE = "The recording is too large to send. Use a shorter one: 10 to 30 seconds is enough.";
// By code. The gateway words these errors for programmers.
const PLAIN_WORDS = { invalid_api_key: "The key is not valid. Enter it again.", too_large: TOO_LARGE };
// These have many causes, so the gateway's own message follows as the error's `details`.
const HEADINGS = { engine_failed: "The model could not speak.", engine_timeout: "The engine took too long." };

function errorOf({ message, code }) {
  const error = new Error(PLAIN_WORDS[code] ?? HEADINGS[code] ?? message);
  return Object.assign(error, { code, details: code in HEADINGS ? message : "" });
}

async function call(path, { headers = {}, ...request } = {}) {
  if (access.key) headers.Authorization = `Bearer ${access.key}`;
  const reply = await fetch(base + path, { ...request, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The gateway does not answer.");
  });
  if (reply.ok) return reply;
  const { error } = await reply.json().catch(() => ({}));
  throw errorOf(error ?? { message: `The gateway answered ${reply.status}.` });
}

/** A browser may take an early refusal of its upload for a broken connection, so check first. */
function checkSize(bytes) {
  if (bytes > limits.max_body_bytes) throw new Error(TOO_LARGE);
}

export async function listModels() {
  const catalog = await (await call("/audio/models")).json();
  Object.assign(limits, catalog.limits);
  return catalog;
}

export async function listVoices(model) {
  return (await call(`/audio/voices?${new URLSearchParams({ model })}`)).json();
}

export async function storeVoice(form, signal) {
  checkSize(form.get("audio_sample").size);
  return (await call("/audio/voices", { method: "POST", body: form, signal })).json();
}

export async function deleteVoice(name) {
  await call(`/audio/voices/${encodeURIComponent(name)}`, { method: "DELETE" });
}

/** Yields what arrives, and throws if the stream is cut. Each item has some of: `model`, the one
 * that began the speech; `warnings`, all so far; `words`; and 16-bit `samples` with their `rate`. */
export async function* speak(fields, signal) {
  checkSize((clipsIn(fields).reduce((sum, clip) => sum + clip.size, 0) * 4) / 3); // as base64
  const body = await toBody({ ...fields, response_format: "pcm", stream_format: "sse" });
  const headers = { "Content-Type": "application/json" };
  const reply = await call("/audio/speech", { method: "POST", headers, body, signal });
  const rate = Number(reply.headers.get("X-Sample-Rate"));
  yield {
    model: decodeURIComponent(reply.headers.get("X-VoiceHub-Model") ?? ""),
    warnings: JSON.parse(reply.headers.get("X-VoiceHub-Warnings") ?? "[]"),
  };
  for await (const event of eventsOf(reply, signal)) {
    if (event.type === "error") throw errorOf(event.error);
    if (event.type === "speech.audio.words") yield { words: event.words };
    if (event.type === "speech.audio.delta") {
      const bytes = Uint8Array.from(atob(event.audio), (char) => char.charCodeAt(0));
      yield { samples: new Int16Array(bytes.buffer), rate };
    }
    if (event.type === "speech.audio.done") return yield { warnings: event.warnings };
  }
  throw new Error("The connection to the gateway broke before the speech was finished.");
}

async function* eventsOf(reply, signal) {
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const { value } = await reader.read().catch(() => ({}));
    signal.throwIfAborted();
    if (value === undefined) return;
    const lines = (unread + value).split("\n\n");
    unread = lines.pop();
    yield* lines.map((line) => JSON.parse(line.slice("data: ".length)));
  }
}
