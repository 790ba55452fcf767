/** What an owner sees of a task's log. */
import { z } from "zod";
import type { Json, JsonObject } from "../content";
import { taskStates } from "../task-state";
import { verbatim } from "./route";

const json = verbatim<Json>("Any JSON");
const metadata = verbatim<JsonObject>("Any JSON object").optional();

/** An A2A part, but with `file` in place of bytes, which are at /tasks/{id}/files/{fileId}. */
export const part = z.object({
  text: z.string().optional(),
  file: z.object({ id: z.string(), bytes: z.int() }).optional(),
  url: z.string().optional(),
  data: json.optional(),
  filename: z.string().optional(),
  mediaType: z.string().optional(),
  metadata,
});

export const message = z.object({
  messageId: z.string(),
  role: z.enum(["ROLE_USER", "ROLE_AGENT"]),
  parts: z.array(part),
  referenceTaskIds: z.array(z.string()).optional(),
  metadata,
});

export const artifact = z.object({
  artifactId: z.string(),
  name: z.string().optional(),
  description: z.string().optional(),
  parts: z.array(part),
  metadata,
});

const tokens = { inputTokens: z.int(), outputTokens: z.int(), estimated: z.boolean() };
export const receipt = z.object({ ...tokens, costMicroUsd: z.int() });
export const toolCall = z.object({ callId: z.string(), tool: z.string(), input: json });
export const recoveryDecisions = ["finished", "failed", "requeued", "reattached"] as const;

const entries = z.array(z.object({ ...tokens, idempotencyKey: z.string(), amountMicroUsd: z.int() }));

const moment = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ seq: z.int(), at: z.iso.datetime(), type: z.literal(type), ...shape });

/** There is one for each event of the log, so `seq` has no gaps. */
export const timelineEntry = z.discriminatedUnion("type", [
  moment("opened", { version: z.int(), priceMicroUsd: z.int() }),
  moment("message", { message }),
  /** A worker begins a turn. */
  moment("claimed", { version: z.int() }),
  moment("read", { count: z.int() }),
  /** A model call begins. */
  moment("held", { amountMicroUsd: z.int() }),
  moment("artifact", { artifact, append: z.boolean().default(false), lastChunk: z.boolean().default(false) }),
  moment("tool-call", toolCall.shape),
  moment("tool-result", {
    callId: z.string(),
    tool: z.string(),
    output: json,
    isError: z.boolean(),
    files: z.array(part).optional(),
  }),
  /** What a model thought. Callers never see it. */
  moment("reasoning", { text: z.string() }),
  moment("memo", { name: z.string(), value: json }),
  /** A step is over and paid for. Its outcome is null if it was cut short. */
  moment("step", { outcome: z.string().nullable(), entries }),
  moment("refunded", { entries }),
  moment("approval", {
    callId: z.string(),
    approved: z.boolean(),
    by: z.string(),
    reason: z.string().optional(),
  }),
  /** A child task is called, or (with `receipt`) has come back. */
  moment("child", { childId: z.string(), agentId: z.string(), receipt: receipt.optional() }),
  moment("settled", {}),
  moment("recovered", { decision: z.enum(recoveryDecisions) }),
  moment("status", {
    state: z.enum(taskStates),
    message: message.optional(),
    reason: z.string().optional(),
    cause: z.string().optional(),
  }),
]);

export type ShownPart = z.infer<typeof part>;
export type TimelineEntry = z.infer<typeof timelineEntry>;
