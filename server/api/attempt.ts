import { describeError } from "../core/errors";

/** An outside server that does not answer is a finding, and no failure of the request that asked. */
export const attempt = <Found extends object>(trial: Promise<Found>) =>
  trial.then(
    (found) => ({ ...found, ok: true as const }),
    (error) => ({ ok: false as const, error: describeError(error) }),
  );
