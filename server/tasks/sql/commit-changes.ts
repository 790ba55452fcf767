import { bookPostings, postingOf } from "../../billing/postings";
import type { Client } from "../../core/client";
import { Prisma } from "../../core/database";
import type { TaskChange } from "../change";
import { storedFormat } from "../events";
import { notifyApplied, type Replica } from "./notices";
import { allColumns, changingColumns, rowOf } from "./task-row";

/** What a send is recognised by when it comes again. */
export interface Fingerprint {
  fingerprint: string;
  contentHash: string;
  conversation?: string;
}

export interface Commit {
  change: TaskChange;
  /** The writer is the task's worker, so it must hold a live lease, which the write renews. */
  leased?: boolean;
  fingerprints?: Fingerprint[];
}

/** A commit as the statement reads it: one JSON object. */
export function encodeCommit({ change, leased = false, fingerprints = [] }: Commit) {
  const posting = postingOf(change.before.account, change.task.account);
  const json = JSON.stringify({
    task: rowOf(change),
    from_seq: change.before.seq,
    leased,
    at: change.at,
    new_state: change.changesState,
    events: change.events.map(({ event }) => JSON.stringify(event)),
    posting,
    fingerprints,
  });
  return { json, opens: change.before.seq === 0, books: posting !== undefined };
}

export type EncodedCommit = ReturnType<typeof encodeCommit>;

/** An expression for `task_events.format`. It fails the statement if the store's format is no longer this one. */
export const checkedFormat = Prisma.raw(`stored_format(${storedFormat})`);

/** Workers compare times with the database's clock, so a due time is moved from its writer's clock to that. */
const inserted: Record<string, string> = {
  customer_id: "c.new_customer_id",
  due_at: "c.due_at + (date_trunc('milliseconds', now()) - c.at)",
  lease_until: "CASE WHEN c.claim_seq IS NOT NULL THEN (TABLE lease) END",
};

const updated: Record<string, string> = {
  ...inserted,
  lease_until:
    "CASE WHEN c.claim_seq IS NULL THEN NULL WHEN c.leased THEN (TABLE lease) ELSE t.lease_until END",
  draft_revision: "coalesce(c.draft_revision, t.draft_revision)",
  snapshot: "coalesce(c.snapshot, t.snapshot)",
  snapshot_seq: "greatest(c.snapshot_seq, t.snapshot_seq)",
};

const list = (columns: string[], expressions: Record<string, string>) =>
  columns.map((name) => expressions[name] ?? `c.${name}`).join(", ");

const update = Prisma.raw(`(${changingColumns}) = (${list(changingColumns, updated)})`);
const insert = Prisma.raw(`(${allColumns}) SELECT ${list(allColumns, inserted)}`);

const openTasks = Prisma.sql`
  opened AS (INSERT INTO tasks ${insert} FROM changes c WHERE from_seq = 0),
  counted AS (
    INSERT INTO task_counts AS n (key_id, visible)
    SELECT key_id, count(*) FROM applied WHERE from_seq = 0 AND NOT hidden GROUP BY key_id ORDER BY key_id
    ON CONFLICT (key_id) DO UPDATE SET visible = n.visible + excluded.visible
  )`;

/**
 * The engine's one write. For each commit it makes or updates the task's row, appends its events, books
 * its money and tells the other replicas. A commit is skipped, and gets false, if its task has moved on
 * since the change was begun or its lease has run out, and a new task if its agent is paused.
 */
export async function commitChanges(
  query: Client["queryDirectly"],
  replica: Replica,
  commits: EncodedCommit[],
): Promise<boolean[]> {
  // A part of the statement takes time to set up even when it has no rows, so one that no commit needs is left out.
  const opens = commits.some((commit) => commit.opens);
  const books = commits.some((commit) => commit.books);
  const [row] = await query<{ applied: number[] }>(Prisma.sql`
    -- prepare: commit-changes${Prisma.raw(`${opens ? "+open" : ""}${books ? "+book" : ""}`)}
    WITH changes AS (
      SELECT (task).*, from_seq, leased, at, new_state, events, posting, fingerprints, ordinality,
        CASE WHEN from_seq > 0 THEN NULL
          WHEN (task).parent_id IS NULL THEN (SELECT customer_id FROM keys WHERE id = (task).key_id)
          ELSE (SELECT customer_id FROM tasks WHERE id = (task).parent_id)
        END AS new_customer_id
      FROM ROWS FROM (jsonb_to_recordset(${`[${commits.map(({ json }) => json).join(",")}]`}::jsonb) AS (
        task tasks, from_seq int, leased boolean, at timestamptz, new_state boolean,
        events jsonb, posting jsonb, fingerprints jsonb
      )) WITH ORDINALITY
      WHERE from_seq > 0 OR (SELECT paused_at FROM agents WHERE id = (task).agent_id) IS NULL
    ),
    lease AS (SELECT now() + make_interval(secs => ${replica.leaseSeconds}::float8) AS until),
    updated AS (
      UPDATE tasks t SET ${update} FROM changes c
      WHERE t.id = c.id AND t.seq = c.from_seq AND (NOT c.leased OR t.lease_until > now())
        AND t.id = ANY (ARRAY(SELECT id FROM changes WHERE from_seq > 0))
      RETURNING c.ordinality, t.customer_id
    ),
    applied AS (
      SELECT c.*, coalesce(u.customer_id, c.new_customer_id) AS billed_to
      FROM changes c LEFT JOIN updated u USING (ordinality) WHERE from_seq = 0 OR u.ordinality IS NOT NULL
    ),
    logged AS (
      INSERT INTO task_events (task_id, seq, at, body, format)
      SELECT a.id, a.from_seq + e.place, a.at, e.body, ${checkedFormat}
      FROM applied a, jsonb_array_elements_text(a.events) WITH ORDINALITY AS e (body, place)
    ),
    ${opens ? Prisma.sql`${openTasks},` : Prisma.empty}
    ${books ? Prisma.sql`${bookPostings},` : Prisma.empty}
    remembered AS (
      INSERT INTO sends (fingerprint, content_hash, conversation, task_id)
      SELECT f.fingerprint, f."contentHash", f.conversation, a.id
      FROM applied a, jsonb_to_recordset(a.fingerprints) AS f (fingerprint text, "contentHash" text, conversation text)
      ORDER BY f.fingerprint
    )
    SELECT ARRAY(SELECT ordinality::int FROM applied) AS applied, ${notifyApplied(replica)}`);
  const applied = new Set(row?.applied);
  return commits.map((_, index) => applied.has(index + 1));
}
