import type { Db } from "../core/database";

/** Where the bytes of files are. Which files there are, and who uses them, is always in the database. */
export interface FileStore {
  /** Writing the same again, even at the same time, does no harm. */
  write(id: string, bytes: Buffer): Promise<void>;
  /** Ends early where bytes are missing. */
  read(id: string): AsyncIterable<Buffer>;
}

/** A whole number of base64's groups. One takes a few milliseconds, so nothing waits long behind it. */
const chunkBytes = 768 * 1024;

/** In chunks, which go when their row of `files` does. */
export function createDatabaseStore(db: Db, connections: number): FileStore {
  const lanes: Promise<unknown>[] = Array.from({ length: connections }, () => Promise.resolve());

  /** Files have only so many queries under way, and leave the embedded store's timers their turn. */
  function inTurn<Result>(query: () => Promise<Result>): Promise<Result> {
    const result = (lanes.shift() ?? Promise.resolve()).then(query);
    lanes.push(result.catch(() => {}).then(() => new Promise(setImmediate)));
    return result;
  }

  // Bytes travel as base64, which the driver and Prisma pass on far more cheaply than a buffer.
  return {
    async write(id, bytes) {
      for (let number = 0; number * chunkBytes < bytes.length; number++) {
        const chunk = bytes.subarray(number * chunkBytes, (number + 1) * chunkBytes);
        await inTurn(
          () => db.$executeRaw`
            INSERT INTO file_chunks (file_id, number, bytes)
            VALUES (${id}, ${number}::int, decode(${chunk.toString("base64")}::text, 'base64')) ON CONFLICT DO NOTHING`,
        );
      }
    },

    async *read(id) {
      for (let number = 0; ; number++) {
        const [row] = await inTurn(
          () => db.$queryRaw<{ base64: string }[]>`
            SELECT encode(bytes, 'base64') AS base64 FROM file_chunks WHERE file_id = ${id} AND number = ${number}::int`,
        );
        const chunk = Buffer.from(row?.base64 ?? "", "base64");
        yield chunk;
        if (chunk.length < chunkBytes) return;
      }
    },
  };
}
