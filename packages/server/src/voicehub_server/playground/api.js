// The gateway's routes. The key is kept in memory only.

export const base = new URL("../v1", import.meta.url).href;
export const access = { key: "" };

async function call(path, request = {}) {
  const headers = { "Content-Type": "application/json" };
  if (access.key) headers.Authorization = `Bearer ${access.key}`;
  const reply = await fetch(base + path, { ...request, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The gateway does not answer.");
  });
  if (reply.ok) return reply;
  const { error } = await reply.json().catch(() => ({}));
  const message = error?.message ?? `The gateway answered ${reply.status}.`;
  throw Object.assign(new Error(message), { status: reply.status });
}

export async function listModels() {
  return (await call("/audio/models")).json();
}

export async function listVoices(model) {
  return (await call(`/audio/voices?${new URLSearchParams({ model })}`)).json();
}

/** Yields 16-bit samples as they arrive, and throws if the stream is cut. */
export async function* speak(fields, signal) {
  const body = JSON.stringify({ ...fields, response_format: "pcm", stream_format: "sse" });
  const reply = await call("/audio/speech", { method: "POST", body, signal });
  const rate = Number(reply.headers.get("X-Sample-Rate"));
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const { value } = await reader.read().catch(() => ({}));
    signal.throwIfAborted();
    if (value === undefined) throw new Error("The speech was cut short.");
    const lines = (unread + value).split("\n\n");
    unread = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line.slice("data: ".length)))) {
      if (event.type === "error") throw new Error(event.error.message);
      if (event.type === "speech.audio.done") return;
      const bytes = Uint8Array.from(atob(event.audio), (char) => char.charCodeAt(0));
      yield { samples: new Int16Array(bytes.buffer), rate };
    }
  }
}
