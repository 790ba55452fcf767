import pg from "pg";
import { connectionFailure, readOnlyState } from "../database-errors";
import { servingLock } from "../serving";
import type { Fullness } from "./fullness";
import { cut, findRoute, requireWritable } from "./route";
import { sessionSettings, type Session } from "./session";

const servingSettings = `
  -- A frozen replica must not keep its locks.
  SET idle_in_transaction_session_timeout = '10s';
  -- A prepared plan outlives the small table that it was made for, so it must never be a scan.
  SET enable_seqscan = off;
  SET jit = off;
  SELECT pg_advisory_lock_shared(${servingLock});`;

export type ServingClient = new (config?: pg.ClientConfig) => pg.Client;

/**
 * The class of a replica's connections. They all take the route that last worked. When that fails or turns
 * read-only, the one who met it is told of an outage, and the URL's hosts are searched for the next.
 */
export function servingClient(session: Session, fullness: Fullness): ServingClient {
  const settings = sessionSettings(session) + (session.isShared ? "" : servingSettings);
  const open = new Set<pg.Client>();
  let { route } = session;
  let search: Promise<unknown> | undefined;

  function reroute() {
    search ??= findRoute(session.parameters)
      .then((found) => {
        route = found.route;
        return found.client.end();
      })
      // The next connection to fail says why, and searches again.
      .catch(() => {})
      .finally(() => (search = undefined));
  }

  /** After a failover the old primary keeps its connections, and would answer reads with old rows for good. */
  function leaveIfReadOnly({ code }: pg.DatabaseError) {
    if (code !== readOnlyState) return;
    open.forEach(cut);
    reroute();
  }

  return class extends pg.Client {
    constructor({ application_name, query_timeout }: pg.ClientConfig = {}) {
      super({ ...route, application_name, query_timeout });
      this.on("error", () => {}).on("end", () => open.delete(this));
      this.connection.on("errorMessage", fullness.hear);
    }

    private async setUp(): Promise<this> {
      try {
        await super.connect();
        await requireWritable(this);
        await this.query(settings);
      } catch (error) {
        cut(this);
        reroute();
        throw connectionFailure(error, fullness.isFull);
      }
      open.add(this);
      this.connection.on("errorMessage", leaveIfReadOnly);
      return this;
    }

    /** The pool passes a callback. */
    override connect(): Promise<this>;
    override connect(callback: (error: Error) => void): void;
    override connect(callback?: (error: Error) => void): Promise<this> | void {
      if (!callback) return this.setUp();
      this.setUp().then(() => (callback as () => void)(), callback);
    }
  };
}
