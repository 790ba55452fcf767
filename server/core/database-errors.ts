/** Reads Prisma's errors, which differ between raw and ordinary queries and between the two stores. */

interface DriverCause {
  kind?: string;
  originalCode?: string;
  originalMessage?: string;
}

interface DatabaseFailure {
  name?: string;
  code?: string;
  message?: string;
  /** Set by PostgreSQL. Its errors come unwrapped while a transaction is getting its connection. */
  severity?: string;
  cause?: DriverCause;
  meta?: { driverAdapterError?: { cause?: DriverCause } };
}

function driverCause(error: unknown): DriverCause {
  const failure = (error ?? {}) as DatabaseFailure;
  return (
    (failure.name === "DriverAdapterError" ? failure.cause : failure.meta?.driverAdapterError?.cause) ?? {}
  );
}

/**
 * Whether a write broke the named constraint. Prisma's adapters drop the field that holds a check's name, so
 * it is looked for among the message's words. Those are in the server's language, and none is from a row.
 */
export function violates(error: unknown, constraint: string): boolean {
  const { originalCode = "", originalMessage = "" } = driverCause(error);
  return originalCode.startsWith("23") && originalMessage.split(/\W+/).includes(constraint);
}

export const isUniqueViolation = (error: unknown) => driverCause(error).kind === "UniqueConstraintViolation";

/** PostgreSQL rolled the statement back to break a deadlock, so it can simply be run again. */
export const isDeadlock = (error: unknown) => driverCause(error).originalCode === "40P01";

/** The SQLSTATE of a write to a standby, or to a primary that has been fenced off for a failover. */
export const readOnlyState = "25006";

export const diskFullState = "53100";
export const diskFullName = "DiskFullError";

/** The store refused a write for want of room, or Berth did so before it came to that. */
export function isDiskFull(error: unknown): boolean {
  const { name, code } = (error ?? {}) as DatabaseFailure;
  return name === diskFullName || [code, driverCause(error).originalCode].includes(diskFullState);
}

/**
 * Whatever keeps a running replica from connecting is an outage: DNS, TLS, a password that is being changed.
 * This gives it PostgreSQL's own shape and SQLSTATE for that, which Prisma passes on. A server that has
 * crashed for a full disk cannot say so again, so that cause is carried over.
 */
export const connectionFailure = (cause: unknown, wasDiskFull = false) =>
  Object.assign(new Error(`Cannot connect: ${reasonOf(cause)}`, { cause }), {
    code: wasDiskFull ? diskFullState : "08001",
    severity: "FATAL",
  });

/** A name with several addresses fails with an error for each, and no message of its own. */
const reasonOf = (error: unknown): string =>
  error instanceof AggregateError ? reasonOf(error.errors[0]) : ((error as DatabaseFailure).message ?? "");

const awayKinds = /^(DatabaseNotReachable|ConnectionClosed|SocketTimeout|TooManyConnections)$/;
/** Connection exceptions (PgBouncer's too), operator intervention, exhausted resources, idling, and read-only. */
const awayStates = new RegExp(`^(08|57|53|25P03|${readOnlyState})`);
const awayCodes =
  /^(P1001|P1002|P1008|P1017|P2024|P2028|ECONN(REFUSED|RESET|ABORTED)|E(HOST|NET)(UNREACH|DOWN)|EPIPE|ETIMEDOUT)$/;
/** node-postgres gives these no code. */
const awayMessages =
  /^(Connection terminated|Query read timeout|timeout exceeded when trying to connect|Client has encountered a connection error)/;

/** The database could not be reached, takes no writes, or went away mid-statement. A write may or may not have committed. */
export function isDatabaseAway(error: unknown): boolean {
  const { kind = "", originalCode = "" } = driverCause(error);
  const { code = "", message = "", severity } = (error ?? {}) as DatabaseFailure;
  return (
    isDiskFull(error) ||
    awayKinds.test(kind) ||
    awayStates.test(severity ? code : originalCode) ||
    awayMessages.test(message) ||
    awayCodes.test(code)
  );
}

export const diskFullMessage = "The disk of Berth's database is full. Try again when there is room.";

/** What a caller is told of an error for which `isDatabaseAway` holds. */
export const outageMessage = (error: unknown) =>
  isDiskFull(error) ? diskFullMessage : "Berth cannot reach its database just now. Try again shortly.";
