import type pg from "pg";
import type { Db } from "../database";
import { diskFullState, isDatabaseAway } from "../database-errors";
import type { Log } from "../log";
import { startLoop, type Loop } from "../loop";

/** Takes 8 MB of the disk and gives them back at once, with next to nothing in the write-ahead log. */
const probe = `DO $$ BEGIN
  CREATE UNLOGGED TABLE berth_room_probe AS SELECT repeat('x', 1000) FROM generate_series(1, 7000);
  DROP TABLE berth_room_probe;
END $$`;

/** PostgreSQL does not tell how much room it has. Its disk counts as full from a refusal until a trial write fits. */
export class Fullness {
  isFull = false;

  /** Hears every error, also the last words of a server that crashes because it cannot write its log. */
  readonly hear = ({ code }: pg.DatabaseError) => {
    if (code === diskFullState) this.isFull = true;
  };

  watch(db: Db, log: Log): Loop {
    return startLoop({ name: "room", everyMs: 2000, log }, async () => {
      if (!this.isFull) return;
      // A role that may not make the trial must not be kept from work for good. Its next write will tell.
      await db.$executeRawUnsafe(probe).catch((error) => {
        if (isDatabaseAway(error)) throw error;
      });
      this.isFull = false;
    });
  }
}
