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

/** Whether a write broke the named constraint. */
export const violates = (error: unknown, constraint: string) =>
  driverCause(error).originalMessage?.includes(`constraint "${constraint}"`) ?? false;

export const isUniqueViolation = (error: unknown) => driverCause(error).kind === "UniqueConstraintViolation";

/** PostgreSQL rolled the statement back to break a deadlock, so it can simply be run again. */
export const isDeadlock = (error: unknown) => driverCause(error).originalCode === "40P01";

const awayKinds = /^(DatabaseNotReachable|ConnectionClosed|SocketTimeout|TooManyConnections)$/;
/** Connection exceptions, operator intervention, exhausted resources, and a session ended for idling. */
const awayStates = /^(08|57|53|25P03)/;
const awayCodes = /^(P1001|P1002|P1008|P1017|P2024|P2028|ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT)$/;
/** node-postgres gives these no code. */
const awayMessages =
  /^(Connection terminated|Query read timeout|timeout exceeded when trying to connect|Client has encountered a connection error)/;

/** The database could not be reached, or went away mid-statement. A write may or may not have committed. */
export function isDatabaseAway(error: unknown): boolean {
  const { kind = "", originalCode = "" } = driverCause(error);
  const { code = "", message = "", severity } = (error ?? {}) as DatabaseFailure;
  return (
    awayKinds.test(kind) ||
    awayStates.test(severity ? code : originalCode) ||
    awayMessages.test(message) ||
    awayCodes.test(code)
  );
}
