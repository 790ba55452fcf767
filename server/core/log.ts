import { pino, type Logger } from "pino";
import pretty from "pino-pretty";
import type { Config } from "./config";
import { maskTokens } from "./secrets";

export type Log = Logger;

/** Errors of HTTP clients carry whole requests as properties, credentials included, so only these fields are kept. */
function serializeError(error: unknown): unknown {
  if (!(error instanceof Error)) return String(error);
  const cause = error.cause === undefined ? undefined : serializeError(error.cause);
  return { type: error.name, message: error.message, stack: error.stack, cause };
}

export function createLog(config: Pick<Config, "BERTH_LOG_LEVEL" | "BERTH_LOG_FORMAT">): Log {
  const format = config.BERTH_LOG_FORMAT ?? (process.stdout.isTTY ? "pretty" : "json");
  return pino(
    {
      level: config.BERTH_LOG_LEVEL,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      serializers: { err: serializeError },
      hooks: { streamWrite: maskTokens },
    },
    format === "pretty" ? pretty({ ignore: "pid,hostname", singleLine: true, sync: true }) : process.stdout,
  );
}
