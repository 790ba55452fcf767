import { z } from "zod";
import { taskStates } from "../task-state";
import { vias } from "../via";
import { id } from "./fields";
import { amount, defineRoutes, instant, numberedPageQuery, page, pageQuery, time, word } from "./route";
import { artifact, message, receipt, timelineEntry, toolCall } from "./timeline";

/** Why no worker has the task. */
const waiting = z.discriminatedUnion("reason", [
  /** None has a slot free for its key, or none is running. */
  z.object({ reason: z.literal("worker") }),
  /** Its agent is running `maxConcurrentTurns` turns. */
  z.object({ reason: z.literal("agent-limit"), limit: z.int() }),
  /** Its agent's connectors are all busy. They take `turns` between them, which is 0 while none is connected. */
  z.object({ reason: z.literal("connector"), turns: z.int() }),
  /** Its last worker was lost. */
  z.object({ reason: z.literal("sleep"), until: z.iso.datetime() }),
  z.object({ reason: z.literal("back-off"), until: z.iso.datetime() }),
]);

export const taskSummary = z.object({
  id: z.uuid(),
  agentId: z.uuid(),
  /** Null once the agent is deleted. */
  agentName: z.string().nullable(),
  keyId: z.uuid(),
  keyName: z.string().nullable(),
  /** Whom it is billed to: its key's customer when it was made. */
  customerId: z.uuid().nullable(),
  contextId: z.string(),
  parentId: z.uuid().nullable(),
  /** The way in by which it came. */
  via: word(vias),
  /** Set once it has been sent to a draft or run on one: the latest such revision. */
  draftRevision: z.int().nullable(),
  state: word(taskStates),
  waiting: waiting.nullable(),
  /** The start of the first message. */
  preview: z.string(),
  /** The number of its last event. */
  seq: z.int(),
  /** Its own, without its children's. */
  costMicroUsd: amount,
  /** With its children's: the cost on its receipt. */
  totalCostMicroUsd: amount,
  inputTokens: z.int(),
  outputTokens: z.int(),
  createdAt: time,
  statusAt: time,
});

export const task = taskSummary.extend({
  /** Of its latest turn. For a turn on a draft, the version that the draft was begun from. */
  agentVersion: z.int(),
  statusMessage: message.nullable(),
  history: z.array(message),
  artifacts: z.array(artifact),
  /** Why it was stopped: canceled, unpaid, limit, expired or fault. */
  reason: z.string().nullable(),
  /** What really went wrong. Callers never see it. */
  cause: z.string().nullable(),
  /** Its children's included. */
  receipt,
  heldMicroUsd: z.int(),
  /** The tool call that waits for approval. */
  awaitedCall: toolCall.nullable(),
  /** The verified end user that it was sent for. */
  identity: z.object({ subject: z.string(), actors: z.array(z.string()) }).nullable(),
  children: z.array(taskSummary),
});

export const approval = z.object({ task: taskSummary, call: toolCall });

export const taskQuery = pageQuery.extend({
  agentId: id.optional(),
  keyId: id.optional(),
  customerId: id.optional(),
  via: word(vias).optional(),
  /** One, or several joined by commas. */
  state: z
    .string()
    .transform((list) => list.split(","))
    .pipe(z.array(word(taskStates)))
    .optional(),
  contextId: z.string().max(1000).optional(),
  /** Of creation: from this instant, and before that one. */
  from: instant.optional(),
  to: instant.optional(),
  /** Part of a task's id, a context id, or text from any message, answer or error. */
  q: z.string().trim().max(200).optional(),
});

/**
 * The data of each event of the live feed. `resync` comes first on every connection, and again
 * whenever changes may have been left out: read again whatever is on show.
 */
export const feedEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("resync") }),
  z.object({
    type: z.literal("tasks"),
    tasks: z.array(taskSummary.pick({ id: true, agentId: true, keyId: true, state: true, seq: true })),
  }),
]);

export const taskRoutes = defineRoutes({
  listTasks: {
    method: "GET",
    path: "/tasks",
    access: "viewer",
    summary: "Filter and search the tasks",
    query: taskQuery,
    response: page(taskSummary),
  },
  getTask: { method: "GET", path: "/tasks/{id}", access: "viewer", summary: "One task", response: task },
  getTimeline: {
    method: "GET",
    path: "/tasks/{id}/timeline",
    access: "viewer",
    summary: "A task's events, oldest first; the cursor is the last seq that you have",
    query: numberedPageQuery,
    response: page(timelineEntry),
  },
  downloadFile: {
    method: "GET",
    path: "/tasks/{id}/files/{fileId}",
    access: "viewer",
    summary: "A file of the task, as an attachment",
    produces: "application/octet-stream",
  },
  cancelTask: {
    method: "POST",
    path: "/tasks/{id}/cancel",
    access: "member",
    summary: "Cancel a task",
    response: task,
  },
  cancelTasks: {
    method: "POST",
    path: "/tasks/cancel",
    access: "member",
    summary: "Cancel several tasks",
    body: z.object({ ids: z.array(id).min(1).max(500) }),
    response: z.object({
      canceled: z.array(z.uuid()),
      refused: z.array(z.object({ id: z.uuid(), detail: z.string() })),
    }),
  },
  listApprovals: {
    method: "GET",
    path: "/approvals",
    access: "viewer",
    summary: "The tool calls that wait for approval",
    query: pageQuery,
    response: page(approval),
  },
  decideApproval: {
    method: "POST",
    path: "/tasks/{id}/approval",
    access: "member",
    summary: "Approve or deny the tool call that a task waits on",
    body: z.object({
      callId: z.string().max(1000),
      approved: z.boolean(),
      reason: z.string().trim().max(2000).optional(),
    }),
    response: task,
  },
  watchTasks: {
    method: "GET",
    path: "/feed",
    access: "viewer",
    summary: "Server-sent events that name the tasks that change",
    produces: "text/event-stream",
  },
});

export type Waiting = z.infer<typeof waiting>;
export type TaskSummary = z.infer<typeof taskSummary>;
export type TaskDetail = z.infer<typeof task>;
export type PendingApproval = z.infer<typeof approval>;
export type TaskQuery = z.infer<typeof taskQuery>;
export type FeedEvent = z.infer<typeof feedEvent>;
