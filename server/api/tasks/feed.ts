import type { FeedEvent } from "@/lib/contracts/tasks";
import { BerthError } from "../../core/errors";
import type { ApiDeps } from "../handler";
import { watchWorkspace, type Watch } from "./watch";

/** How often a reader is sent a heartbeat, and must show that it may still read. */
const recheckMs = 1000;
/** A reader this many events behind is cut off. It reconnects and reads again. */
const maxBacklog = 32;

interface Reader {
  send(event: FeedEvent): void;
  end(): void;
}

export interface Feed {
  /** The stream ends once `recheck` throws. */
  open(workspaceId: string, recheck: () => Promise<unknown>): Response;
  close(): Promise<void>;
}

const headers = {
  "content-type": "text/event-stream",
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
};

/** All of a workspace's readers on this replica share one watch, which runs only while there are any. */
export function createFeed(deps: ApiDeps): Feed {
  const audiences = new Map<string, { watch: Watch; readers: Set<Reader> }>();
  const stopListening = deps.tasks.onNotice(({ workspaceId, taskId }) =>
    audiences.get(workspaceId)?.watch.notice(taskId),
  );
  let closed = false;

  function startAudience(workspaceId: string) {
    const readers = new Set<Reader>();
    const watch = watchWorkspace(deps, workspaceId, (event) =>
      readers.forEach((reader) => reader.send(event)),
    );
    audiences.set(workspaceId, { watch, readers });
    return { watch, readers };
  }

  function join(
    workspaceId: string,
    recheck: () => Promise<unknown>,
    output: ReadableStreamDefaultController<Uint8Array>,
  ) {
    const { watch, readers } = audiences.get(workspaceId) ?? startAudience(workspaceId);
    const reader: Reader = {
      send: (event) => write(`data: ${JSON.stringify(event)}\n\n`),
      end: () => leave() && output.close(),
    };
    const timer = setInterval(() => recheck().then(() => write(":\n\n"), reader.end), recheckMs);

    function write(text: string): void {
      if ((output.desiredSize ?? 0) < -maxBacklog) reader.end();
      if (readers.has(reader)) output.enqueue(Buffer.from(text));
    }

    /** False if it had left already. */
    function leave(): boolean {
      if (!readers.delete(reader)) return false;
      clearInterval(timer);
      if (readers.size === 0) {
        audiences.delete(workspaceId);
        void watch.stop();
      }
      return true;
    }

    readers.add(reader);
    write("retry: 1000\n");
    reader.send({ type: "resync" });
    return leave;
  }

  return {
    open(workspaceId, recheck) {
      if (closed)
        throw new BerthError("unavailable", "This replica is shutting down.", { retryAfterSeconds: 1 });
      const limit = deps.config.BERTH_MAX_STREAMS;
      if ([...audiences.values()].reduce((sum, { readers }) => sum + readers.size, 0) >= limit) {
        const message = `This replica has ${limit} live feeds open (BERTH_MAX_STREAMS).`;
        throw new BerthError("rate-limited", message, { retryAfterSeconds: 5 });
      }
      let leave: () => boolean;
      const stream = new ReadableStream<Uint8Array>({
        start: (output) => void (leave = join(workspaceId, recheck, output)),
        cancel: () => void leave(),
      });
      return new Response(stream, { headers });
    },
    async close() {
      closed = true;
      stopListening();
      const open = [...audiences.values()];
      for (const { readers } of open) readers.forEach((reader) => reader.end());
      await Promise.all(open.map(({ watch }) => watch.stop()));
    },
  };
}
