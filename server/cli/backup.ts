import { statSync } from "node:fs";
import { openBackup } from "../backup/backup-file";
import { restoreStore } from "../backup/restore-store";
import { writeBackup } from "../backup/write-backup";
import { loadConfig } from "../core/config";
import { OperatorError } from "../core/errors";
import { findSecret, secretCheck, secretFile } from "../core/instance-secret";
import { createSecrets } from "../core/secrets";
import { createProgress, printResult, type OutputOptions } from "./output";
import { existingStore, withConnection } from "./store";

const count = (rows: number) => `${rows.toLocaleString("en")} rows`;

function withProgress(work: (onProgress: (table: string, rows: number) => void) => Promise<number>) {
  const progress = createProgress();
  return work((table, rows) => progress.show(`${count(rows)}, now in ${table}`)).finally(progress.clear);
}

export async function backup(file: string, options: OutputOptions & { force?: boolean }): Promise<void> {
  const config = existingStore();
  const existing = statSync(file, { throwIfNoEntry: false });
  if (existing && !existing.isFile())
    throw new OperatorError(`${file} is not a file. Name the file to write.`);
  // Someone who means `restore` and types `backup` would lose the very file that they need.
  if (existing && !options.force) throw new OperatorError(`${file} exists. Add --force to replace it.`);

  const rows = await withConnection(
    config,
    (connection) => withProgress((onProgress) => writeBackup(connection, file, onProgress)),
    { readOnly: true },
  );
  const secret = config.BERTH_SECRET ? "BERTH_SECRET" : `the secret in ${secretFile(config)}`;
  printResult(
    options,
    { file, rows },
    `Wrote ${count(rows)} to ${file}.\nKeep ${secret} too: a restore needs it.`,
  );
}

export async function restore(file: string, options: OutputOptions): Promise<void> {
  const config = loadConfig(process.env);
  const source = await openBackup(file);

  const secret = await findSecret(config);
  if (!secret || secretCheck(createSecrets(secret)).value !== source.header.secretCheck) {
    throw new OperatorError(
      `Set BERTH_SECRET to the secret that ${file} was made under. An embedded store keeps it in its data folder, in the file \`secret\`.`,
    );
  }

  const rows = await withConnection(config, (connection) =>
    withProgress((onProgress) => restoreStore(connection, source, onProgress)),
  );
  const { createdAt } = source.header;
  printResult(
    options,
    { file, rows, createdAt },
    `Restored ${count(rows)}, as they were at ${createdAt}. Start Berth with the same secret.`,
  );
}
