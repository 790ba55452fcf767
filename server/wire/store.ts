import { v7 as uuid } from "uuid";
import type { WireFrame, WireRecord } from "@/lib/contracts/wire";
import type { Core } from "../core/core";
import type { Db, Tx } from "../core/database";
import { startLoop } from "../core/loop";
import { startRecording, type RequestHead } from "./recording";

const keptPerKey: Record<WireRecord["kind"], number> = { call: 100, card: 5, token: 5 };
const keptForMs = 24 * 3600_000;
/** Bounds the memory of records that wait to be written. Beyond it, the oldest are never stored. */
const maxUnsaved = 200;

export interface Recorder {
  frame(direction: WireFrame["direction"], sent: string | Buffer, partial?: boolean): void;
  reply(status: number, headers?: Iterable<[string, string]>): void;
  end(status?: number): void;
}

interface Exchange {
  id: string;
  keyId: string;
  /** By `performance.now()`. */
  began: number;
  read(): WireRecord;
}

async function save(db: Db, { id, keyId, began, read }: Exchange): Promise<void> {
  const record = read();
  const { kind } = record;
  // Selecting the key makes this a no-op once the key is deleted, its inspector is off, or an erasure has come between.
  // The age is taken after the transaction's now(), so the exchange never seems to have begun later than it did.
  await db.$transaction(
    (tx) => tx.$executeRaw`
    INSERT INTO wire_exchanges (id, key_id, kind, record)
    SELECT ${id}::uuid, id, ${kind}, ${JSON.stringify(record)} FROM keys
    WHERE id = ${keyId}::uuid AND inspect_until > now() - interval '5 seconds'
      AND (erased_at IS NULL OR erased_at < now() - make_interval(secs => ${(performance.now() - began) / 1000}::float8))
    FOR SHARE
    ON CONFLICT (id) DO UPDATE SET record = excluded.record`,
  );
  await db.$executeRaw`
    DELETE FROM wire_exchanges WHERE id IN (
      SELECT id FROM wire_exchanges WHERE key_id = ${keyId}::uuid AND kind = ${kind}
      ORDER BY id DESC OFFSET ${keptPerKey[kind]}
    )`;
}

/**
 * An exchange does not say which tasks it shows, so all of a key's go. Its inspector is turned off, or a caller's
 * retry would be recorded with the same words.
 */
export async function eraseExchanges(tx: Tx, keyIds: string[]): Promise<void> {
  await tx.$executeRaw`
    UPDATE keys SET inspect_until = NULL, erased_at = clock_timestamp() WHERE id = ANY (${keyIds}::uuid[])`;
  await tx.wireExchange.deleteMany({ where: { keyId: { in: keyIds } } });
}

/** Writes records behind the requests' backs, one at a time: an open one about once a second, an ended one at once. */
export function openStore({ db, log }: Pick<Core, "db" | "log">) {
  const unsaved = new Set<Exchange>();

  async function flush(): Promise<void> {
    for (const exchange of [...unsaved]) if (unsaved.delete(exchange)) await save(db, exchange);
  }
  const writing = startLoop({ name: "wire", everyMs: 1000, log }, flush);
  const expiring = startLoop({ name: "wire-expiry", everyMs: 600_000, log }, async () => {
    await db.wireExchange.deleteMany({ where: { createdAt: { lt: new Date(Date.now() - keptForMs) } } });
  });

  function changed(exchange: Exchange): void {
    unsaved.add(exchange);
    const [oldest] = unsaved;
    if (oldest && unsaved.size > maxUnsaved) unsaved.delete(oldest);
  }

  return {
    record(keyId: string, head: RequestHead): Recorder {
      const recording = startRecording(head);
      const exchange = { id: uuid(), keyId, began: performance.now(), read: recording.read };
      changed(exchange);
      return {
        frame(...frame) {
          recording.frame(...frame);
          changed(exchange);
        },
        reply(...reply) {
          recording.reply(...reply);
          changed(exchange);
        },
        end(status) {
          if (status !== undefined) recording.reply(status);
          recording.end();
          changed(exchange);
          writing.wake();
        },
      };
    },
    async close(): Promise<void> {
      await Promise.all([writing.stop(), expiring.stop()]);
      await flush().catch((err) => log.warn({ err }, "Could not store the wire inspector's last records"));
    },
  };
}
