import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "./config";
import type { Db } from "./database";
import { describeError, OperatorError } from "./errors";
import { createSecrets, type Secrets } from "./secrets";

export const secretCheckName = "secret-check";

/** The instance value by which a database recognises its secret. */
export const secretCheck = (secrets: Secrets) => ({ name: secretCheckName, value: secrets.derive("check") });

export const wrongSecret = () =>
  new OperatorError("BERTH_SECRET is not the secret that this database was set up with.");

export const secretFile = (config: Config) => join(config.BERTH_DATA_DIR, "secret");

/** Writes it aside and moves it in: a full disk must not leave an empty file, to be taken for the secret. */
async function makeSecret(file: string): Promise<void> {
  const temporary = `${file}.${process.pid}`;
  try {
    await writeFile(temporary, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
    await rename(temporary, file);
  } catch (error) {
    await rm(temporary, { force: true });
    throw new OperatorError(`Cannot write ${file}: ${describeError(error)}.`);
  }
}

/** The secret in the file, which is made if it is missing. */
export async function keptSecret(file: string): Promise<string> {
  if (!existsSync(file)) await makeSecret(file);
  return (await readFile(file, "utf8")).trim();
}

/** The secret that is set or kept, without making one. */
export const findSecret = async (config: Config) =>
  config.BERTH_SECRET ?? (existsSync(secretFile(config)) ? keptSecret(secretFile(config)) : undefined);

/** Finds the secret, and refuses one that the stored credentials were not sealed with. */
export async function loadSecrets(config: Config, db: Db): Promise<Secrets> {
  const secrets = createSecrets(config.BERTH_SECRET ?? (await keptSecret(secretFile(config))));
  const check = secretCheck(secrets);
  await db.instanceValue.createMany({ data: check, skipDuplicates: true });
  if (await db.instanceValue.findFirst({ where: check })) return secrets;
  throw wrongSecret();
}
