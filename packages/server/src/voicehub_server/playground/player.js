// Plays chunks back to back as they arrive, and keeps them.

const LEAD_SECONDS = 0.08;

export class Player {
  chunks = [];
  rate = 24000;
  length = 0;
  #context = null;
  #queued = 0;
  #endsAt = 0;

  get seconds() {
    return this.length / this.rate;
  }

  get #secondsLeft() {
    return this.#context ? Math.max(0, this.#endsAt - this.#context.currentTime) : 0;
  }

  get playing() {
    return this.#secondsLeft > 0;
  }

  /** How many seconds have been heard. */
  get heard() {
    return Math.max(0, this.#queued - this.#secondsLeft);
  }

  /** The same, from 0 to 1. */
  get progress() {
    return this.playing ? this.heard / this.seconds : 1;
  }

  /** Call this from a click handler, since browsers start audio only after a user's gesture. */
  start() {
    this.stop();
    // Play at the audio's own rate, since resampling each chunk apart would click at the joins.
    this.#context = new AudioContext({ sampleRate: this.rate });
    for (const samples of this.chunks) this.#schedule(samples);
  }

  stop() {
    this.#context?.close();
    this.#context = null;
    this.#queued = this.#endsAt = 0;
  }

  add({ samples, rate }) {
    this.rate = rate;
    this.length += samples.length;
    this.chunks.push(samples);
    if (this.#context) this.#schedule(samples);
  }

  #schedule(samples) {
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: this.rate });
    buffer.copyToChannel(Float32Array.from(samples, (sample) => sample / 32768), 0);
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    source.connect(this.#context.destination);
    if (!this.playing) {
      this.#endsAt = Math.ceil((this.#context.currentTime + LEAD_SECONDS) * this.rate) / this.rate;
    }
    source.start(this.#endsAt);
    this.#endsAt += buffer.duration;
    this.#queued += buffer.duration;
  }

  wav() {
    const size = 2 * this.length;
    const words = (...values) => new Uint32Array(values);
    const layout = [words(16), new Uint16Array([1, 1]), words(this.rate, 2 * this.rate), new Uint16Array([2, 16])];
    const header = ["RIFF", words(36 + size), "WAVEfmt ", ...layout, "data", words(size)];
    return new Blob([...header, ...this.chunks], { type: "audio/wav" });
  }
}
