import type { SqlDriverAdapterFactory } from "@prisma/driver-adapter-utils";
import { PrismaClient, type Prisma } from "./generated/client";

export interface Client {
  db: PrismaClient;
  /**
   * `db.$queryRaw` for the busiest statements, whose values are strings and numbers. It goes straight to Prisma's
   * driver, since the client would copy each value three times on the way.
   */
  queryDirectly<Row>(statement: Prisma.Sql): Promise<Row[]>;
}

const asGiven = { scalarType: "unknown", arity: "scalar" } as const;

/** `maxWait` is how long a transaction may wait for its connection, in ms. */
export async function connectClient(factory: SqlDriverAdapterFactory, maxWait: number): Promise<Client> {
  const driver = await factory.connect();
  const { provider, adapterName } = factory;
  const db = new PrismaClient({
    adapter: { provider, adapterName, connect: async () => driver },
    transactionOptions: { maxWait, timeout: 30_000 },
  });
  // A client that has not connected would leave the driver open when it is told to disconnect.
  await db.$connect();

  async function queryDirectly<Row>({ text: sql, values: args }: Prisma.Sql): Promise<Row[]> {
    const { columnNames, rows } = await driver.queryRaw({ sql, args, argTypes: args.map(() => asGiven) });
    return rows.map((row) => Object.fromEntries(columnNames.map((name, index) => [name, row[index]])) as Row);
  }
  return { db, queryDirectly };
}
