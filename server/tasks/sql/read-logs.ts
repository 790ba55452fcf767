import type { Tx } from "../../core/database";
import type { LoggedEvent } from "../events";
import { eventsAsJson, parseEvents } from "./read-tasks";

export interface LogRange {
  taskId: string;
  afterSeq: number;
  limit: number;
}

/** A page ends with the event that takes it past this, which bounds what a slow reader keeps in memory. */
const pageBytes = 256 * 1024;

export async function readLogs(tx: Tx, ranges: LogRange[]): Promise<LoggedEvent[][]> {
  const rows = await tx.$queryRaw<{ events: string | null }[]>`
    -- prepare: read-logs
    SELECT (
      SELECT ${eventsAsJson} FROM (
        SELECT *, sum(octet_length(body)) OVER (ORDER BY seq) - octet_length(body) AS bytes_before
        FROM task_events WHERE task_id = r."taskId" AND seq > r."afterSeq" AND seq <= r."afterSeq" + r."limit"
      ) e WHERE bytes_before < ${pageBytes}::int
    ) AS events
    FROM ROWS FROM (jsonb_to_recordset(${JSON.stringify(ranges)}::jsonb) AS ("taskId" uuid, "afterSeq" bigint, "limit" int))
      WITH ORDINALITY r
    ORDER BY r.ordinality`;
  return rows.map(({ events }) => parseEvents(events));
}
