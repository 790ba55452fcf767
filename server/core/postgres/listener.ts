import pg from "pg";
import type { Log } from "../log";
import { startLoop } from "../loop";
import { cut } from "./route";
import type { ServingClient } from "./serving-client";

type OnPayload = (payload: string) => void;

/**
 * Holds one connection for all channels, from when the first is asked for. It repeats their LISTENs, which double as
 * the ping that finds a silent one. Through a pooler that shares connections it only pings.
 */
export function keepListening(Client: ServingClient, log: Log, { isShared }: { isShared: boolean }) {
  const listeners: { channel: string; onPayload: OnPayload }[] = [];
  let client: pg.Client | undefined;

  function hear({ channel, payload = "" }: pg.Notification): void {
    for (const listener of listeners) if (listener.channel === channel) listener.onPayload(payload);
  }

  function drop(): void {
    if (client) cut(client);
    client = undefined;
  }

  const loop = startLoop({ name: "listen", everyMs: 2000, log }, async () => {
    if (listeners.length === 0) return;
    try {
      if (!client) {
        client = new Client({ application_name: "berth-listen", query_timeout: 3000 });
        await client.on("notification", hear).connect();
      }
      const listens = listeners.map(({ channel }) => `LISTEN ${pg.escapeIdentifier(channel)}`);
      await client.query(isShared ? "SELECT" : listens.join("; "));
    } catch (error) {
      drop();
      throw error;
    }
  });

  return {
    listen(channel: string, onPayload: OnPayload): void {
      listeners.push({ channel, onPayload });
      loop.wake();
    },
    stop: () => loop.stop().then(drop),
  };
}
