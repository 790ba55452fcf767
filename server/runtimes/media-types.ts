import { extname } from "node:path";
import mime from "mime";
import type { Part } from "@/lib/content";

/** `Text/Plain; charset=GBK` → `text/plain`. Older clients say `text` for any text. */
export function essenceOf(mediaType: string): string {
  const essence = mediaType.replace(/;.*/s, "").trim().toLowerCase();
  return essence === "text" ? "text/plain" : essence;
}

function overlap(one: string, other: string): boolean {
  const others = essenceOf(other).split("/");
  return essenceOf(one)
    .split("/")
    .every((half, index) => half === "*" || others[index] === "*" || half === others[index]);
}

/** Either side may have wildcards. */
export const isAmong = (mediaType: string, modes: readonly string[]) =>
  modes.some((mode) => overlap(mediaType, mode));

/** The declared type, or else the one that goes with the name. Undefined for a URL that has to be fetched to tell. */
export function mediaTypeOf(part: Part): string | undefined {
  const declared = essenceOf(part.mediaType ?? "");
  if (declared && !declared.endsWith("/octet-stream")) return declared;
  if (part.text !== undefined) return "text/plain";
  if (part.data !== undefined) return "application/json";
  const byName = mime.getType(extname(part.filename?.trim() ?? ""));
  return byName ?? (part.url === undefined ? "application/octet-stream" : undefined);
}

export const isTextual = (mediaType: string) => /^text\/|[/+](json|xml|yaml)$/.test(mediaType);
