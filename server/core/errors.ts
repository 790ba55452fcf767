import type { z } from "zod";
import { isDatabaseAway, outageMessage } from "./database-errors";
import { wordIssue } from "./issue-wording";

/** The HTTP status of each code. The A2A bindings have their own table for the same codes. */
export const errorStatus = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-found": 404,
  conflict: 409,
  "task-not-found": 404,
  "task-ended": 409,
  "task-not-cancelable": 409,
  "unsupported-operation": 400,
  "unsupported-version": 400,
  "unsupported-content": 415,
  "too-large": 413,
  "rate-limited": 429,
  internal: 500,
  upstream: 502,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof errorStatus;

export interface FieldProblem {
  /** Such as `message.parts[0].text`. */
  field: string;
  message: string;
}

/** A refusal. Its message is fit to show to whoever asked; anything private goes in `cause`. */
export class BerthError extends Error {
  readonly fields: FieldProblem[];
  readonly retryAfterSeconds: number | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
    details: { fields?: FieldProblem[]; retryAfterSeconds?: number; cause?: unknown } = {},
  ) {
    super(message, { cause: details.cause });
    this.fields = details.fields ?? [];
    this.retryAfterSeconds = details.retryAfterSeconds;
  }
}

/** Stops a command with one line for the operator, and no stack trace. */
export class OperatorError extends Error {}

export const invalidFields = (fields: FieldProblem[]) =>
  new BerthError("invalid", fields.map((each) => `${each.field}: ${each.message}`).join("; "), { fields });

export const invalid = (field: string, message: string) => invalidFields([{ field, message }]);

export const fieldName = (path: PropertyKey[]) =>
  path.map((key, i) => (typeof key === "number" ? `[${key}]` : `${i ? "." : ""}${String(key)}`)).join("");

/** Parses outside input, or throws an error that names the fields at fault. `whole` names the value itself. */
export function parse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  whole = "body",
): z.output<Schema> {
  const result = schema.safeParse(value, { error: wordIssue });
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, 20);
  throw invalidFields(issues.map(({ path, message }) => ({ field: fieldName(path) || whole, message })));
}

/** What may be said of any thrown value. */
export function toBerthError(error: unknown): BerthError {
  if (error instanceof BerthError) return error;
  if (isDatabaseAway(error)) {
    const message = outageMessage(error);
    return new BerthError("unavailable", message, { retryAfterSeconds: 2, cause: error });
  }
  return new BerthError("internal", "Something went wrong inside Berth.", { cause: error });
}

/** An error with its chain of causes on one line, for owners and operators. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const inner = error.cause ?? (error instanceof AggregateError ? error.errors[0] : undefined);
  const cause = inner === undefined ? "" : describeError(inner);
  return error.message.includes(cause) ? error.message : [error.message, cause].filter(Boolean).join(": ");
}
