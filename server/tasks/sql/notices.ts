import type { TaskState } from "@/lib/task-state";
import { Prisma } from "../../core/database";
import type { Notice } from "../engine";

export interface Replica {
  id: string;
  leaseSeconds: number;
}

export const noticeChannel = "berth_tasks";

/**
 * An expression that announces each row of `applied (ordinality, id, workspace_id, seq, state, new_state)`
 * when the statement commits. Sixty-four to a payload stay under NOTIFY's 8,000 bytes.
 */
export const notifyApplied = (replica: Replica) => Prisma.sql`(
  SELECT count(pg_notify(${noticeChannel}::text, ${replica.id}::text || ' ' || notices))::int FROM (
    SELECT string_agg(concat_ws(',', id, workspace_id, seq, CASE WHEN new_state THEN state END), ' ') AS notices
    FROM applied GROUP BY ordinality / 64
  ) payloads) AS notified`;

/** A replica has already heard its own commits. */
export function parseNotices(replica: Replica, payload: string): Notice[] {
  if (payload.startsWith(replica.id)) return [];
  return payload
    .split(" ")
    .slice(1)
    .map((notice) => {
      const [taskId = "", workspaceId = "", seq, state] = notice.split(",");
      return { taskId, workspaceId, seq: Number(seq), state: state as TaskState | undefined };
    });
}
