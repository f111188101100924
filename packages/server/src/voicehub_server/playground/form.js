// A form made from a family's JSON Schema. A field that is left empty is not sent.

import { element } from "./page.js";

// These options have their own controls on the page, so the form leaves them out.
const ELSEWHERE = ["voice", "speed", "sample_rate", "word_timings"];
// A family's schema has these, but a checkpoint of it that cannot clone refuses them.
const CLONING = ["reference_audio", "reference_text", "x_vector_only_mode", "speaker_embedding"];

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
  // A number keeps only 53 bits, and a seed has 63.
  return { input, read: () => (/^-?\d+$/.test(input.value) ? BigInt(input.value) : input.valueAsNumber) };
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

function json(rules) {
  const placeholder = rules.examples ? JSON.stringify(rules.examples[0]) : "JSON";
  const input = element("textarea", { rows: 1, placeholder, spellcheck: false });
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
  if (rules.format === "language" && rules.examples) return choice(rules.examples);
  if (rules.type === "boolean") return choice([true, false]);
  if (rules.type === "number" || rules.type === "integer") return number(rules);
  if (rules.type !== "string") return json(rules);
  const input = element("input", { type: "text" });
  return { input, wide: /text|instruct/.test(name), read: () => input.value };
}

/** The form for a model of the list: its `element`, `read` for the options, in which a clip is a
 * `File`, and `allowCloning`, which returns whether it has switched any field off. */
export function buildForm({ options, clones }) {
  const refused = "reference_audio" in options && !clones ? CLONING : [];
  const rank = ({ name, wide }) => (name === "language" ? 0 : wide ? 1 : 2);
  const fields = Object.entries(options)
    .filter(([name]) => ![...ELSEWHERE, ...refused].includes(name))
    .map(([name, rules]) => ({ name, rules, ...field(name, rules) }))
    .sort((a, b) => rank(a) - rank(b));
  const labels = fields.map(({ name, rules, input, control, wide }) => {
    input.name = name;
    if ("default" in rules) input.placeholder = rules.default;
    const help = element("small", {}, rules.description ?? "");
    const className = wide || name === "language" ? "wide" : "";
    return element("label", { className }, name, control ?? input, help);
  });
  const read = () => {
    for (const { input } of fields) input.setCustomValidity("");
    const set = fields.filter(({ input, isSet }) => !input.disabled && (isSet?.() ?? input.value.trim()));
    return Object.fromEntries(set.map(({ name, read }) => [name, read() ?? null]));
  };
  const allowCloning = (allowed) => {
    const cloning = fields.filter(({ name }) => [...CLONING, "references"].includes(name));
    for (const { input } of cloning) input.disabled = !allowed;
    return !allowed && cloning.length > 0;
  };
  return { element: element("div", { className: "grid" }, ...labels), read, allowCloning };
}
