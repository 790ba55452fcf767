/** A reply has room for text alone, so an agent's data and files go in it as Markdown. */
import type { Part } from "@/lib/content";
import { mediaTypeOf } from "../../runtimes/media-types";

function linkTo(file: Part): string {
  const type = mediaTypeOf(file) ?? "";
  const name = (file.filename ?? "file").replace(/\s+/g, " ").replace(/[\\[\]<`]/g, "\\$&");
  const escape = (char: string) => `%${char.charCodeAt(0).toString(16).padStart(2, "0")}`;
  const target = (file.url ?? `data:${type};base64,${file.raw}`).replace(/[ \t\r\n()<>]/g, escape);
  return `${type.startsWith("image/") ? "!" : ""}[${name}](${target})`;
}

/** Data is bare JSON, so that an answer which is nothing else can be parsed. */
const asText = (part: Part) =>
  part.text ?? (part.data === undefined ? linkTo(part) : JSON.stringify(part.data));

export const toMarkdown = (parts: Part[]) => parts.map(asText).filter(Boolean).join("\n\n");

const inlineFile = /!?(?<!\\)\[((?:\\.|[^\\[\]\n]){0,1000})\]\(data:([\w.+/-]+);base64,([\w+/=]*)\)/g;

/** Takes the files back out of a reply that returns as history, or a model would be sent their base64 as text. */
export function fromMarkdown(part: Part): Part[] {
  if (!part.text?.includes("](data:")) return [part];
  const files: Part[] = [];
  const text = part.text.replace(inlineFile, (_, name: string, mediaType: string, raw: string) => {
    const filename = name.replace(/\\(.)/g, "$1");
    files.push({ raw, mediaType, filename });
    return `[${filename}]`;
  });
  return [{ text }, ...files];
}
