import type { PGlite } from "@electric-sql/pglite";
import { PrismaPGlite } from "pglite-prisma-adapter";
import type { Store } from "./store";

/** Prisma's way to the store. The adapter as it comes reports a COMMIT that failed as one that succeeded. */
export class Adapter extends PrismaPGlite {
  constructor(store: Store) {
    // It calls only `query`, `exec` and `transaction`.
    super(store as unknown as PGlite);
  }

  override async connect(): ReturnType<PrismaPGlite["connect"]> {
    const connection = await super.connect();
    const begin = connection.startTransaction.bind(connection);
    connection.startTransaction = async (isolationLevel) => {
      const tx = await begin(isolationLevel);
      const end = tx.commit.bind(tx);
      tx.commit = async () => {
        await tx.executeRaw({ sql: "COMMIT", args: [], argTypes: [] }).finally(end);
      };
      return tx;
    };
    return connection;
  }
}
