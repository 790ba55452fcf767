import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import type { Config } from "./config";
import type { Database } from "./database";
import { describeError, OperatorError } from "./errors";
import { PrismaClient } from "./generated/client";
import type { Log } from "./log";
import { startLoop } from "./loop";
import { migrate, type ScriptConnection } from "./migrate";

/** A raw statement that starts with a comment of its name is planned once per connection. */
const preparedName = ({ sql }: { sql: string }) => /^\s*-- prepare: (\S+)/.exec(sql)?.[1] ?? "";

async function connect(options: pg.ClientConfig): Promise<pg.Client> {
  const client = new pg.Client(options);
  // A broken connection also fails its next query, which is where it is dealt with.
  client.on("error", () => {});
  await client.connect();
  return client;
}

/** A connection without the pool's time limits, to the database as it is. */
export async function connectTo(url: string): Promise<ScriptConnection> {
  const client = await connect({ connectionString: url, connectionTimeoutMillis: 5000 }).catch((error) => {
    const { host, pathname } = new URL(url);
    throw new OperatorError(
      `Cannot use the database at ${host}${pathname} (DATABASE_URL): ${describeError(error)}.`,
    );
  });
  return {
    exec: (script) => client.query(script),
    query: async (sql, values) => ({ rows: (await client.query(sql, values)).rows }),
    close: () => client.end(),
  };
}

/** Holds one LISTEN connection. Repeating the LISTEN doubles as the ping that finds a silent one. */
function keepListening(
  options: pg.ClientConfig,
  channel: string,
  onPayload: (payload: string) => void,
  log: Log,
) {
  let client: pg.Client | undefined;
  const drop = () => {
    client?.connection.stream.destroy();
    client = undefined;
  };
  const loop = startLoop({ name: "listen", everyMs: 2000, log }, async () => {
    try {
      client ??= (await connect({ ...options, application_name: "berth-listen", query_timeout: 3000 })).on(
        "notification",
        ({ payload }) => onPayload(payload ?? ""),
      );
      await client.query(`LISTEN ${pg.escapeIdentifier(channel)}`);
    } catch (error) {
      drop();
      throw error;
    }
  });
  return () => loop.stop().then(drop);
}

export async function openPostgres(url: string, config: Config, log: Log): Promise<Database> {
  const connection = await connectTo(url);
  await migrate(connection).finally(connection.close);

  const options: pg.PoolConfig = {
    connectionString: url,
    application_name: "berth",
    max: config.BERTH_DATABASE_CONNECTIONS,
    connectionTimeoutMillis: 5000,
    query_timeout: 30_000,
    keepAlive: true,
    // A frozen replica must not keep its locks.
    idle_in_transaction_session_timeout: 10_000,
    options: [
      // Prisma's adapter writes times without a zone.
      "-c timezone=UTC",
      // A prepared plan outlives the small table that it was made for, so it must never be a scan.
      "-c enable_seqscan=off",
      "-c jit=off",
    ].join(" "),
  };
  const adapter = new PrismaPg(options, { statementNameGenerator: preparedName });
  const db = new PrismaClient({ adapter, transactionOptions: { maxWait: 10_000, timeout: 30_000 } });
  const listeners: (() => Promise<void>)[] = [];

  return {
    db,
    listen: (channel, onPayload) => void listeners.push(keepListening(options, channel, onPayload, log)),
    async close() {
      await Promise.all(listeners.map((stop) => stop()));
      await db.$disconnect();
    },
  };
}
