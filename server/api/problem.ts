import { STATUS_CODES } from "node:http";
import type { Problem } from "@/lib/contracts/route";
import { errorStatus, type BerthError } from "../core/errors";
import { Unconfirmed } from "../core/warnings";

export const problemType = "application/problem+json";

/** RFC 9457. */
export function problemResponse(error: BerthError, status: number = errorStatus[error.code]): Response {
  const problem: Problem = {
    type: "about:blank",
    title: STATUS_CODES[status] ?? "Error",
    status,
    detail: error.message,
    code: error.code,
    ...(error.fields.length > 0 && { errors: error.fields }),
    ...(error instanceof Unconfirmed && { warnings: error.warnings }),
  };
  const headers = {
    "content-type": problemType,
    "cache-control": "no-store",
    ...(status === 401 && { "www-authenticate": "Bearer" }),
    ...(error.retryAfterSeconds !== undefined && { "retry-after": String(error.retryAfterSeconds) }),
  };
  return new Response(JSON.stringify(problem), { status, headers });
}
