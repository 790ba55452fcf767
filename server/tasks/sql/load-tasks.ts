import type { Client } from "../../core/client";
import { Prisma } from "../../core/database";
import type { Task } from "../task";
import { storedTask, readTask, type StoredTask } from "./read-tasks";

/** With neither a key nor a workspace, it is the engine itself that looks. */
export interface TaskRef {
  id: string;
  keyId?: string;
  workspaceId?: string;
}

/** A task outside the reference's scope is not found, by the same query as one that never existed. */
export async function loadTasks(
  query: Client["queryDirectly"],
  refs: TaskRef[],
): Promise<(Task | undefined)[]> {
  const rows = await query<StoredTask & { place: number }>(Prisma.sql`
    -- prepare: load-tasks
    SELECT r.ordinality::int AS place, ${storedTask}
    FROM ROWS FROM (jsonb_to_recordset(${JSON.stringify(refs)}::jsonb) AS (id uuid, "keyId" uuid, "workspaceId" uuid))
      WITH ORDINALITY r,
    LATERAL (
      SELECT * FROM tasks WHERE id = r.id
        AND (r."keyId" IS NULL OR (key_id = r."keyId" AND NOT hidden))
        AND (r."workspaceId" IS NULL OR workspace_id = r."workspaceId")
      LIMIT 1
    ) t`);
  const found = new Map(rows.map((row) => [row.place, readTask(row)]));
  return refs.map((_, index) => found.get(index + 1));
}
