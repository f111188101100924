// Records a clip from the microphone.

// A stored voice is 30 s at most, and a timer may fire late.
const MOST_SECONDS = 28;
// These filters suit a call. A model would clone their artefacts.
const UNFILTERED = { echoCancellation: false, noiseSuppression: false };

/** Records until `signal` aborts, and returns a `File`. `tick` gets the seconds so far. */
export async function record(signal, tick) {
  if (!navigator.mediaDevices) throw new Error("Browsers record only on HTTPS or localhost. Choose a file.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: UNFILTERED }).catch(() => {
    throw new Error("There is no microphone, or this page may not use it. Allow it, or choose a file.");
  });
  const recorder = new MediaRecorder(stream, { audioBitsPerSecond: 128000 });
  const recorded = new Promise((resolve) => (recorder.ondataavailable = (event) => resolve(event.data)));
  recorder.start();
  const start = performance.now();
  const timer = setInterval(() => {
    const seconds = (performance.now() - start) / 1000;
    if (signal.aborted || seconds >= MOST_SECONDS) recorder.stop();
    else tick(seconds);
  }, 100);
  const blob = await recorded;
  clearInterval(timer);
  for (const track of stream.getTracks()) track.stop();
  return new File([blob], "recording", { type: blob.type });
}
