/** How each refusal is spelled in JSON-RPC, in gRPC and in HTTP+JSON. */
import { refusalOf } from "../callers/http/refusal";
import { WireError } from "../callers/http/wire-error";
import type { ErrorCode } from "../core/errors";
import type { Log } from "../core/log";

type Spelling = readonly [rpcCode: number, reason: string, grpcStatus: GrpcStatus, httpStatus: number];

type GrpcStatus =
  | "INVALID_ARGUMENT"
  | "UNAUTHENTICATED"
  | "PERMISSION_DENIED"
  | "NOT_FOUND"
  | "ABORTED"
  | "FAILED_PRECONDITION"
  | "RESOURCE_EXHAUSTED"
  | "UNIMPLEMENTED"
  | "INTERNAL"
  | "UNAVAILABLE";

/** A2A has no code for these. They share JSON-RPC's one free server error, and differ in their reason. */
const refused = -32000;

const spellings: Record<ErrorCode, Spelling> = {
  invalid: [-32602, "INVALID_PARAMS", "INVALID_ARGUMENT", 400],
  conflict: [-32602, "INVALID_PARAMS", "ABORTED", 409],
  "not-found": [-32001, "TASK_NOT_FOUND", "NOT_FOUND", 404],
  "task-not-found": [-32001, "TASK_NOT_FOUND", "NOT_FOUND", 404],
  "task-not-cancelable": [-32002, "TASK_NOT_CANCELABLE", "FAILED_PRECONDITION", 400],
  "task-ended": [-32004, "UNSUPPORTED_OPERATION", "FAILED_PRECONDITION", 400],
  "unsupported-operation": [-32004, "UNSUPPORTED_OPERATION", "FAILED_PRECONDITION", 400],
  "unsupported-content": [-32005, "CONTENT_TYPE_NOT_SUPPORTED", "INVALID_ARGUMENT", 400],
  upstream: [-32006, "INVALID_AGENT_RESPONSE", "INTERNAL", 500],
  "unsupported-version": [-32009, "VERSION_NOT_SUPPORTED", "FAILED_PRECONDITION", 400],
  unauthenticated: [refused, "UNAUTHENTICATED", "UNAUTHENTICATED", 401],
  forbidden: [refused, "FORBIDDEN", "PERMISSION_DENIED", 403],
  "too-large": [refused, "TOO_LARGE", "RESOURCE_EXHAUSTED", 413],
  "rate-limited": [refused, "RATE_LIMITED", "RESOURCE_EXHAUSTED", 429],
  internal: [-32603, "INTERNAL_ERROR", "INTERNAL", 500],
  unavailable: [-32603, "UNAVAILABLE", "UNAVAILABLE", 503],
};

const wireSpellings = {
  "not-json": [-32700, "JSON_PARSE", "INVALID_ARGUMENT", 400],
  "bad-request": [-32600, "INVALID_REQUEST", "INVALID_ARGUMENT", 400],
  "no-such-method": [-32601, "METHOD_NOT_FOUND", "UNIMPLEMENTED", 404],
  "wrong-verb": [-32601, "METHOD_NOT_FOUND", "UNIMPLEMENTED", 405],
  "wrong-content-type": [-32005, "CONTENT_TYPE_NOT_SUPPORTED", "INVALID_ARGUMENT", 415],
} satisfies Record<WireError["kind"], Spelling>;

export interface Failure {
  message: string;
  rpcCode: number;
  grpcStatus: GrpcStatus;
  httpStatus: number;
  info: { reason: string; domain: string };
  fieldViolations: { field: string; description: string }[];
  /** What an HTTP reply must say besides. */
  headers: Record<string, string>;
}

export type Explain = (thrown: unknown) => Failure;

export function failureOf(thrown: unknown, log: Log, requestId?: string): Failure {
  const { error, headers } = refusalOf(thrown, log, requestId);
  const [rpcCode, reason, grpcStatus, httpStatus] =
    error instanceof WireError ? wireSpellings[error.kind] : spellings[error.code];
  return {
    message: error.message,
    rpcCode,
    grpcStatus,
    httpStatus,
    info: { reason, domain: rpcCode === refused || httpStatus === 503 ? "berth" : "a2a-protocol.org" },
    fieldViolations: error.fields.map(({ field, message }) => ({ field, description: message })),
    headers,
  };
}

export const typeUrl = (name: string) => `type.googleapis.com/google.rpc.${name}`;

const detailsOf = ({ info, fieldViolations }: Failure) => [
  { "@type": typeUrl("ErrorInfo"), ...info },
  ...(fieldViolations.length > 0 ? [{ "@type": typeUrl("BadRequest"), fieldViolations }] : []),
];

export const asRpcError = (failure: Failure) => ({
  code: failure.rpcCode,
  message: failure.message,
  data: detailsOf(failure),
});

export const asRestError = (failure: Failure) => ({
  error: {
    code: failure.httpStatus,
    status: failure.grpcStatus,
    message: failure.message,
    details: detailsOf(failure),
  },
});
