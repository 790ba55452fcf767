import { z } from "zod";
import type { Json, JsonObject } from "@/lib/content";
import { isJsonObject } from "@/lib/json";
import type { RuntimeEvent } from "../../tasks/runtime";

/** Taken on trust, since checking would walk a value of any size. */
const json = z.custom<Json>((value) => value !== undefined, "Required");
const metadata = z.custom<JsonObject>(isJsonObject, "Must be an object").optional();
const text = z.string().optional();
const flag = z.boolean().optional();
const tokens = z.int().min(0);

const part = z
  .object({ text, raw: text, url: text, data: json.optional(), filename: text, mediaType: text, metadata })
  .refine(
    ({ text, raw, url, data }) => [text, raw, url, data].filter((value) => value !== undefined).length === 1,
    "Must have exactly one of text, raw, url and data",
  );
const parts = z.array(part).min(1);
const call = z.object({ callId: z.string(), tool: z.string(), input: json });

const note = z.discriminatedUnion("kind", [
  call.extend({ kind: z.literal("tool-call") }),
  call.omit({ input: true }).extend({ kind: z.literal("tool-result"), output: json, isError: z.boolean() }),
  z.object({ kind: z.literal("memo"), name: z.string(), value: json }),
]);

const event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("text"),
    text: z.string(),
    artifact: z.object({ artifactId: z.string(), name: text }).optional(),
  }),
  z.object({
    type: z.literal("artifact"),
    artifact: z.object({ artifactId: text, name: text, description: text, parts, metadata }),
    append: flag,
    lastChunk: flag,
  }),
  z.object({ type: z.literal("progress"), parts }),
  z.object({ type: z.literal("note"), note, durable: flag, reattachable: flag }),
  z.object({ type: z.literal("reserve"), inputTokens: tokens }),
  z.object({ type: z.literal("usage"), inputTokens: tokens, outputTokens: tokens }),
  z.object({ type: z.literal("continue") }),
  z.object({ type: z.literal("complete"), reply: parts.optional() }),
  z.object({ type: z.literal("ask"), question: parts }),
  z.object({ type: z.literal("await-approval"), call }),
  z.object({ type: z.literal("reject"), reason: z.string() }),
]);

/** No compiler has seen an operator's module, and what it yields is stored for good and moves money. */
export function checkEvent(yielded: unknown): RuntimeEvent {
  const checked = event.safeParse(yielded);
  if (checked.success) return checked.data;
  throw new Error(`The module yielded something that is not an event: ${z.prettifyError(checked.error)}`);
}
