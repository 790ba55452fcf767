/** Reads the arguments of a tool call. Models fill what they mean to leave out with null or "", which `object` drops. */
import { z } from "zod";
import type { Part } from "@/lib/content";
import { microUsd } from "@/lib/contracts/fields";
import { withoutUndefined } from "@/lib/json";
import { base64, exactlyOne, id, list, object, struct, url } from "../a2a/dialects/fields";
import type { SendRequest } from "../callers/operations/requests";
import { invalid, parse } from "../core/errors";

const pastedId = z.string().trim().pipe(id);

const file = object({
  name: z.string().optional(),
  mimeType: z.string().optional(),
  text: z.string().optional(),
  base64: base64.optional(),
  url: url.optional(),
})
  .transform((given) =>
    given.text === "" && (given.base64 ?? given.url) ? { ...given, text: undefined } : given,
  )
  .check(exactlyOne("text", "base64", "url"))
  .transform(({ name, mimeType, text, base64, url }): Part => {
    const raw = text === undefined ? base64 : Buffer.from(text).toString("base64");
    const mediaType = mimeType ?? (text !== undefined && !name?.includes(".") ? "text/plain" : undefined);
    return withoutUndefined({ raw, url, filename: name, mediaType });
  });

const askArguments = (maxParts: number) =>
  object({
    message: z.string().optional(),
    contextId: pastedId.optional(),
    taskId: pastedId.optional(),
    files: list(file, maxParts, "BERTH_MAX_PARTS").default([]),
    data: z.union([struct, z.literal(["", null])], "Must be an object").optional(),
  });

const options = z.object({
  _meta: z.object({
    berth: object({ idempotencyKey: id.optional(), maxCostMicroUsd: microUsd.optional() }).prefault({}),
  }),
});

/** What a program, rather than a model, may say about a call. */
export const readOptions = (_meta: unknown = {}) => parse(options, { _meta })._meta.berth;

export const readTaskId = (given: unknown = {}) =>
  parse(object({ taskId: pastedId }), given, "arguments").taskId;

export function readMessage(
  given: unknown = {},
  maxParts: number,
): Pick<SendRequest["message"], "parts" | "contextId" | "taskId"> {
  const { message, files, data, contextId, taskId } = parse(askArguments(maxParts), given, "arguments");
  const parts: Part[] = [
    ...(message?.trim() ? [{ text: message }] : []),
    ...files,
    ...(data && Object.keys(data).length > 0 ? [{ data }] : []),
  ];
  if (parts.length === 0) throw invalid("message", "Required");
  if (parts.length > maxParts)
    throw invalid("files", `A message may have at most ${maxParts} parts in all (BERTH_MAX_PARTS)`);
  return { parts, contextId, taskId };
}
