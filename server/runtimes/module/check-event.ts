import { z } from "zod";
import type { Json, JsonObject } from "@/lib/content";
import { reasoningEfforts } from "@/lib/contracts/agent-spec";
import { isJsonObject } from "@/lib/json";
import type { Outcome, RuntimeEvent } from "../../tasks/runtime";
import type { Call } from "./protocol";

/** Taken on trust, since checking would walk a value of any size. */
const json = z.custom<Json>((value) => value !== undefined, "Required");
const metadata = z.custom<JsonObject>(isJsonObject, "Must be an object").optional();
const text = z.string().optional();
const flag = z.boolean().optional();
const tokens = z.int().min(0);
const key = z.string().min(1).max(256);

const yearMs = 366 * 86_400_000;
const notATime = "Must be a Date, an ISO 8601 time with its zone, or milliseconds since 1970";
const time = z
  .union([z.date(), z.iso.datetime({ offset: true, error: notATime }), z.number()], notATime)
  .transform((given) => new Date(given).getTime())
  .refine((ms) => ms > yearMs, "Must be a point in time, not a duration")
  .refine((ms) => ms <= Date.now() + yearMs, "Must be within a year")
  .transform((ms) => new Date(ms).toISOString());

const part = z
  .object({ text, raw: text, url: text, data: json.optional(), filename: text, mediaType: text, metadata })
  .refine(
    ({ text, raw, url, data }) => [text, raw, url, data].filter((value) => value !== undefined).length === 1,
    "Must have exactly one of text, raw, url and data",
  );
const parts = z.array(part).min(1);
const toolCall = z.object({ callId: z.string(), tool: z.string(), input: json });

const note = z.discriminatedUnion("kind", [
  toolCall.extend({ kind: z.literal("tool-call") }),
  toolCall
    .omit({ input: true })
    .extend({ kind: z.literal("tool-result"), output: json, isError: z.boolean() }),
  z.object({ kind: z.literal("memo"), name: z.string(), value: json }),
  z.object({ kind: z.literal("once"), name: key, value: json.optional() }),
  z.object({ kind: z.literal("wait"), name: key, step: key, shown: z.boolean() }),
]);

const event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("text"),
    text: z.string(),
    artifact: z.object({ artifactId: z.string(), name: text }).optional(),
    append: flag,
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
  z.object({ type: z.literal("await-approval"), call: toolCall }),
  z.object({ type: z.literal("sleep"), until: time }),
  z.object({ type: z.literal("reject"), reason: z.string() }),
]);

const modelAsk = z.object({
  model: text,
  instructions: text,
  messages: z.array(z.object({ role: z.enum(["ROLE_USER", "ROLE_AGENT"]), parts })).min(1, "Needs a prompt"),
  temperature: z.number().min(0).max(2).optional(),
  reasoningEffort: z.enum(reasoningEfforts).optional(),
  maxOutputTokens: z.int().min(1).optional(),
  outputSchema: metadata,
});

const call = z.discriminatedUnion("method", [
  z.object({ method: z.literal("emit"), event }),
  z.object({ method: z.literal("model"), key, request: modelAsk, stream: z.boolean() }),
  z.object({
    method: z.literal("delegate"),
    key,
    delegation: z.object({ agentId: z.string(), parts: z.array(part), taskId: text }),
  }),
  z.object({ method: z.literal(["readBytes", "readText"]), file: part }),
  z.object({ method: z.literal(["earlierTasks", "referencedTasks"]) }),
]);

const message = z.discriminatedUnion("type", [
  z.object({ type: z.literal("event"), event }),
  z.object({ type: z.literal("call"), id: z.int(), call: z.unknown() }),
  z.object({ type: z.literal("end") }),
  z.object({ type: z.literal("error"), message: z.string().transform((said) => said.slice(0, 10_000)) }),
]);

function check<Checked>(schema: z.ZodType<Checked>, value: unknown, problem: () => string): Checked {
  const checked = schema.safeParse(value);
  if (checked.success) return checked.data;
  throw new Error(`${problem()}: ${z.prettifyError(checked.error)}`);
}

/** No compiler has seen an operator's module, and what it yields is stored for good and moves money. */
export const checkYielded = (yielded: unknown, where = () => ""): RuntimeEvent =>
  check(event, yielded, () => `The module yielded something that is not an event${where()}`);

export const checkMessage = (sent: unknown) =>
  check(message, sent, () => "The module sent what Berth cannot read");

export const checkCall = (made: unknown): Call => check(call, made, () => "The call is not valid");

const outcomes = ["continue", "complete", "ask", "await-approval", "sleep", "reject"];

export const isOutcome = (event: RuntimeEvent): event is Outcome => outcomes.includes(event.type);
