/** What goes into each column of `tasks`. A new column needs its line in the schema, and one here. */
import { textOf } from "@/lib/content";
import { isAtRest } from "@/lib/task-state";
import { revisionOf } from "../../agents/versions";
import { heldBy, receiptFor } from "../../billing/account";
import { toColumn } from "../../core/columns";
import { storedIn } from "../../files/refs";
import { TaskChange } from "../change";
import { blankTask, type Task, type TaskOrigin } from "../task";
import { historyOf, receiptOf } from "../view";

/** Work that has begun goes ahead of its key's backlog: a child, or a turn that was handed over. */
const first = new Date(0).toISOString();

function dueAt({ status, origin, claim, notBefore }: Task): string | undefined {
  if (status.state === "submitted") return origin.parentId ? first : status.at;
  return status.state === "working" && !claim ? (notBefore ?? first) : undefined;
}

const previewOf = (task: Task) =>
  textOf(
    (historyOf(task)[0]?.parts ?? []).map((part) => ({ text: part.text ?? storedIn(part).text?.start })),
  ).slice(0, 300);

const isEmptyList = (value: unknown) => Array.isArray(value) && value.length === 0;

const blank = blankTask({ contextId: "" } as TaskOrigin);
const snapshotFields = (Object.keys(blank) as (keyof Task)[]).filter((field) => field !== "origin");

/** It leaves out what is as in a blank task, which reading puts back. */
function snapshotOf(task: Task): string {
  const snapshot: Record<string, unknown> = {};
  for (const field of snapshotFields) {
    const value = task[field];
    const isBlank = value === blank[field] || (isEmptyList(value) && isEmptyList(blank[field]));
    if (!isBlank) snapshot[field] = value;
  }
  return JSON.stringify(snapshot);
}

/** Sent with every change, since the ledger and the notices need them. */
const ids = ({ origin }: Task) => ({
  id: origin.id,
  workspace_id: origin.workspaceId,
  agent_id: origin.agentId,
  key_id: origin.keyId,
  parent_id: origin.parentId ?? undefined,
  via: origin.via,
});

const fixed = (task: Task) => ({
  // A key may move at any moment, so the statement reads it.
  customer_id: undefined,
  context_id: toColumn(task.origin.contextId),
  alias: task.origin.alias && toColumn(task.origin.alias),
  hidden: task.origin.hidden,
  preview: toColumn(previewOf(task)),
  created_at: task.origin.createdAt,
});

function changing({ task, changesState }: TaskChange) {
  const comesToRest = changesState && isAtRest(task.status.state);
  const own = receiptFor(task.account.entries);
  return {
    state: task.status.state,
    status_at: task.status.at,
    seq: task.seq,
    turn: task.turn,
    draft_revision: revisionOf(task.version),
    due_at: dueAt(task),
    claim_seq: task.claim?.seq,
    // It is on the database's clock, so the statement sets it.
    lease_until: undefined,
    held: heldBy(task.account),
    spent: own.costMicroUsd,
    children_spent: receiptOf(task).costMicroUsd - own.costMicroUsd,
    input_tokens: own.inputTokens,
    output_tokens: own.outputTokens,
    unsettled: task.unsettled,
    snapshot: comesToRest ? snapshotOf(task) : undefined,
    snapshot_seq: comesToRest ? task.seq : 0,
  };
}

export const rowOf = (change: TaskChange): object =>
  Object.assign(changing(change), ids(change.task), change.before.seq === 0 && fixed(change.task));

const anyNewTask = new TaskChange(blank);

export const allColumns = Object.keys(rowOf(anyNewTask));
export const changingColumns = Object.keys(changing(anyNewTask));
