/** What every way in shares: who is calling, and all that a caller can do. A way in is a codec over this. */
import { ByteBudget } from "../core/byte-budget";
import type { CallerDeps } from "./deps";
import { createOperations, type Operations } from "./operations/operations";
import { createWaits, type Waits } from "./waits";

export interface Callers extends CallerDeps {
  operations: Operations;
  waits: Waits;
}

export function createCallers(given: Omit<CallerDeps, "requestBytes">): Callers {
  const deps = { ...given, requestBytes: new ByteBudget(given.config.BERTH_MAX_BYTES_IN_FLIGHT) };
  const waits = createWaits(deps);
  return { ...deps, waits, operations: createOperations(deps, waits) };
}
