import { userInfo } from "node:os";
import pg from "pg";
import { describeError } from "../errors";
import { addressesOf, type Parameters } from "./parameters";
import { tlsChoices } from "./tls";

/** One way to the database: one of the URL's hosts, with TLS or without. */
export type Route = pg.ClientConfig;

export interface Connected {
  client: pg.Client;
  route: Route;
  /** Whether the password was bound to the TLS channel. */
  isBound: boolean;
}

const positive = (text: string | undefined) => (Number(text) > 0 ? Number(text) : undefined);

function routesOf(parameters: Parameters): Route[] {
  // node-postgres takes the password file's name from the environment alone.
  if (parameters.passfile) process.env.PGPASSFILE = parameters.passfile;
  return addressesOf(parameters).flatMap(({ host, hostaddr, port }) =>
    tlsChoices(parameters, host).map((ssl) => ({
      host: hostaddr || host,
      port,
      ssl,
      sslnegotiation: ssl && parameters.sslnegotiation === "direct" ? "direct" : "postgres",
      enableChannelBinding: ssl && parameters.channel_binding !== "disable",
      user: parameters.user ?? process.env.USER ?? userInfo().username,
      password: parameters.password,
      database: parameters.dbname,
      options: parameters.options,
      application_name: parameters.application_name,
      statement_timeout: positive(parameters.statement_timeout),
      lock_timeout: positive(parameters.lock_timeout),
      connectionTimeoutMillis: (positive(parameters.connect_timeout) ?? 5) * 1000,
      keepAlive: true,
    })),
  );
}

/** Closes at once, where `end` would wait for a server that may be silent. */
export const cut = (client: pg.Client) => void client.connection.stream.destroy();

/** A broken connection also fails its next query, which is where it is dealt with. */
export const newClient = (route: Route) => new pg.Client(route).on("error", () => {});

export async function requireWritable(client: pg.Client, timeoutMs?: number): Promise<void> {
  const query = { text: "SHOW transaction_read_only", query_timeout: timeoutMs };
  const { rows } = await client.query<{ transaction_read_only: string }>(query);
  if (rows[0]?.transaction_read_only === "on") throw new Error("it is read-only");
}

/** Where a host has no TLS and the URL lets that pass, the next try's failure is the one to tell. */
const lacksTls = (error: unknown) => describeError(error) === "The server does not support SSL connections";

/** Connects by the first route that works. Its error names each host, and never the password. */
export async function findRoute(parameters: Parameters, { readOnly = false } = {}): Promise<Connected> {
  const failures = new Map<string, unknown[]>();
  for (const route of routesOf(parameters)) {
    const place = `${route.host}:${route.port}/${route.database ?? ""}`;
    const earlier = failures.get(place) ?? [];
    // A host that was silent would keep the next try waiting just as long.
    if (earlier.some((error) => describeError(error) === "timeout expired")) continue;

    const client = newClient(route);
    let isBound = false;
    client.connection.once("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
      isBound = route.enableChannelBinding === true && mechanisms.includes("SCRAM-SHA-256-PLUS");
    });
    try {
      await client.connect();
      if (!readOnly) await requireWritable(client, route.connectionTimeoutMillis);
      return { client, route, isBound };
    } catch (error) {
      cut(client);
      failures.set(place, [...earlier.filter((each) => !lacksTls(each)), error]);
    }
  }
  const lines = [...failures].map(
    ([place, errors]) =>
      `at ${place} (DATABASE_URL): ${[...new Set(errors.map(describeError))].join(", then ")}`,
  );
  throw new Error(`Cannot use the database ${lines.join("; nor ")}.`);
}

/** What the operator should know of a connection that is less safe than its URL may suggest. */
export function tlsWarning(parameters: Parameters, { ssl, host }: Route): string | undefined {
  const advice = "To check it, give DATABASE_URL sslmode=verify-full and sslrootcert=FILE";
  if (typeof ssl === "object")
    return ssl.rejectUnauthorized ? undefined : `The database's certificate is not checked. ${advice}`;
  const expectsTls = parameters.sslmode === "prefer" || (!parameters.sslmode && parameters.sslrootcert);
  if (expectsTls && !host?.startsWith("/"))
    return `The database connection has no TLS, so no certificate is checked. ${advice}`;
}
