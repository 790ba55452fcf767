/** Turns what was posted to an inbound webhook into the parts of a message. */
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import type { Json, Part } from "@/lib/content";
import { fill } from "@/lib/template";
import { parseJson } from "../callers/http/json";
import type { Config } from "../core/config";
import { BerthError } from "../core/errors";
import { charsetOf, essenceOf, isTaken, isTextual } from "../runtimes/media-types";

/** A body as it reads, as a template sees it, and the files that came with it. */
interface Content {
  text: string;
  value: Json;
  files?: Part[];
}

const unreadable = (message: string) => new BerthError("invalid", message);

function decode(bytes: Buffer, contentType: string): string {
  const charset = getBOMEncoding(bytes) ?? charsetOf(contentType) ?? "UTF-8";
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    throw unreadable(`The body cannot be read as ${charset}. Name its charset in Content-Type.`);
  }
}

const jsonStringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Many services number things with 64 bits, which a JSON number here would round. */
const quoteLongIntegers = (json: string) =>
  json.replace(jsonStringOrNumber, (token) =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
  );

/** What was not declared as JSON may still be: curl and many scripts do not say. */
function readText(text: string, config: Config, isDeclaredJson = false): Content {
  if (!text.trim() || !(isDeclaredJson || /^\s*[[{]/.test(text))) return { text, value: text };
  const { value, problem } = parseJson(text, config);
  if (problem && isDeclaredJson) throw problem;
  if (problem) return { text, value: text };
  return { text, value: /\d{16}/.test(text) ? JSON.parse(quoteLongIntegers(text)) : value };
}

/** A field that comes more than once is a list. */
async function readForm(form: Iterable<[string, string | File]>, config: Config): Promise<Content> {
  const fields = new Map<string, string[]>();
  const files: Part[] = [];
  for (const [name, value] of form) {
    if (typeof value === "string") {
      if (!fields.has(name)) fields.set(name, []);
      fields.get(name)?.push(value);
    } else if (value.name || value.size > 0) {
      // A browser sends a file field that was left empty too, with neither.
      const raw = Buffer.from(await value.arrayBuffer()).toString("base64");
      files.push({ raw, filename: value.name, mediaType: value.type });
    }
    if (files.length >= config.BERTH_MAX_PARTS)
      throw unreadable(`A form may have ${config.BERTH_MAX_PARTS - 1} files (BERTH_MAX_PARTS).`);
    if (fields.size > config.BERTH_MAX_VALUES)
      throw unreadable(`A form may have ${config.BERTH_MAX_VALUES} fields (BERTH_MAX_VALUES).`);
  }
  const value = Object.fromEntries(
    [...fields].map(([name, all]) => [name, all.length > 1 ? all : all.join()]),
  );
  // This is how GitHub and Slack put JSON in a form.
  if (fields.size === 1 && typeof value.payload === "string")
    return { ...readText(value.payload, config), files };
  return { text: fields.size > 0 ? JSON.stringify(value) : "", value, files };
}

async function readContent(bytes: Buffer<ArrayBuffer>, headers: Headers, config: Config): Promise<Content> {
  const encoding = headers.get("content-encoding") ?? "identity";
  if (encoding !== "identity") throw unreadable("Send the body without a Content-Encoding.");
  const contentType = headers.get("content-type") || "text/plain";
  const type = essenceOf(contentType);

  if (type === "multipart/form-data") {
    const form = await new Response(bytes, { headers: { "content-type": contentType } })
      .formData()
      .catch(() => {
        throw unreadable("The body is not valid multipart/form-data.");
      });
    return readForm(form, config);
  }
  if (type === "application/x-www-form-urlencoded") {
    const text = decode(bytes, contentType);
    // It is also what curl calls any body that it is given no type for.
    return /^[^\s{"<=]+=/.test(text) ? readForm(new URLSearchParams(text), config) : readText(text, config);
  }
  if (isTextual(type)) return readText(decode(bytes, contentType), config, /[/+]json$/.test(type));
  const files = bytes.length > 0 ? [{ raw: bytes.toString("base64"), mediaType: contentType }] : [];
  return { text: "", value: null, files };
}

function applyTemplate(template: string, body: Json, headers: Headers, config: Config): Content {
  const limit = config.BERTH_MAX_REQUEST_BYTES;
  let text = "";
  for (const piece of fill(template, { body, headers: Object.fromEntries(headers) })) {
    text += piece;
    if (text.length > limit)
      throw new BerthError(
        "too-large",
        `The filled template is over ${limit} bytes (BERTH_MAX_REQUEST_BYTES).`,
      );
  }
  return { text, value: text };
}

export interface Reading {
  template: string | null;
  /** What the agent takes. */
  inputModes: readonly string[];
  config: Config;
}

/** Text, which nearly every agent takes and which keeps JSON as it was written. An agent that takes none gets data. */
export async function readEvent(
  bytes: Buffer<ArrayBuffer>,
  headers: Headers,
  reading: Reading,
): Promise<Part[]> {
  const { template, inputModes, config } = reading;
  const { files = [], ...sent } = await readContent(bytes, headers, config);
  const { text, value } = template ? applyTemplate(template, sent.value, headers, config) : sent;
  if (text.trim())
    return [
      isTaken({ text }, inputModes) || typeof value === "string" ? { text } : { data: value },
      ...files,
    ];
  if (files.length > 0) return files;
  const cause = template
    ? "The template gives no text for this body."
    : "The body is empty, and the trigger has no template.";
  throw unreadable(cause);
}
