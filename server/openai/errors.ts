/** How each refusal is spelled in OpenAI's API. */
import { jsonResponse } from "../callers/http/http";
import { toJsonLine } from "../callers/http/json";
import { refusalOf } from "../callers/http/refusal";
import { BerthError, type ErrorCode, type FieldProblem } from "../core/errors";
import type { Log } from "../core/log";

/** A refusal that has its own status and code here. Asking again would only get it again. */
export class OpenAiError extends BerthError {
  constructor(
    readonly status: number,
    readonly openAiCode: string,
    message: string,
    fields?: FieldProblem[],
  ) {
    super("invalid", message, { fields });
  }
}

/** What OpenAI itself answers when the money has run out. */
export const outOfMoney = (message: string) => new OpenAiError(429, "insufficient_quota", message);

/** In OpenAI's words, by which some frameworks know to leave the parameter out. */
export const unsupported = (field: string, why: string) =>
  new OpenAiError(400, "unsupported_parameter", `Unsupported parameter: '${field}'. ${why}`, [
    { field, message: why },
  ]);

const codes: Partial<Record<ErrorCode, string>> = {
  invalid: "invalid_request",
  unauthenticated: "invalid_api_key",
  "rate-limited": "rate_limit_exceeded",
};

/** What may be over by the next try. */
const passing: ErrorCode[] = ["rate-limited", "unavailable", "internal"];

function typeOf(status: number, code: string): string {
  if (code === "insufficient_quota") return code;
  if (status === 429) return "rate_limit_error";
  return status >= 500 ? "server_error" : "invalid_request_error";
}

/** Holds on to the request's id alone, since a stream outlives its request. */
export function errorsOf(log: Log, requestId: string | null) {
  function spell(thrown: unknown) {
    const { error, headers, ...refusal } = refusalOf(thrown, log, requestId);
    const { status, openAiCode: code } =
      error instanceof OpenAiError
        ? error
        : { status: refusal.status, openAiCode: codes[error.code] ?? error.code.replaceAll("-", "_") };
    const param = error.fields[0]?.field ?? null;
    return {
      status,
      headers: { ...headers, "x-should-retry": String(passing.includes(error.code)) },
      body: { error: { message: error.message, type: typeOf(status, code), param, code } },
    };
  }

  return {
    response(thrown: unknown, more?: Record<string, string>): Response {
      const { body, status, headers } = spell(thrown);
      return jsonResponse(body, status, { ...more, ...headers });
    },
    /** The last event of a stream, which the clients throw. */
    event: (thrown: unknown) => `data: ${toJsonLine(spell(thrown).body)}\n\n`,
  };
}

export type Errors = ReturnType<typeof errorsOf>;
