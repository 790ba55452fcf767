import type { Call } from "../callers/call";
import type { Callers } from "../callers/callers";
import { signedCard, type CardShape } from "./cards/signed-card";

/** The operations of every caller, and the one that only A2A has. */
export const a2aOperations = (deps: Callers) => ({
  ...deps.operations,
  extendedCard:
    (shape: CardShape) =>
    async ({ caller }: Call) =>
      (await signedCard(deps, caller, shape)).card,
});

export type A2aOperations = ReturnType<typeof a2aOperations>;
