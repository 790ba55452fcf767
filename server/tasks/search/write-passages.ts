import { toColumn } from "../../core/columns";
import type { Db } from "../../core/database";
import type { Extension } from "./passages";
import type { Unindexed } from "./read-unindexed";
import { signatureOf } from "./signature";

export interface Extended {
  task: Unindexed;
  extension: Extension;
}

function rowsOf({ task, extension: { texts, tails } }: Extended) {
  const { id, workspaceId, fromSeq, seq, hasMore, hasEnded, ending } = task;
  const needsTails = hasMore || !hasEnded;
  return texts.map((text, index) => ({
    task_id: id,
    number: ending.number + index,
    workspace_id: workspaceId,
    from_seq: index === 0 ? fromSeq : undefined,
    seq,
    signature: signatureOf(text).toString("base64"),
    text: toColumn(text),
    tails: needsTails && index === texts.length - 1 ? JSON.stringify(tails) : undefined,
  }));
}

/**
 * Adds what each task has said to its passages, and gives the ids of those that it did it for. It skips a task
 * that is being deleted, or whose last passage another replica has written since it was read.
 */
export async function writePassages(db: Db, tasks: Extended[]): Promise<Set<string>> {
  if (tasks.length === 0) return new Set();
  const [row] = await db.$queryRaw<{ written: string[] }[]>`
    -- prepare: write-passages
    WITH given AS (
      SELECT task_id, number, workspace_id, from_seq, seq, decode(signature, 'base64') AS signature, text, tails
      FROM jsonb_to_recordset(${JSON.stringify(tasks.flatMap(rowsOf))}::jsonb) AS g (
        task_id uuid, number int, workspace_id uuid, from_seq int, seq int, signature text, text text, tails text)
    ),
    continued AS (
      INSERT INTO passages AS p (task_id, number, workspace_id, seq, signature, text, tails)
      SELECT task_id, number, workspace_id, seq, signature, text, tails
      FROM given, LATERAL (SELECT FROM tasks WHERE id = task_id FOR KEY SHARE SKIP LOCKED) t
      WHERE from_seq IS NOT NULL ORDER BY task_id
      ON CONFLICT (task_id, number) DO UPDATE
        SET (seq, signature, text, tails) = (excluded.seq, excluded.signature, excluded.text, excluded.tails)
        WHERE p.seq = (SELECT from_seq FROM given WHERE task_id = p.task_id AND number = p.number)
      RETURNING task_id
    ),
    added AS (
      INSERT INTO passages (task_id, number, workspace_id, seq, signature, text, tails)
      SELECT task_id, number, workspace_id, seq, signature, text, tails
      FROM given WHERE from_seq IS NULL AND task_id IN (TABLE continued)
    )
    SELECT ARRAY(SELECT task_id::text FROM continued) AS written`;
  return new Set(row?.written);
}
