/** Parts as MCP's kinds of content. */
import { isUtf8 } from "node:buffer";
import type { ContentBlock } from "@modelcontextprotocol/server";
import type { Part } from "@/lib/content";
import { charsetOf, isTextual, mediaTypeOf } from "../runtimes/media-types";

export const textBlock = (text: string): ContentBlock => ({ type: "text", text });

/** The revision that brought links. */
const takesLinks = "2025-06-18";

function linkTo(uri: string, { filename, mediaType }: Part, revision: string): ContentBlock {
  if (revision < takesLinks) return textBlock(filename ? `${filename}: ${uri}` : uri);
  return { type: "resource_link", uri, name: filename ?? "file", mimeType: mediaType };
}

/** `folder` only makes a resource's name unique: its content comes with it. */
function fileBlock(raw: string, part: Part, folder: string): ContentBlock {
  const mimeType = mediaTypeOf(part) ?? "application/octet-stream";
  const uri = `${folder}/${encodeURIComponent((part.filename ?? "file").toWellFormed())}`;
  if (isTextual(mimeType)) {
    const bytes = Buffer.from(raw, "base64");
    if (isUtf8(bytes) && /^utf-?8$/i.test(charsetOf(part.mediaType) ?? "utf-8"))
      return { type: "resource", resource: { uri, mimeType, text: bytes.toString() } };
  }
  if (mimeType.startsWith("image/")) return { type: "image", data: raw, mimeType };
  if (mimeType.startsWith("audio/")) return { type: "audio", data: raw, mimeType };
  const declared = charsetOf(part.mediaType) ? part.mediaType : mimeType;
  return { type: "resource", resource: { uri, mimeType: declared, blob: raw } };
}

/** All of the text comes first, as one item, since many a client reads no other. */
export function contentOf(parts: Part[], taskId: string, revision: string): ContentBlock[] {
  const text = parts.flatMap((part) => part.text || []).join("\n\n");
  const others = parts.flatMap((part, index) => {
    if (part.data !== undefined) return textBlock(JSON.stringify(part.data));
    if (part.raw !== undefined) return fileBlock(part.raw, part, `berth://tasks/${taskId}/${index}`);
    return part.url === undefined ? [] : linkTo(part.url, part, revision);
  });
  return text ? [textBlock(text), ...others] : others;
}
