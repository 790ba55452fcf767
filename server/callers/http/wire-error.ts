import { BerthError } from "../../core/errors";

export const wireStatus = {
  "not-json": 400,
  "bad-request": 400,
  "no-such-method": 404,
  "wrong-verb": 405,
  "wrong-content-type": 415,
} as const;

/** A request that went wrong before it reached an operation. */
export class WireError extends BerthError {
  constructor(
    readonly kind: keyof typeof wireStatus,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super("invalid", message);
  }
}
