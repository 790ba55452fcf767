import { PrismaPg } from "@prisma/adapter-pg";
import type pg from "pg";
import { connectClient } from "../client";
import type { Config } from "../config";
import type { Database } from "../database";
import { DiskFullError, reportRoom } from "../disk-full";
import type { Log } from "../log";
import { migrate, type ScriptConnection } from "../migrate";
import { Fullness } from "./fullness";
import { keepListening } from "./listener";
import { tlsWarning } from "./route";
import { markStore } from "./schema";
import { servingClient } from "./serving-client";
import { openSession, type Session } from "./session";

/** A raw statement that starts with a comment of its name is planned once per connection. */
const preparedName = ({ sql }: { sql: string }) => /^\s*-- prepare: (\S+)/.exec(sql)?.[1] ?? "";

const forScripts = ({ client }: Session): ScriptConnection => ({
  exec: (script) => client.query(script),
  query: async (sql, values) => ({ rows: (await client.query(sql, values)).rows }),
  close: () => client.end(),
});

/** A connection without the pool's time limits, to the database as it is. */
export const connectTo = async (url: string, options?: { readOnly?: boolean }) =>
  forScripts(await openSession(url, options));

function warnOfSurprises({ parameters, route, isBound, schema, isShared }: Session, log: Log): void {
  const warnings = [
    tlsWarning(parameters, route),
    parameters.channel_binding === "require" &&
      !isBound &&
      "DATABASE_URL has channel_binding=require, but the database offers none. Berth goes on without it",
    isShared &&
      "The database's pooler is in transaction mode, so replicas poll and no statement is prepared. Session mode is faster",
    (parameters.schema ?? schema.name) !== schema.name &&
      `DATABASE_URL names the schema "${parameters.schema}", but Berth's tables are in "${schema.name}" already, and stay in use`,
  ];
  for (const warning of warnings) if (warning) log.warn(warning);
}

export async function openPostgres(url: string, config: Config, log: Log): Promise<Database> {
  const session = await openSession(url);
  const { route, schema, isShared } = session;
  try {
    warnOfSurprises(session, log);
    await migrate(forScripts(session));
    if (!schema.holdsStore) await markStore(session.client);
  } finally {
    await session.client.end();
  }

  const fullness = new Fullness();
  const Client = servingClient(session, fullness);
  const pool: pg.PoolConfig = {
    Client,
    // A shared connection can hold no lock, so there the name is how a command knows that Berth is running.
    application_name: isShared ? "berth" : (route.application_name ?? "berth"),
    max: config.BERTH_DATABASE_CONNECTIONS,
    connectionTimeoutMillis: route.connectionTimeoutMillis,
    query_timeout: 30_000,
  };
  const adapter = new PrismaPg(pool, {
    schema: schema.name,
    statementNameGenerator: isShared ? undefined : preparedName,
  });
  const { db, queryDirectly } = await connectClient(adapter, 10_000);
  const hasRoom = () => !fullness.isFull;
  const listener = keepListening(Client, log, { isShared });
  const stops = [
    listener.stop,
    fullness.watch(db, log).stop,
    reportRoom("PostgreSQL's disk", hasRoom, log).stop,
  ];

  return {
    db,
    queryDirectly,
    listen: listener.listen,
    hasRoom,
    ensureRoom() {
      if (!hasRoom()) throw new DiskFullError();
    },
    async close() {
      await Promise.all(stops.map((stop) => stop()));
      await db.$disconnect();
    },
  };
}
