import { existsSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { reseal } from "../backup/reseal";
import { OperatorError } from "../core/errors";
import { findSecret, keptSecret, secretFile } from "../core/instance-secret";
import { createSecrets } from "../core/secrets";
import { settings } from "../core/settings";
import { printResult, type OutputOptions } from "./output";
import { existingStore, withConnection } from "./store";

function readNewSecret(): string | undefined {
  const { data, error } = settings.shape.BERTH_SECRET.safeParse(
    process.env.BERTH_NEW_SECRET?.trim() || undefined,
  );
  if (error) throw new OperatorError(`BERTH_NEW_SECRET ${error.issues[0]?.message}.`);
  return data;
}

/** The new secret is on disk before the commit, so that a run which is cut short is finished by the next. */
async function replaceKept(
  file: string,
  given: string | undefined,
  moveTo: (secret: string) => Promise<number>,
) {
  const temporary = `${file}.new`;
  if (given && !existsSync(temporary)) await writeFile(temporary, `${given}\n`, { mode: 0o600, flush: true });
  const count = await moveTo(await keptSecret(temporary));
  await rename(temporary, file);
  return count;
}

export async function rotateSecret(options: OutputOptions): Promise<void> {
  const config = existingStore();
  const [current, given] = [await findSecret(config), readNewSecret()];
  if (!current) throw new OperatorError("Set BERTH_SECRET to the secret that is in use now.");
  if (given === current) throw new OperatorError("BERTH_NEW_SECRET is the secret that is in use now.");

  const resealed = await withConnection(config, async (connection) => {
    const moveTo = (secret: string) => reseal(connection, createSecrets(current), createSecrets(secret));
    if (!config.BERTH_SECRET) return replaceKept(secretFile(config), given, moveTo);
    if (given) return moveTo(given);
    throw new OperatorError("Put the new secret in BERTH_NEW_SECRET. Make one with: openssl rand -hex 32");
  });

  const next = config.BERTH_SECRET
    ? "Start Berth with BERTH_SECRET set to it."
    : `It is in ${secretFile(config)}.`;
  printResult(
    options,
    { resealed },
    `Encrypted ${resealed} values with the new secret. ${next}\nEarlier backups still need the old one.`,
  );
}
