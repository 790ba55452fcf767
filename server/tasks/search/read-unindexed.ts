import { endedStates } from "@/lib/task-state";
import { fromColumn } from "../../core/columns";
import type { Db } from "../../core/database";
import { maxPassages, type Ending } from "./passages";

/** What a task has said after the event `fromSeq`, up to the event `seq`. */
export interface Unindexed {
  id: string;
  workspaceId: string;
  fromSeq: number;
  seq: number;
  /** Its log goes on after `seq`. */
  hasMore: boolean;
  hasEnded: boolean;
  ending: Ending;
  /** As JSON, joined by commas. They are left unparsed so that a broken event spoils only its own task. */
  events: string;
}

type Row = Omit<Unindexed, "ending"> & { number: number; text: string; tails: string };

/** A read ends with the event that takes it past this. */
const readBytes = 2 ** 20;

/** A log that 0.1.0 wrote has its files inside it. Within a JSON string, these quotes would be escaped. */
const inlineFile = '"raw":"[^"\\\\]+"';

/** Those of the tasks whose log is ahead of their passages. It leaves out files, notes and all else that is not searched. */
export async function readUnindexed(db: Db, ids: string[]): Promise<Unindexed[]> {
  const rows = await db.$queryRaw<Row[]>`
    -- prepare: read-unindexed
    WITH behind AS (
      SELECT t.*, coalesce(p.seq, 0) AS from_seq, coalesce(p.number, 0) AS number, p.text, p.tails
      FROM jsonb_array_elements_text(${JSON.stringify(ids)}::jsonb) AS given (id),
        LATERAL (SELECT id, workspace_id, seq, state FROM tasks WHERE id = given.id::uuid LIMIT 1) t
        LEFT JOIN LATERAL (SELECT * FROM passages WHERE task_id = t.id ORDER BY number DESC LIMIT 1) p ON true
      WHERE t.seq > coalesce(p.seq, 0)
    ),
    said AS (
      SELECT b.id, e.*,
        sum(octet_length(body)) OVER (ORDER BY b.id, e.seq) - octet_length(body) < ${readBytes}::int AS fits
      FROM behind b, LATERAL (
        SELECT seq, body FROM task_events WHERE task_id = b.id AND seq > b.from_seq AND CASE
          WHEN starts_with(body, '{"type":"status"') THEN body LIKE '%"message":%' OR body LIKE '%"cause":%'
          WHEN b.number < ${maxPassages}::int
            THEN starts_with(body, '{"type":"message"') OR starts_with(body, '{"type":"artifact"') END
        OFFSET 0) e
    ),
    read AS (
      SELECT id, max(seq) FILTER (WHERE fits) AS last_seq, NOT bool_and(fits) AS has_more,
        string_agg(
          CASE WHEN body LIKE '%"raw":"%' THEN regexp_replace(body, ${inlineFile}::text, '"raw":""', 'g') ELSE body END,
          ',' ORDER BY seq) FILTER (WHERE fits) AS events
      FROM said GROUP BY id
    )
    SELECT id, workspace_id AS "workspaceId", from_seq AS "fromSeq",
      CASE WHEN has_more THEN coalesce(last_seq, from_seq) ELSE seq END AS seq,
      has_more IS TRUE AS "hasMore", state = ANY (${endedStates}::text[]) AS "hasEnded", number,
      coalesce(text, '') AS text, coalesce(tails, '[]') AS tails, coalesce(events, '') AS events
    FROM behind LEFT JOIN read USING (id)`;
  return rows.map(({ number, text, tails, ...task }) => ({
    ending: { number, text: fromColumn(text), tails: JSON.parse(tails) },
    ...task,
  }));
}
