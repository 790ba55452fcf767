/**
 * Takes the large values out of an event, a message or anything made of them, and puts them back. An object that
 * has lost fields lists them under `stored`. Nothing here does any I/O.
 */
import { createHash } from "node:crypto";
import { appendChunk, type Artifact, type Part } from "@/lib/content";

export interface FileRef {
  /** Of the value as text: a file's base64, a string itself, or else its JSON. */
  sha256: string;
  /** The length of that text, which is what the value takes in memory. */
  size: number;
  /** How that text stands for the stored bytes. */
  encoding: "base64" | "utf8" | "json";
  /** For `raw`: the id and the size that the owner knows it by. */
  file?: { id: string; bytes: number };
  /** For `text`: how it begins. */
  start?: string;
}

export interface Content {
  ref: FileRef;
  text: string;
  bytes: Buffer;
}

/** The fields that hold what callers and agents said. Their values are never looked into. All others are structure. */
const contentFields = [
  ...["raw", "text", "url", "data", "filename", "mediaType", "metadata", "extensions", "name", "description"],
  ...["value", "input", "output", "providerData"],
] as const;

export type ContentField = (typeof contentFields)[number];
export type Stored = Partial<Record<ContentField, FileRef>>;

/** `runsOn`: a text part that belongs to the end of the one before it, and is joined to it once both are loaded. */
type Holder = Record<string, unknown> & { stored?: Stored; runsOn?: true };

const isContent = (field: string): field is ContentField =>
  (contentFields as readonly string[]).includes(field);

export const allButRaw = contentFields.filter((field) => field !== "raw");

/** Below these, a value stays in the log, where it costs no query of its own. */
const largeFile = 4 * 1024;
const largeValue = 32 * 1024;

export const storedIn = (holder: object): Stored => (holder as Holder).stored ?? {};

/** Applies `change` to every object within, innermost first. What stays the same is not copied. */
function mapHolders<Value>(value: Value, change: (holder: Holder) => Holder): Value {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => mapHolders(item, change));
    return items.some((item, index) => item !== value[index]) ? (items as Value) : value;
  }
  let holder = value as Holder;
  for (const field in holder) {
    const inner = holder[field];
    if (typeof inner !== "object" || field === "stored" || isContent(field)) continue;
    const mapped = mapHolders(inner, change);
    if (mapped !== inner) holder = { ...holder, [field]: mapped };
  }
  return change(holder) as Value;
}

/** Made from its name and content, so that it is the same in the task and in the timeline. */
export const describeFile = (raw: string, filename = "", hashed = createHash("sha256").update(raw)) => ({
  id: hashed.update(`/${filename}`).digest("hex").slice(0, 32),
  bytes: Buffer.byteLength(raw, "base64"),
});

function encode(
  field: ContentField,
  value: unknown,
  text: string,
): { encoding: FileRef["encoding"]; bytes: Buffer } {
  if (typeof value !== "string") return { encoding: "json", bytes: Buffer.from(text) };
  const decoded = field === "raw" && Buffer.from(text, "base64");
  // A module may spell its base64 in a way that would not come back the same.
  if (decoded && decoded.toString("base64") === text) return { encoding: "base64", bytes: decoded };
  return { encoding: "utf8", bytes: Buffer.from(text) };
}

function contentOf(holder: Holder, field: ContentField): Content | undefined {
  const value = holder[field];
  const whole = typeof value === "string" ? value : JSON.stringify(value);
  if (!whole || whole.length < (field === "raw" ? largeFile : largeValue)) return undefined;

  // UTF-8 has no way to say half of a surrogate pair, and JSON has.
  const isPlain = typeof value !== "string" || value.isWellFormed();
  const text = isPlain ? whole : JSON.stringify(value);
  const { encoding, bytes } = encode(field, isPlain ? value : undefined, text);
  const hashed = createHash("sha256").update(text);
  const ref: FileRef = { sha256: hashed.copy().digest("hex"), size: text.length, encoding };
  if (field === "raw") ref.file = describeFile(whole, (holder as Part).filename, hashed);
  // Copied, since a slice would keep the whole string in memory.
  if (field === "text") ref.start = structuredClone(whole.slice(0, 300));
  return { ref, text, bytes };
}

export function extractFiles<Value>(given: Value): { value: Value; contents: Content[] } {
  const contents: Content[] = [];
  const value = mapHolders(given, (whole) => {
    let holder = whole;
    for (const field in whole) {
      const content = isContent(field) && contentOf(whole, field);
      if (!content) continue;
      const { [field]: _, ...rest } = holder;
      holder = { ...rest, stored: { ...holder.stored, [field]: content.ref } };
      contents.push(content);
    }
    return holder;
  });
  return { value, contents };
}

const entriesOf = (holder: Holder, only: readonly ContentField[]) =>
  only.flatMap((field) => (holder.stored?.[field] ? [[field, holder.stored[field]] as const] : []));

export function refsIn(value: unknown, only: readonly ContentField[] = contentFields): FileRef[] {
  const refs: FileRef[] = [];
  mapHolders(value, (holder) => {
    if (holder.stored) refs.push(...entriesOf(holder, only).map(([, ref]) => ref));
    return holder;
  });
  return refs;
}

/** What the value's files would add to it. */
export const storedSize = (value: unknown, only?: readonly ContentField[]) =>
  refsIn(value, only).reduce((sum, { size }) => sum + size, 0);

export const notKept = "[This content was not kept.]";

function joinRuns(parts: (Part & Holder)[]): Part[] {
  const joined: Part[] = [];
  for (const { runsOn, ...part } of parts) {
    const last = runsOn && joined.pop();
    joined.push(last ? { ...last, text: `${last.text}${part.text}` } : part);
  }
  return joined;
}

/** `textOf` gives undefined for a file that is gone. A part that has lost its content then says so. */
export const fillIn = <Value>(
  value: Value,
  textOf: (ref: FileRef) => string | undefined,
  only: readonly ContentField[] = contentFields,
): Value =>
  mapHolders(value, (given) => {
    const { stored, ...holder } = given;
    const { parts } = holder;
    const hasRuns = only.includes("text") && Array.isArray(parts) && parts.some((part) => part.runsOn);
    if (!stored && !hasRuns) return given;
    if (hasRuns) holder.parts = joinRuns(parts);

    const left = { ...stored };
    for (const [field, ref] of entriesOf(given, only)) {
      const text = textOf(ref);
      delete left[field];
      if (text !== undefined) holder[field] = ref.encoding === "json" ? JSON.parse(text) : text;
      else if (["raw", "text", "url", "data"].includes(field)) holder.text = notKept;
    }
    return Object.keys(left).length > 0 ? { ...holder, stored: left } : holder;
  });

const hasText = (part: Part) => part.text !== undefined || !!storedIn(part).text;

/** `appendChunk`, for parts whose text may be in a file. */
export function appendStored(artifact: Artifact, chunk: Artifact): Artifact {
  const [last, [first, ...rest]] = [artifact.parts.at(-1), chunk.parts];
  const fields =
    first && [...Object.keys(first), ...Object.keys(storedIn(first))].filter((name) => name !== "stored");
  const runsOn =
    last &&
    hasText(last) &&
    fields?.join() === "text" &&
    !!(storedIn(last).text ?? storedIn(first ?? {}).text);
  const appended = appendChunk(
    artifact,
    runsOn ? { ...chunk, parts: [{ ...first, runsOn } as Part, ...rest] } : chunk,
  );

  // A heading that the chunk gives replaces the artifact's, whichever of the two is in a file.
  const stored = { ...storedIn(artifact), ...storedIn(chunk) };
  for (const field of Object.keys(stored) as ContentField[]) {
    if (field in chunk) delete stored[field];
    else delete (appended as unknown as Holder)[field];
  }
  return "stored" in appended ? ({ ...appended, stored } as Artifact) : appended;
}
