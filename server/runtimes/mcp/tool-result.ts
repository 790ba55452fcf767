/** What a tool's result holds, as text and files. An item that breaks the protocol costs only itself. */
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Part } from "@/lib/content";
import { isJsonObject, tryParseJson } from "@/lib/json";
import type { ToolResult } from "../../tasks/runtime";

/** A result goes into every later prompt of its task. */
const maxChars = 100_000;
const maxFiles = 20;
const maxFileMegabytes = 10;

const word = z.string().optional().catch(undefined);

const textItem = z.object({ text: z.string() });
const mediaItem = z.object({ data: z.string(), mimeType: word });
const linkItem = z.object({ uri: z.string(), name: word, title: word, description: word, mimeType: word });
const resourceItem = z.object({ resource: z.object({ uri: word, mimeType: word, text: word, blob: word }) });

const toolReply = z.object({
  content: z.unknown().optional(),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().catch(false),
});

interface Piece {
  text: string;
  file?: Part & { raw: string };
}

const label = (kind: string, ...facts: (string | undefined)[]) =>
  `[${kind}: ${facts.filter(Boolean).join(", ")}]`;

function filePiece(data: string, mimeType: string | undefined, uri?: string): Piece {
  // Some servers send a `data:` URL where the protocol wants bare base64.
  const [prefix = "", typeInUrl] = /^data:([^;,]*)[^,]*,/.exec(data) ?? [];
  const raw = Buffer.from(data.slice(prefix.length), "base64").toString("base64");
  const mediaType = (mimeType || typeInUrl || "application/octet-stream").trim().toLowerCase();
  if (!raw) return { text: label("Empty file", uri, mediaType) };
  const filename = uri?.split(/[?#]/)[0]?.split("/").at(-1);
  return { text: label("File", uri, mediaType), file: { raw, mediaType, ...(filename && { filename }) } };
}

function pieceOf(item: unknown): Piece {
  if (typeof item === "string") return { text: item };
  const text = textItem.safeParse(item).data;
  if (text) return text;
  const media = mediaItem.safeParse(item).data;
  if (media) return filePiece(media.data, media.mimeType);
  const link = linkItem.safeParse(item).data;
  if (link) return { text: label("Link", link.uri, link.name, link.title, link.mimeType, link.description) };

  const resource = resourceItem.safeParse(item).data?.resource;
  if (resource?.blob) return filePiece(resource.blob, resource.mimeType, resource.uri);
  if (resource?.text === undefined) return { text: JSON.stringify(item) };
  return { text: `${label("Resource", resource.uri, resource.mimeType)}\n${resource.text}` };
}

/** Servers are asked to repeat structured content as text, and the model need not read it twice. */
function isRepeated(structured: unknown, texts: string[]): boolean {
  const says = (text: string | undefined, value: unknown) =>
    text !== undefined && (text === value || isDeepStrictEqual(tryParseJson(text), value));
  if (texts.some((text) => says(text, structured))) return true;
  // The official SDKs wrap what is no object in `result`, and Python's gives a list one text for each item.
  if (Array.isArray(structured))
    return structured.length > 0 && structured.every((value, index) => says(texts[index], value));
  const isWrapped = isJsonObject(structured) && Object.keys(structured).join() === "result";
  return isWrapped && isRepeated(structured.result, texts);
}

export function toolResultOf(reply: unknown): ToolResult {
  const { content, structuredContent, isError } = toolReply.parse(reply);
  const lines: string[] = [];
  const files: Part[] = [];
  let room = maxFileMegabytes * 2 ** 20;

  for (const { text, file } of [content ?? []].flat().map(pieceOf)) {
    const bytes = file ? Buffer.byteLength(file.raw, "base64") : 0;
    if (file && (bytes > room || files.length === maxFiles)) {
      lines.push(`${text} was left out: a result may hold ${maxFiles} files, and ${maxFileMegabytes} MB.`);
      continue;
    }
    room -= bytes;
    if (file) files.push(file);
    if (text) lines.push(text);
  }
  if (structuredContent != null && !isRepeated(structuredContent, lines))
    lines.push(JSON.stringify(structuredContent));

  const whole = lines.join("\n") || "[The tool returned nothing.]";
  const output =
    whole.length <= maxChars ? whole : `${whole.slice(0, maxChars).toWellFormed()}\n[The rest was cut.]`;
  return { output, isError, ...(files.length > 0 && { files }) };
}
