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

const tokens = {
  inputTokens: z.int(),
  outputTokens: z.int(),
  /** Parts of the input, and a part of the output, where the provider tells them apart. */
  cacheReadTokens: z.int().optional(),
  cacheWriteTokens: z.int().optional(),
  reasoningTokens: z.int().optional(),
  estimated: z.boolean(),
  /** The tokens came to more than the budget or the cap allowed, and only that much was charged. */
  cut: z.boolean().optional(),
};
export const receipt = z.object({ ...tokens, costMicroUsd: z.int() });
export const toolCall = z.object({ callId: z.string(), tool: z.string(), input: json });
export const recoveryDecisions = ["finished", "failed", "requeued", "reattached", "resumed"] as const;

const ledgerRows = z.array(z.object({ ...tokens, idempotencyKey: z.string(), amountMicroUsd: z.int() }));

const entry = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ seq: z.int(), at: z.iso.datetime(), type: z.literal(type), ...shape });

/** There is one for each event of the log, so `seq` has no gaps. */
export const timelineEntry = z.discriminatedUnion("type", [
  entry("opened", { version: z.int(), priceMicroUsd: z.int() }),
  /** `history` is what its caller says came before the task. */
  entry("message", { message, history: z.array(message).optional() }),
  /** A worker begins a turn, or after `queued` goes on with it. */
  /** `holder` names the connector that does the work, and its socket. */
  entry("claimed", {
    /** -n for revision n of a draft. */
    version: z.int(),
    holder: z.object({ connectorId: z.uuid(), connectionId: z.uuid() }).optional(),
  }),
  /** How far into the messages of a connector's run the log reaches. */
  entry("relayed", { position: z.int() }),
  /** The turn waits for another worker: after a hand-over, or until `notBefore` after a recovery or in a `sleep`. */
  entry("queued", { notBefore: z.iso.datetime().optional(), sleep: z.boolean().optional() }),
  /** What the interrupted step had shown is taken back. */
  entry("voided", {}),
  entry("read", { count: z.int() }),
  /** A model call begins. With `callId` it is a metered call, which `charged` ends. */
  entry("held", { amountMicroUsd: z.int(), callId: z.string().optional(), model: z.string().optional() }),
  entry("charged", { callId: z.string(), entries: ledgerRows, error: z.string().optional() }),
  entry("artifact", { artifact, append: z.boolean().default(false), lastChunk: z.boolean().default(false) }),
  entry("tool-call", toolCall.shape),
  entry("tool-result", {
    callId: z.string(),
    tool: z.string(),
    output: json,
    isError: z.boolean(),
    files: z.array(part).optional(),
  }),
  /** What a model thought. Callers never see it. */
  entry("reasoning", { text: z.string() }),
  entry("memo", { name: z.string(), value: json }),
  /** A module's `once` has finished. */
  entry("once", { name: z.string(), value: json.optional() }),
  /** What came of a module's model call. */
  entry("model-reply", { name: z.string(), value: json }),
  /** A module stops for a sleep, an approval or an answer. */
  entry("wait", { name: z.string() }),
  /** A step is over and paid for. Its outcome is null if it was cut short. */
  entry("step", { outcome: z.string().nullable(), entries: ledgerRows }),
  entry("refunded", { entries: ledgerRows }),
  entry("approval", {
    callId: z.string(),
    approved: z.boolean(),
    by: z.string(),
    reason: z.string().optional(),
  }),
  /** A child task is called, or (with `receipt`) has come back. */
  entry("child", { childId: z.string(), agentId: z.string(), receipt: receipt.optional() }),
  entry("settled", {}),
  entry("recovered", { decision: z.enum(recoveryDecisions), attempt: z.int().default(1) }),
  entry("status", {
    state: z.enum(taskStates),
    message: message.optional(),
    reason: z.string().optional(),
    cause: z.string().optional(),
  }),
]);

export type Receipt = z.infer<typeof receipt>;
export type ShownPart = z.infer<typeof part>;
export type TimelineEntry = z.infer<typeof timelineEntry>;
