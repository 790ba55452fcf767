/** What goes into each column of `tasks`. A new column needs its line in the schema, and one here. */
import { textOf } from "@/lib/content";
import { isAtRest } from "@/lib/task-state";
import { revisionOf } from "../../agents/versions";
import { heldBy, receiptFor, type Receipt } from "../../billing/account";
import { toColumn } from "../../core/columns";
import { storedIn } from "../../files/refs";
import type { TaskChange } from "../change";
import { blankTask, type Task } from "../task";
import { historyOf, receiptOf } from "../view";

/** `own` is the task's receipt without its children's. */
type Columns = Record<string, (task: Task, change: TaskChange, own: Receipt) => unknown>;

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

const comesToRest = (change: TaskChange) => change.changesState && isAtRest(change.task.status.state);

const isEmptyList = (value: unknown) => Array.isArray(value) && value.length === 0;

/** It leaves out what is as in a blank task, which reading puts back. */
function snapshotOf(task: Task): string {
  const blank = blankTask(task.origin);
  const snapshot: Record<string, unknown> = {};
  for (const field of Object.keys(blank) as (keyof Task)[]) {
    if (task[field] !== blank[field] && !isEmptyList(task[field])) snapshot[field] = task[field];
  }
  return JSON.stringify(snapshot);
}

/** Sent with every change, since the ledger and the notices need them. */
const ids: Columns = {
  id: ({ origin }) => origin.id,
  workspace_id: ({ origin }) => origin.workspaceId,
  agent_id: ({ origin }) => origin.agentId,
  key_id: ({ origin }) => origin.keyId,
  parent_id: ({ origin }) => origin.parentId ?? undefined,
  via: ({ origin }) => origin.via,
};

const fixed: Columns = {
  // A key may move at any moment, so the statement reads it.
  customer_id: () => undefined,
  context_id: ({ origin }) => toColumn(origin.contextId),
  alias: ({ origin }) => origin.alias && toColumn(origin.alias),
  hidden: ({ origin }) => origin.hidden,
  preview: (task) => toColumn(previewOf(task)),
  created_at: ({ origin }) => origin.createdAt,
};

const changing: Columns = {
  state: ({ status }) => status.state,
  status_at: ({ status }) => status.at,
  seq: ({ seq }) => seq,
  turn: ({ turn }) => turn,
  draft_revision: ({ version }) => revisionOf(version),
  due_at: dueAt,
  claim_seq: ({ claim }) => claim?.seq,
  // It is on the database's clock, so the statement sets it.
  lease_until: () => undefined,
  held: ({ account }) => heldBy(account),
  spent: (_task, _change, own) => own.costMicroUsd,
  children_spent: (task, _change, own) => receiptOf(task).costMicroUsd - own.costMicroUsd,
  input_tokens: (_task, _change, own) => own.inputTokens,
  output_tokens: (_task, _change, own) => own.outputTokens,
  unsettled: ({ unsettled }) => unsettled,
  snapshot: (task, change) => (comesToRest(change) ? snapshotOf(task) : undefined),
  snapshot_seq: ({ seq }, change) => (comesToRest(change) ? seq : 0),
};

const ofNewTask = Object.entries({ ...ids, ...fixed, ...changing });
const ofStoredTask = Object.entries({ ...ids, ...changing });

export const allColumns = ofNewTask.map(([name]) => name);
export const changingColumns = Object.keys(changing);

export function rowOf(change: TaskChange): Record<string, unknown> {
  const row: Record<string, unknown> = {};
  const own = receiptFor(change.task.account.entries);
  for (const [name, valueOf] of change.before.seq === 0 ? ofNewTask : ofStoredTask)
    row[name] = valueOf(change.task, change, own);
  return row;
}
