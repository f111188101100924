// Draws the waveform as bars. The part not yet played is faint.

const BAR = 4;
// A long recording is sampled, so that a frame costs the same whatever its length.
const LOOKS_PER_BAR = 300;

function levels(player, count) {
  const sums = new Float32Array(count);
  const step = Math.ceil(player.length / count / LOOKS_PER_BAR);
  let position = 0;
  let start = 0;
  for (const chunk of player.chunks) {
    for (; position < start + chunk.length; position += step) {
      sums[Math.floor((position / player.length) * count)] += chunk[position - start] ** 2;
    }
    start += chunk.length;
  }
  const loudest = Math.max(...sums, 1);
  return sums.map((sum) => (sum / loudest) ** 0.4);
}

export function drawWaveform(canvas, player) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.fillStyle = getComputedStyle(canvas).color;
  const count = Math.max(1, Math.floor((width - 28) / BAR));
  const heard = player.length ? player.progress * count : 0;
  levels(player, count).forEach((level, index) => {
    const size = Math.max(2, level * (height - 24));
    pen.globalAlpha = index < heard ? 1 : 0.3;
    pen.beginPath();
    pen.roundRect(15 + index * BAR, (height - size) / 2, BAR - 1.5, size, 2);
    pen.fill();
  });
}
