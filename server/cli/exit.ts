import { CommanderError } from "commander";
import { isDatabaseAway } from "../core/database-errors";
import { BerthError, describeError, OperatorError } from "../core/errors";
import { maskTokens } from "../core/secrets";
import { note } from "./output";

export const exitCodes = { failed: 1, usage: 2, needsAnswer: 3, interrupted: 130 };

/** Resolves at the first SIGTERM or SIGINT. A later SIGINT exits at once, and leaves the tasks to recovery. */
export function stopSignal(): Promise<NodeJS.Signals> {
  let firstAt: number | undefined;
  return new Promise((resolve) => {
    const onSignal = (signal: NodeJS.Signals) => {
      firstAt ??= Date.now();
      // Under npm one Ctrl-C arrives twice: from the terminal, and from npm.
      if (signal === "SIGINT" && Date.now() - firstAt > 500) process.exit(exitCodes.interrupted);
      resolve(signal);
    };
    process.on("SIGTERM", onSignal).on("SIGINT", onSignal);
  });
}

/** What an operator can act on, in one line. Anything else is a fault of Berth's own. */
function explain(error: unknown): string | undefined {
  if (error instanceof OperatorError || error instanceof BerthError) return error.message;
  if (isDatabaseAway(error)) return `The database went away: ${describeError(error)}`;
  // PostgreSQL's own errors, such as that for a user who may not create tables.
  if (error instanceof Error && "severity" in error) return `The database refused: ${error.message}.`;
}

/** Prints what went wrong, and gives the exit code. */
function report(error: unknown): number {
  // Commander has said what was wrong already.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : exitCodes.usage;

  const line = explain(error);
  if (line) note(`berth: ${maskTokens(line)}`);
  else console.error(error);
  return exitCodes.failed;
}

const flushed = (stream: NodeJS.WriteStream) => new Promise((resolve) => stream.write("", resolve));

/** A reader such as `head` may leave early. */
export const exitOnLostOutput = () => process.exit(exitCodes.failed);

/** Runs a command and ends the process, whatever timers a library or an agent module has left behind. */
export async function exitAfter(command: () => Promise<unknown>): Promise<never> {
  process.stdout.on("error", exitOnLostOutput);
  await command().catch((error) => (process.exitCode = report(error)));
  await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
  process.exit();
}
