// The call as code that can be pasted. `fields` may hold `File`s, which the code reads by name.

import { clipsIn, toJson } from "./json.js";

const CLIP = "data:audio/wav;base64,";
const IN_THE_SDK = ["model", "voice", "input", "speed"];

const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function literal(value) {
  if (value instanceof File) return `clip(${JSON.stringify(value.name)})`;
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value).map((pair) => pair.map(literal).join(": ")).join(", ")}}`;
}

export function python(base, fields, keyed) {
  const entries = Object.entries(fields);
  const extra = entries.filter(([name]) => !IN_THE_SDK.includes(name));
  const keywords = entries.filter(([name]) => IN_THE_SDK.includes(name));
  if (extra.length) keywords.push(["extra_body", Object.fromEntries(extra)]);
  const clips = clipsIn(fields).length;
  const reader = `import base64, pathlib

def clip(name):
    return "${CLIP}" + base64.b64encode(pathlib.Path(name).read_bytes()).decode()
`;
  return `from openai import OpenAI
${clips ? reader : ""}
client = OpenAI(base_url=${literal(base)}${keyed ? ")  # key: OPENAI_API_KEY" : ', api_key="-")'}
with client.audio.speech.with_streaming_response.create(
${keywords.map(([name, value]) => `    ${name}=${literal(value)},`).join("\n")}
) as reply:
    reply.stream_to_file("speech.mp3")`;
}

export function curl(base, fields, keyed) {
  const clips = clipsIn(fields);
  const gap = `clip-${Math.random()}`;
  const [start, ...rest] = toJson(fields, () => CLIP + gap, 2).split(gap);
  const command = [
    `curl -sS --fail-with-body ${shellWord(`${base}/audio/speech`)} -o speech.mp3`,
    ...(keyed ? ['-H "Authorization: Bearer $OPENAI_API_KEY"'] : []),
    '-H "Content-Type: application/json"',
    clips.length ? "--data-binary @-" : `-d ${shellWord(start)}`,
    // curl writes a refusal's reason to the output file, and then exits with 22.
    "|| { [ $? = 22 ] && cat speech.mp3 >&2 && rm speech.mp3; false; }",
  ].join(" \\\n  ");
  if (!clips.length) return command;
  // A clip is too long for an argument, so the body goes through a pipe.
  const print = (text) => `printf %s ${shellWord(text)}`;
  const parts = clips.flatMap((file, index) => [
    `base64 < ${shellWord(file.name)} | tr -d '\\n'`,
    print(rest[index]),
  ]);
  return ["{", print(start), ...parts, `} | ${command}`].join("\n");
}
