// What each connection is set up with. It is all done by SET, since poolers refuse settings at the start.
import pg from "pg";
import { describeError, OperatorError } from "../errors";
import { readParameters, type Parameters } from "./parameters";
import { cut, findRoute, newClient, type Connected } from "./route";
import { createSchema, findSchema, type Schema } from "./schema";

export interface Session extends Connected {
  parameters: Parameters;
  schema: Schema;
  /** A pooler lends the server's connections by the transaction, so nothing may be left on one. */
  isShared: boolean;
}

const backendOf = async (client: pg.Client) =>
  (await client.query<{ pid: number }>("SELECT pg_backend_pid() AS pid")).rows[0]?.pid;

/** No pooler tells its mode. But in transaction mode one client gets two backends, or two clients get one. */
async function sharesBackends({ client, route }: Connected): Promise<boolean> {
  const backend = await backendOf(client);
  // A pooler makes up the process id that it greets with.
  if ("processID" in client && client.processID === backend) return false;
  if ((await backendOf(client)) !== backend) return true;

  const other = newClient({ ...route, query_timeout: route.connectionTimeoutMillis });
  try {
    await other.connect();
    return (await backendOf(other)) === backend;
  } catch (error) {
    throw new OperatorError(
      `The database's pooler gave Berth no second connection: ${describeError(error)}. Raise its pool size.`,
    );
  } finally {
    await other.end();
  }
}

export function sessionSettings({ schema, isShared }: Session): string {
  // Prisma's adapter writes times without a zone, and reads them as UTC. PgBouncer keeps these two in every mode.
  const times = "SET TimeZone = 'UTC'; SET DateStyle = 'ISO, MDY';";
  if (isShared) return times;
  return `${times}
    SET search_path = ${pg.escapeIdentifier(schema.name)};
    SET default_transaction_isolation = 'read committed';`;
}

/** The first connection, which finds out what all later ones need. It has none of the pool's time limits. */
export async function openSession(url: string, { readOnly = false } = {}): Promise<Session> {
  const parameters = readParameters(url);
  const connected = await findRoute(parameters, { readOnly }).catch((error) => {
    throw new OperatorError(describeError(error));
  });
  const { client } = connected;
  try {
    const isShared = await sharesBackends(connected);
    const schema = await findSchema(client, parameters.schema);
    if (isShared && !schema.isDefault) {
      const name = pg.escapeIdentifier(schema.name);
      throw new OperatorError(
        `A pooler in transaction mode cannot keep Berth in the schema ${name}. Use session mode, or run: ALTER ROLE CURRENT_USER SET search_path = ${name}`,
      );
    }
    if (!readOnly) await createSchema(client, schema.name);
    const session = { ...connected, parameters, schema, isShared };
    await client.query(sessionSettings(session));
    return session;
  } catch (error) {
    cut(client);
    throw error;
  }
}
