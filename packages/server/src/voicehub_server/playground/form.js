// A form made from a family's JSON Schema. A field that is left empty is not sent.

// The page has its own controls for these.
const ELSEWHERE = ["voice", "speed", "sample_rate"];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function choice(values) {
  const options = values.map((value) => new Option(String(value), JSON.stringify(value)));
  const input = element("select", {}, new Option("default", ""), ...options);
  return { input, read: () => JSON.parse(input.value) };
}

function number(rules) {
  const input = element("input", { type: "number", step: rules.type === "integer" ? 1 : "any" });
  if ("minimum" in rules) input.min = rules.minimum;
  if (rules.maximum < 2 ** 31) input.max = rules.maximum;
  if (input.min && input.max) input.placeholder = `${input.min} to ${input.max}`;
  return { input, read: () => input.valueAsNumber };
}

function clip() {
  const input = element("input", { type: "file", accept: "audio/*,.m4a,.webm" });
  const remove = element("button", { type: "button", hidden: true }, "Remove");
  input.addEventListener("input", () => (remove.hidden = !input.value));
  remove.onclick = () => {
    input.value = "";
    input.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const control = element("span", { className: "clip" }, input, remove);
  return { input, control, wide: true, read: () => input.files[0] };
}

function json() {
  const input = element("textarea", { rows: 1, placeholder: "JSON", spellcheck: false });
  const read = () => {
    try {
      return JSON.parse(input.value);
    } catch {
      input.setCustomValidity("This must be JSON.");
    }
  };
  return { input, wide: true, read };
}

/** A row for each item, and always an empty one for the next. */
function list(name, rules) {
  const rows = [];
  const control = element("span", { className: "list" });
  const grow = () => {
    if (rows.length >= rules.maxItems || rows.some(({ input }) => !input.value)) return;
    const row = field(name, rules.items);
    row.input.name = name;
    row.input.ariaLabel = `${name} ${rows.push(row)}`;
    control.append(row.control ?? row.input);
  };
  grow();
  control.addEventListener("input", grow);
  const filled = () => rows.filter(({ input }) => input.value);
  const read = () => filled().map((row) => row.read());
  return { input: rows[0].input, control, wide: true, isSet: () => filled().length, read };
}

function field(name, rules) {
  if (rules.items?.type === "string") return list(name, rules);
  if (rules.format === "audio-clip") return clip();
  if (rules.enum) return choice(rules.enum);
  if (rules.type === "boolean") return choice([true, false]);
  if (rules.type === "number" || rules.type === "integer") return number(rules);
  if (rules.type !== "string") return json();
  const input = element("input", { type: "text" });
  return { input, wide: /text|instruct/.test(name), read: () => input.value };
}

/** Fills `parent`, and returns a function that reads the options. A clip is a `File`. */
export function buildForm(parent, schemas) {
  const fields = Object.entries(schemas)
    .filter(([name]) => !ELSEWHERE.includes(name))
    .map(([name, rules]) => ({ name, rules, ...field(name, rules) }))
    .sort((a, b) => Boolean(b.wide) - Boolean(a.wide));
  parent.replaceChildren(
    ...fields.map(({ name, rules, input, control, wide }) => {
      input.name = name;
      if ("default" in rules) input.placeholder = rules.default;
      const help = element("small", {}, rules.description ?? "");
      return element("label", { className: wide ? "wide" : "" }, name, control ?? input, help);
    }),
  );
  return () => {
    for (const { input } of fields) input.setCustomValidity("");
    const set = fields.filter(({ input, isSet }) => (isSet ? isSet() : input.value.trim()));
    return Object.fromEntries(set.map(({ name, read }) => [name, read() ?? null]));
  };
}

function dataUrl(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    // The gateway goes by the content, and browsers label many clips as video or as nothing.
    reader.readAsDataURL(new Blob([file], { type: "audio/wav" }));
  });
}

/** The fields with each `File` replaced, in order, by what `next` gives. */
export function withClips(fields, next) {
  return JSON.parse(JSON.stringify(fields, (_, value) => (value instanceof File ? next() : value)));
}

export function clipsIn(fields) {
  return Object.values(fields).flat().filter((value) => value instanceof File);
}

export async function withClipsRead(fields) {
  const urls = await Promise.all(clipsIn(fields).map(dataUrl));
  return withClips(fields, () => urls.shift());
}
