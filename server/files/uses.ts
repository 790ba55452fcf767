/** Which files there are, and what keeps each. A file goes with its last use. */
import { v7 as uuid } from "uuid";
import type { Core } from "../core/core";
import type { Db, Tx } from "../core/database";
import { BerthError } from "../core/errors";
import { startLoop } from "../core/loop";

export async function findStorage(tx: Tx, workspaceId: string) {
  const [row] = await tx.$queryRaw<{ files: number; usedBytes: number }[]>`
    SELECT count(*)::int AS files, coalesce(sum(bytes), 0)::float8 AS "usedBytes"
    FROM files WHERE workspace_id = ${workspaceId}::uuid`;
  return row ?? { files: 0, usedBytes: 0 };
}

interface NewFile {
  id: string;
  workspaceId: string;
  bytes: number;
}

/** The upsert locks the file's row, so it comes wholly before a deletion, which then spares it, or wholly after. */
async function insertUse(tx: Tx, { id, workspaceId, bytes }: NewFile) {
  const useId = uuid();
  const [file] = await tx.$queryRaw<{ complete: boolean }[]>`
    WITH file AS (
      INSERT INTO files (id, workspace_id, bytes) VALUES (${id}, ${workspaceId}::uuid, ${bytes}::int)
      ON CONFLICT (id) DO UPDATE SET bytes = files.bytes RETURNING *
    ),
    used AS (INSERT INTO file_uses (id, workspace_id, file_id) SELECT ${useId}::uuid, workspace_id, id FROM file)
    SELECT complete FROM file`;
  return { useId, complete: !!file?.complete };
}

/** A use that has no task yet. With a `limit`, a file that would take its workspace past that is refused. */
export function beginUse(db: Db, file: NewFile, limit: number) {
  if (limit === 0) return insertUse(db, file);
  return db.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${file.workspaceId}::text, 0))`;
    const use = await insertUse(tx, file);
    if (use.complete || (await findStorage(tx, file.workspaceId)).usedBytes <= limit) return use;
    throw new BerthError(
      "too-large",
      `The agent's workspace has no room for ${file.bytes} more bytes of files: it may store ${limit} (BERTH_MAX_WORKSPACE_BYTES).`,
    );
  });
}

/** It belongs in the transaction that commits the events which name the files. */
export async function giveUsesTo(tx: Tx, useIds: string[], taskId: string): Promise<void> {
  const { count } = await tx.fileUse.updateMany({ where: { id: { in: useIds } }, data: { taskId } });
  if (count < useIds.length) throw new Error("A file was given up before its event was stored.");
}

/** Deletes the uses, and the files that have no other. It needs a transaction. */
export async function endUses(tx: Tx, where: { taskId: { in: string[] } } | PendingUses): Promise<void> {
  const uses = await tx.fileUse.findMany({ where, select: { fileId: true } });
  if (uses.length === 0) return;
  const ids = uses.map(({ fileId }) => fileId);
  // Locked in a statement of its own, so that the next one sees every use that was made or ended meanwhile.
  await tx.$executeRaw`SELECT FROM files WHERE id = ANY (${ids}::text[]) ORDER BY id FOR UPDATE`;
  await tx.fileUse.deleteMany({ where });
  await tx.file.deleteMany({ where: { id: { in: ids }, uses: { none: {} } } });
}

type PendingUses = { taskId: null } & ({ id: { in: string[] } } | { createdAt: { lt: Date } });

/** Clears up after a replica that died between storing a file and the event that was to name it. */
export const startFileUpkeep = ({ db, log }: Core) =>
  startLoop({ name: "files", everyMs: 600_000, log }, () =>
    db.$transaction((tx) =>
      endUses(tx, { taskId: null, createdAt: { lt: new Date(Date.now() - 3_600_000) } }),
    ),
  );
