import type { Config } from "./config";
import { openDatabase, type Database } from "./database";
import { loadSecrets } from "./instance-secret";
import { createLog, type Log } from "./log";
import { createOutbound, type Outbound } from "./outbound";
import type { Secrets } from "./secrets";

/** What every part of the server is built on. Use cases take it as their first argument. */
export interface Core extends Database {
  config: Config;
  log: Log;
  secrets: Secrets;
  outbound: Outbound;
}

export async function openCore(config: Config, log = createLog(config)): Promise<Core> {
  const database = await openDatabase(config, log);
  const secrets = await loadSecrets(config, database.db).catch(async (error) => {
    await database.close();
    throw error;
  });
  const outbound = createOutbound(config);
  return {
    ...database,
    config,
    log,
    secrets,
    outbound,
    close: () => outbound.close().then(database.close),
  };
}
