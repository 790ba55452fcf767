import { textOf } from "@/lib/content";
import { isAtRest } from "@/lib/task-state";
import { heldBy, receiptFor } from "../../billing/account";
import { bookPostings, postingOf } from "../../billing/postings";
import { toColumn } from "../../core/columns";
import type { Tx } from "../../core/database";
import type { Draft } from "../draft";
import { historyOf } from "../view";
import { notifyApplied, type Replica } from "./notices";

export interface SendMark {
  fingerprint: string;
  contentHash: string;
}

export interface Change {
  draft: Draft;
  /** The writer is the task's worker, so it must hold a live lease, which the write renews. */
  leased?: boolean;
  marks?: SendMark[];
}

/** A change as the statement reads it: one JSON object. */
export function encodeChange({ draft, leased = false, marks = [] }: Change): string {
  const { origin, ...progress } = draft.task;
  const { costMicroUsd, inputTokens, outputTokens } = receiptFor(progress.account.entries);
  const opening = draft.before.seq === 0 && {
    context_id: toColumn(origin.contextId),
    alias: origin.alias && toColumn(origin.alias),
    parent_id: origin.parentId,
    hidden: origin.hidden,
    preview: toColumn(textOf(historyOf(draft.task)[0]?.parts ?? []).slice(0, 300)),
    created_at: origin.createdAt,
  };
  return JSON.stringify({
    id: origin.id,
    workspace_id: origin.workspaceId,
    agent_id: origin.agentId,
    key_id: origin.keyId,
    ...opening,
    from_seq: draft.before.seq,
    leased,
    at: draft.at,
    state: progress.status.state,
    new_state: draft.changesState,
    status_at: progress.status.at,
    seq: progress.seq,
    turn: progress.turn,
    held: heldBy(progress.account),
    spent: costMicroUsd,
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    unsettled: progress.unsettled,
    snapshot: draft.changesState && isAtRest(progress.status.state) ? JSON.stringify(progress) : undefined,
    events: draft.events.map(({ event }) => JSON.stringify(event)),
    posting: postingOf(draft.before.account, progress.account),
    marks,
  });
}

/**
 * The engine's one write. For each change it makes or updates the task's row, appends its events, books
 * its money and tells the other replicas. A change is skipped, and gets false, if its task has moved on
 * since it was drafted or its lease has run out.
 */
export async function commitChanges(tx: Tx, replica: Replica, changes: string[]): Promise<boolean[]> {
  const [row] = await tx.$queryRaw<{ applied: number[] }[]>`
    -- prepare: commit-changes
    WITH changes AS (
      SELECT * FROM ROWS FROM (jsonb_to_recordset(${`[${changes.join(",")}]`}::jsonb) AS (
        id uuid, workspace_id uuid, agent_id uuid, key_id uuid, context_id text, alias text, parent_id uuid,
        hidden boolean, preview text, created_at timestamptz, from_seq int, leased boolean, at timestamptz,
        state text, new_state boolean, status_at timestamptz, seq int, turn int, held bigint, spent bigint,
        input_tokens int, output_tokens int, unsettled boolean, snapshot text, events jsonb, posting jsonb, marks jsonb
      )) WITH ORDINALITY
    ),
    lease AS (SELECT now() + make_interval(secs => ${replica.leaseSeconds}::float8) AS until),
    updated AS (
      UPDATE tasks t SET
        state = c.state, status_at = c.status_at, seq = c.seq, turn = c.turn, held = c.held, spent = c.spent,
        input_tokens = c.input_tokens, output_tokens = c.output_tokens, unsettled = c.unsettled,
        lease_until = CASE WHEN c.state <> 'working' THEN NULL WHEN c.leased THEN (TABLE lease) ELSE t.lease_until END,
        snapshot = coalesce(c.snapshot, t.snapshot),
        snapshot_seq = CASE WHEN c.snapshot IS NULL THEN t.snapshot_seq ELSE c.seq END
      FROM changes c
      WHERE t.id = c.id AND t.seq = c.from_seq AND (NOT c.leased OR t.lease_until > now())
        AND t.id = ANY (ARRAY(SELECT id FROM changes WHERE from_seq > 0))
      RETURNING c.ordinality
    ),
    opened AS (
      INSERT INTO tasks (id, workspace_id, agent_id, key_id, context_id, alias, parent_id, hidden, preview, created_at,
                         state, status_at, seq, turn, held, spent, input_tokens, output_tokens, unsettled,
                         lease_until, snapshot, snapshot_seq)
      SELECT id, workspace_id, agent_id, key_id, context_id, alias, parent_id, hidden, preview, created_at,
             state, status_at, seq, turn, held, spent, input_tokens, output_tokens, unsettled,
             CASE WHEN leased THEN (TABLE lease) END, snapshot, CASE WHEN snapshot IS NULL THEN 0 ELSE seq END
      FROM changes WHERE from_seq = 0
    ),
    applied AS (SELECT * FROM changes WHERE from_seq = 0 OR ordinality IN (TABLE updated)),
    logged AS (
      INSERT INTO task_events (task_id, seq, at, body)
      SELECT a.id, a.from_seq + e.place, a.at, e.body
      FROM applied a, jsonb_array_elements_text(a.events) WITH ORDINALITY AS e (body, place)
    ),
    counted AS (
      INSERT INTO task_counts AS n (key_id, visible)
      SELECT key_id, count(*) FROM applied WHERE from_seq = 0 AND NOT hidden GROUP BY key_id ORDER BY key_id
      ON CONFLICT (key_id) DO UPDATE SET visible = n.visible + excluded.visible
    ),
    ${bookPostings},
    marked AS (
      INSERT INTO sends (fingerprint, content_hash, task_id)
      SELECT m.fingerprint, m."contentHash", a.id
      FROM applied a, jsonb_to_recordset(a.marks) AS m (fingerprint text, "contentHash" text)
      ORDER BY m.fingerprint
    )
    SELECT ARRAY(SELECT ordinality::int FROM applied) AS applied, ${notifyApplied(replica)}`;
  const applied = new Set(row?.applied);
  return changes.map((_, index) => applied.has(index + 1));
}
