// JSON for a call's fields, which may hold `File`s and `BigInt`s.

/** JSON with every digit of a `BigInt`, and the string from `clip` in place of each `File`. */
export function toJson(fields, clip, indent) {
  const mark = `digits-${Math.random()}:`;
  const plain = (_, value) => {
    if (value instanceof File) return clip(value);
    return typeof value === "bigint" ? mark + value : value;
  };
  return JSON.stringify(fields, plain, indent).replaceAll(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1");
}

export function clipsIn(fields) {
  return Object.values(fields).flat().filter((value) => value instanceof File);
}

function dataUrl(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    // The media type is fixed: the gateway detects the format, and browsers mislabel many clips.
    reader.readAsDataURL(new Blob([file], { type: "audio/wav" }));
  });
}

/** The body of a request, with each clip as a data URL. */
export async function toBody(fields) {
  const urls = await Promise.all(clipsIn(fields).map(dataUrl));
  return toJson(fields, () => urls.shift());
}
