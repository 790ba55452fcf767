import mime from "mime";
import type { Part } from "@/lib/content";

export const pdf = "application/pdf";
export const word = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
export const excel = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
export const oldWord = "application/msword";
export const oldExcel = "application/vnd.ms-excel";
const unknown = "application/octet-stream";

/** The input modes of an agent that takes all that `readText` reads, and data. */
export const documentModes = ["text/plain", "text/*", "application/json", pdf, word, excel];

/** Turns "one type, many names" into a look-up by name. */
const byName = (names: Record<string, string>) =>
  new Map(Object.entries(names).flatMap(([type, list]) => list.split(/\s+/).map((name) => [name, type])));

/** Other names that browsers, Windows and web servers have for a type. */
const aliases = byName({
  "image/jpeg": "image/jpg image/pjpeg image/jfif image/x-citrix-jpeg",
  "image/png": "image/x-png image/x-citrix-png",
  "audio/mpeg": "audio/mp3 audio/x-mp3 audio/x-mpeg",
  "audio/wav": "audio/x-wav audio/wave audio/vnd.wave",
  "audio/mp4": "audio/m4a audio/x-m4a",
  "text/csv": "application/csv application/x-csv text/x-csv text/comma-separated-values",
  "text/markdown": "text/x-markdown text/x-web-markdown application/markdown",
  "text/javascript": "application/javascript application/x-javascript application/ecmascript",
  "application/json": "text/json text/x-json application/x-json",
  "application/xml": "text/xml",
  "application/yaml": "application/x-yaml text/yaml text/x-yaml",
  "application/zip": "application/x-zip-compressed application/x-zip application/zip-compressed",
  "application/gzip": "application/x-gzip",
  [pdf]: "application/x-pdf application/acrobat application/vnd.pdf text/pdf text/x-pdf",
  // With macros, which are never run, or as a template, it is the same format.
  [word]: `application/vnd.ms-word.document.macroenabled.12 application/vnd.ms-word.document.12
    application/vnd.openxmlformats-officedocument.wordprocessingml.template`,
  [excel]: `application/vnd.ms-excel.sheet.macroenabled.12 application/vnd.ms-excel.12
    application/vnd.openxmlformats-officedocument.spreadsheetml.template`,
  [oldExcel]: "application/excel application/x-excel application/x-msexcel",
  [unknown]: `binary/octet-stream application/x-octet-stream application/binary application/unknown
    application/download application/x-download application/force-download`,
});

/** Text that `mime` does not know, or takes for something else. A name with no dot counts as its own extension. */
const textExtensions = byName({
  "text/plain": `ts mts cts tsx vue svelte py pyi rb go rs cs kt kts swift scala dart lua r pl hpp bash zsh ps1 bat cmd
    cfg env properties tf proto graphql gradle diff patch rst adoc org bib jsonl ndjson
    dockerfile makefile readme license changelog gitignore`,
});

const textualApplications =
  /^application\/(x-)?(ndjson|jsonl|json5|toml|sql|sh|shellscript|typescript|python|ruby|perl|(httpd-)?php|(la)?tex|subrip|graphql)$/;

export const isTextual = (mediaType: string) =>
  /^text\/|[/+](json|xml|yaml)$/.test(mediaType) || textualApplications.test(mediaType);

/** `Text/Plain; charset=GBK` → `text/plain`. Older clients say `text` for any text. */
export function essenceOf(mediaType: string): string {
  const essence = mediaType.replace(/;.*/s, "").trim().toLowerCase();
  return essence === "text" ? "text/plain" : essence;
}

export const charsetOf = (mediaType = "") => /;\s*charset\s*=\s*["']?([^"';\s]+)/i.exec(mediaType)?.[1];

const registered = (mediaType: string) => aliases.get(essenceOf(mediaType)) ?? essenceOf(mediaType);

export const saysNothing = (mediaType = "") =>
  !essenceOf(mediaType) || registered(mediaType).endsWith("/octet-stream");

function overlap(one: string, other: string): boolean {
  const others = other.split("/");
  return one
    .split("/")
    .every((half, index) => half === "*" || others[index] === "*" || half === others[index]);
}

/** Either side may have wildcards, and may call a type by another of its names. */
export const isAmong = (mediaType: string, modes: readonly string[]) =>
  modes.some(
    (mode) =>
      overlap(essenceOf(mediaType), essenceOf(mode)) || overlap(registered(mediaType), registered(mode)),
  );

/** `.ts` is both TypeScript and video, whose packets of 188 bytes each start with 0x47. */
function isTransportStream({ raw = "" }: Part): boolean {
  const start = Buffer.from(raw.slice(0, 512), "base64");
  return [0, 188, 376].every((offset) => start[offset] === 0x47);
}

function typeByName(part: Part): string | undefined {
  const name = part.filename?.trim().toLowerCase() ?? "";
  const extension = name.slice(name.lastIndexOf(".") + 1);
  const asText = isTransportStream(part) ? undefined : textExtensions.get(extension);
  const type = asText ?? (name.includes(".") ? mime.getType(extension) : null);
  return type ? registered(type) : undefined;
}

const isReadable = (type: string) => isTextual(type) || [pdf, word, excel].includes(type);

/**
 * What the part is. Undefined for a URL that has to be fetched to tell. A browser declares whatever the
 * system has for an extension, which is often the type of the program that opens it: Excel's for a `.csv`.
 * So the name of a text or a document counts for more than a declared type that could not be read.
 */
export function mediaTypeOf(part: Part): string | undefined {
  const named = typeByName(part);
  if (!saysNothing(part.mediaType)) {
    const declared = registered(part.mediaType ?? "");
    const believed = isReadable(declared) || declared.startsWith("image/");
    return !believed && named && isReadable(named) ? named : declared;
  }
  if (part.text !== undefined) return "text/plain";
  if (part.data !== undefined) return "application/json";
  return named ?? (part.url === undefined ? unknown : undefined);
}

/** Whether the modes name the part as what it is, or as what it was declared to be. */
export function isTaken(part: Part, modes: readonly string[]): boolean {
  const type = mediaTypeOf(part);
  if (type === undefined || isAmong(type, modes)) return true;
  if (!saysNothing(part.mediaType) && isAmong(part.mediaType ?? "", modes)) return true;
  // Many systems call every kind of text `text/plain`.
  const named = typeByName(part);
  if (type === "text/plain" && named && isTextual(named) && isAmong(named, modes)) return true;
  // JSON has a mode of its own, which is how an owner takes or refuses data.
  return isTextual(type) && type !== "application/json" && modes.map(essenceOf).includes("text/*");
}
