import { existsSync } from "node:fs";
import { loadConfig, type Config } from "../core/config";
import { openCore, type Core } from "../core/core";
import { openConnection } from "../core/database";
import { storePath } from "../core/embedded";
import { OperatorError } from "../core/errors";
import { createLog } from "../core/log";
import type { ScriptConnection } from "../core/migrate";

/** The log shares standard output with a command's result. */
const noLog = createLog({ BERTH_LOG_LEVEL: "silent", BERTH_LOG_FORMAT: "json" });

/** Run from the wrong folder, a command must not make an empty store and report that all is well with it. */
export function existingStore(): Config {
  const config = loadConfig(process.env);
  if (config.DATABASE_URL || existsSync(storePath(config.BERTH_DATA_DIR))) return config;
  throw new OperatorError(
    `There is no store in ${config.BERTH_DATA_DIR}. Set BERTH_DATA_DIR or DATABASE_URL.`,
  );
}

export async function withCore<T>(config: Config, work: (core: Core) => Promise<T>): Promise<T> {
  const core = await openCore(config, noLog);
  return work(core).finally(core.close);
}

export async function withConnection<T>(
  config: Config,
  work: (connection: ScriptConnection) => Promise<T>,
  options?: { readOnly?: boolean },
) {
  const connection = await openConnection(config, noLog, options);
  return work(connection).finally(connection.close);
}
