import { createContext, Script } from "node:vm";
import { LimitReached } from "../tasks/runtime";

const limitMs = 2000;
const context = createContext({});
const script = new Script("work()");

/**
 * For an owner's patterns on a caller's text. One that backtracks without end would stop every task on
 * the replica, and a script's timeout is the only thing that interrupts a regular expression.
 */
export function withinTimeLimit<Result>(what: string, work: () => Result): Result {
  context.work = work;
  try {
    return script.runInContext(context, { timeout: limitMs });
  } catch (error) {
    const timedOut = (error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    throw timedOut ? new LimitReached(`${what} took longer than the limit of ${limitMs} ms.`) : error;
  } finally {
    context.work = undefined;
  }
}
