/** How every query reads a task: its snapshot, and the events that came after it. */
import { fromColumn } from "../../core/columns";
import { Prisma } from "../../core/database";
import type { LoggedEvent } from "../events";
import { fold } from "../fold";
import { blankTask, type Task, type TaskOrigin } from "../task";

export interface StoredTask {
  origin: string;
  snapshot: string | null;
  tail: string | null;
}

/** Aggregates rows `e` of task_events. A body is JSON already, so it is spliced in unparsed. */
export const eventsAsJson = Prisma.sql`
  '[' || string_agg(
    '{"seq":' || e.seq || ',"at":"' || to_char(e.at, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') || '","event":' || e.body || '}',
    ',' ORDER BY e.seq) || ']'`;

export const parseEvents = (json: string | null): LoggedEvent[] => (json === null ? [] : JSON.parse(json));

/** The columns of a StoredTask, from a row `t` of tasks. */
export const storedTask = Prisma.sql`
  json_build_object(
    'id', t.id, 'workspaceId', t.workspace_id, 'agentId', t.agent_id, 'keyId', t.key_id, 'contextId', t.context_id,
    'alias', t.alias, 'parentId', t.parent_id, 'hidden', t.hidden, 'via', t.via,
    'createdAt', to_char(t.created_at, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'))::text AS origin,
  t.snapshot,
  CASE WHEN t.seq > t.snapshot_seq THEN (
    SELECT ${eventsAsJson} FROM task_events e WHERE e.task_id = t.id AND e.seq > t.snapshot_seq
  ) END AS tail`;

/** The bytes that reading a row `t` takes, which PostgreSQL knows without reading them. Old logs hold their files. */
export const storedBytes = Prisma.sql`(coalesce(octet_length(t.snapshot), 0) + CASE WHEN t.seq > t.snapshot_seq THEN (
  SELECT sum(octet_length(body)) FROM task_events e WHERE e.task_id = t.id AND e.seq > t.snapshot_seq
) ELSE 0 END)::int`;

export function readTask(row: StoredTask): Task {
  const stored: TaskOrigin = JSON.parse(row.origin);
  const origin = {
    ...stored,
    contextId: fromColumn(stored.contextId),
    alias: stored.alias && fromColumn(stored.alias),
  };
  const snapshot: Task = Object.assign(blankTask(origin), JSON.parse(row.snapshot ?? "{}"));
  return fold(snapshot, parseEvents(row.tail));
}
