/** The record of what has happened: money and recoveries. */
import { z } from "zod";
import type { Json } from "../content";
import { vias } from "../via";
import { id, label } from "./fields";
import { amount, defineRoutes, instant, page, pageQuery, time, verbatim, word } from "./route";
import { recoveryDecisions } from "./timeline";

export const ledgerFilter = z.object({
  agentId: id.optional(),
  keyId: id.optional(),
  customerId: id.optional(),
  via: word(vias).optional(),
  model: label.optional(),
  taskId: id.optional(),
  /** A task's rows together with its children's, which add up to its cost. */
  partOf: id.optional(),
  idempotencyKey: label.toLowerCase().optional(),
  from: instant.optional(),
  to: instant.optional(),
});

/** Parts of the input, and a part of the output. */
const tokenDetails = {
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  reasoningTokens: z.number(),
};

export const ledgerEntry = z.object({
  id: z.uuid(),
  idempotencyKey: z.string(),
  taskId: z.uuid(),
  /** Set for a child task, whose rows are a part of its parent's cost. */
  parentTaskId: z.uuid().nullable(),
  agentId: z.uuid(),
  /** Null for one that 0.1.0 deleted, like `keyName`. */
  agentName: z.string().nullable(),
  agentDeleted: z.boolean(),
  keyId: z.uuid(),
  keyName: z.string().nullable(),
  keyDeleted: z.boolean(),
  customerId: z.uuid().nullable(),
  via: word(vias),
  kind: word(["charge", "refund"]),
  /** Negative for a refund. */
  amountMicroUsd: amount,
  turn: z.int(),
  /** Null for the task's own price and for a refund. */
  step: z.int().nullable(),
  outcome: z.string().nullable(),
  inputTokens: z.int(),
  outputTokens: z.int(),
  ...tokenDetails,
  estimated: z.boolean(),
  /** The tokens came to more than the budget or the cap allowed, and only that much was charged. */
  cut: z.boolean(),
  /** The model that was called. A task's price and a refund have the one that was called last. */
  model: z.string().nullable(),
  /** What the provider charges for the row's model call. Null where that is unknown, or there was no call. */
  providerCostMicroUsd: amount.nullable(),
  createdAt: time,
});

export const recovery = z.object({
  id: z.uuid(),
  taskId: z.uuid(),
  agentId: z.uuid(),
  turn: z.int(),
  /** How many workers in a row the turn had lost, with no step finished in between. */
  attempt: z.int(),
  found: verbatim<Json[]>("The turn's ledger rows, as they were found"),
  decision: word(recoveryDecisions),
  /** What its children had cost is included. */
  refundedMicroUsd: amount,
  createdAt: time,
});

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    return true;
  } catch {
    return false;
  }
}

const isInRange = (date: string) => date >= "1970" && date < "9999";

const day = z
  .string()
  .trim()
  .pipe(z.iso.date("Must be a date, such as 2030-01-31"))
  .refine(isInRange, "Is out of range");

export const usageQuery = z.object({
  /** Whole days in `timeZone`, both included. By default the last 30. */
  from: day.optional(),
  to: day.optional(),
  /** A calendar month in `timeZone`, in place of those two. */
  month: z
    .string()
    .trim()
    .regex(/^\d{4}-(0[1-9]|1[0-2])$/, { error: "Must be a month, such as 2030-01", abort: true })
    .refine(isInRange, "Is out of range")
    .optional(),
  timeZone: z.string().trim().refine(isTimeZone, "Must be a time zone, such as Europe/Paris").default("UTC"),
  agentId: id.optional(),
  keyId: id.optional(),
  customerId: id.optional(),
});

export const earnings = z.object({
  /** What callers were charged, less refunds. */
  revenueMicroUsd: z.number(),
  refundedMicroUsd: z.number(),
  /** Of the model calls whose price is known. Null if there were calls, and none is. */
  providerCostMicroUsd: z.number().nullable(),
  /** The part of that which went on refunded turns, and on calls that failed or were void. */
  lostCostMicroUsd: z.number(),
  /** Model calls whose price is unknown. While there are any, so is the margin. */
  unpricedCalls: z.int(),
  marginMicroUsd: z.number().nullable(),
});

export const figures = z.object({
  /** By the day on which they were made. Those that have since been deleted still count. */
  tasks: z.int(),
  completed: z.int(),
  /** Without the rejected ones. */
  failed: z.int(),
  /** Refused by the agent, or for want of money. */
  rejected: z.int(),
  /** From submission to completion, over the completed tasks. */
  meanLatencyMs: z.number().nullable(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  ...tokenDetails,
  /** To callers: the same as `revenueMicroUsd`. */
  costMicroUsd: z.number(),
  ...earnings.shape,
});

const named = figures.extend({ id: z.uuid(), name: z.string().nullable(), deleted: z.boolean() });

/** An agent, or with `agentId` one of its keys. */
const deletedName = z.object({ id: z.uuid(), name: z.string(), agentId: z.uuid().nullable() });

export const usage = z.object({
  total: figures,
  /** Every day of the range, in order. */
  days: z.array(figures.extend({ day: z.iso.date() })),
  /** The costliest first. */
  agents: z.array(named),
  keys: z.array(named),
  /** A null `id` is the work that was billed to no customer. */
  customers: z.array(named.extend({ id: z.uuid().nullable() })),
  /** A null `model` is the work that names none. */
  models: z.array(
    figures
      .omit({ tasks: true, completed: true, failed: true, rejected: true, meanLatencyMs: true })
      .extend({ model: z.string().nullable() }),
  ),
  /** By the way in that tasks came by. */
  ways: z.array(figures.extend({ via: word(vias) })),
});

export const usageRoutes = defineRoutes({
  getUsage: {
    method: "GET",
    path: "/usage",
    access: "viewer",
    summary: "Tasks, failures, latency, tokens, revenue and margin by day, agent, key, customer and model",
    query: usageQuery,
    response: usage,
  },
  listLedger: {
    method: "GET",
    path: "/ledger",
    access: "viewer",
    summary: "Charges and refunds",
    query: pageQuery.extend(ledgerFilter.shape),
    response: page(ledgerEntry),
  },
  exportLedger: {
    method: "GET",
    path: "/ledger.csv",
    access: "viewer",
    summary: "The ledger for a spreadsheet",
    query: ledgerFilter,
    produces: "text/csv",
  },
  listDeleted: {
    method: "GET",
    path: "/deleted",
    access: "viewer",
    summary: "The deleted agents and keys, which usage and the ledger still name",
    query: pageQuery,
    response: page(deletedName),
  },
  listRecoveries: {
    method: "GET",
    path: "/recoveries",
    access: "viewer",
    summary: "What was found and decided after each lost turn",
    query: pageQuery.extend({ taskId: id.optional(), agentId: id.optional() }),
    response: page(recovery),
  },
});

export type LedgerFilter = z.infer<typeof ledgerFilter>;
export type LedgerEntry = z.infer<typeof ledgerEntry>;
export type Recovery = z.infer<typeof recovery>;
export type DeletedName = z.infer<typeof deletedName>;
export type UsageQuery = z.infer<typeof usageQuery>;
export type Earnings = z.infer<typeof earnings>;
export type Figures = z.infer<typeof figures>;
export type Usage = z.infer<typeof usage>;
