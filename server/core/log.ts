import { pino, type Logger } from "pino";
import { prettyFactory } from "pino-pretty";
import type { Config } from "./config";
import { maskTokens } from "./secrets";

export type Log = Logger;

/** Errors of HTTP clients carry whole requests as properties, credentials included, so only these fields are kept. */
function serializeError(error: unknown): unknown {
  if (!(error instanceof Error)) return String(error);
  const cause = error.cause === undefined ? undefined : serializeError(error.cause);
  return { type: error.name, message: error.message, stack: error.stack, cause };
}

/** pino-pretty's own stream would end the process at a write that fails, as on a full disk. */
function prettyOutput() {
  const prettify = prettyFactory({ ignore: "pid,hostname", singleLine: true });
  return { write: (line: string) => void process.stdout.write(prettify(line)) };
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
    format === "pretty" ? prettyOutput() : process.stdout,
  );
}
