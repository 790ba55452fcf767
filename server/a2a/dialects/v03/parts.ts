/** Parts as 0.3 and the first generation spell them. */
import { z } from "zod";
import type { JsonObject, Part } from "@/lib/content";
import { isJsonObject, withoutUndefined } from "@/lib/json";
import { base64, exactlyOne, object, struct, url } from "../fields";

/** Older data parts hold only objects. The official SDKs wrap any other value, and mark the part so. */
const wrapped = "data_part_compat";

function unwrapData(data: JsonObject, metadata?: JsonObject): Part {
  if (metadata?.[wrapped] !== true || data.value === undefined) return { data, metadata };
  const { [wrapped]: _, ...rest } = metadata;
  return { data: data.value, metadata: Object.keys(rest).length > 0 ? rest : undefined };
}

export const dataOf = ({ data = null, metadata }: Part) =>
  isJsonObject(data)
    ? { data, metadata }
    : { data: { value: data }, metadata: { ...metadata, [wrapped]: true } };

const file = object({
  bytes: base64.optional(),
  uri: url.optional(),
  name: z.string().optional(),
  mimeType: z.string().optional(),
}).check(exactlyOne("bytes", "uri"));

const kind = z.enum(["text", "file", "data"]).optional();

/** It may say `kind`, `type` or neither, as the official servers allowed. */
export const readPart = object({
  kind,
  type: kind,
  text: z.string().optional(),
  file: file.optional(),
  data: struct.nullish(),
  metadata: struct.optional(),
}).transform(({ text, file, data, metadata, ...said }, context): Part => {
  const kind = said.kind ?? said.type ?? (file ? "file" : data ? "data" : "text");
  if (kind === "text" && text !== undefined) return withoutUndefined({ text, metadata });
  if (kind === "data" && data) return withoutUndefined(unwrapData(data, metadata));
  if (kind === "file" && file) {
    return withoutUndefined({
      raw: file.bytes,
      url: file.uri,
      filename: file.name,
      mediaType: file.mimeType,
      metadata,
    });
  }
  context.addIssue({ code: "custom", path: [kind], message: "Required" });
  return z.NEVER;
});

export function writePart(part: Part) {
  const { text, raw, url, filename, mediaType, metadata } = part;
  if (text !== undefined) return { kind: "text", text, metadata };
  if (raw === undefined && url === undefined) return { kind: "data", ...dataOf(part) };
  return { kind: "file", file: { bytes: raw, uri: url, name: filename, mimeType: mediaType }, metadata };
}
