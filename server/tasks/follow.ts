import { isEnded } from "@/lib/task-state";
import { batched } from "../core/batch";
import type { Core } from "../core/core";
import { throughOutage } from "../core/outage";
import type { Engine } from "./engine";
import type { LoggedEvent } from "./events";
import type { Feed } from "./feed";
import { fold } from "./fold";
import { taskNotFound } from "./refusals";
import { readLogs, type LogRange } from "./sql/read-logs";
import { blankTask, type Task } from "./task";

export type Reader = Pick<Engine, "follow" | "until" | "asOf" | "readLog">;

const pageEvents = 200;

/** Readers pull from the log at their own pace, so a slow one holds a page at most and delays nobody. */
export function createReader({ db }: Core, feed: Feed): Reader {
  const readRange = batched((ranges: LogRange[]) => readLogs(db, ranges), { capacity: 200 });
  const reads = new Map<string, Promise<LoggedEvent[]>>();

  /** A task's subscribers are woken together and ask for the same page, which is read once. */
  function readPage(taskId: string, afterSeq: number): Promise<LoggedEvent[]> {
    const key = `${taskId}/${afterSeq}`;
    const read =
      reads.get(key) ?? readRange({ taskId, afterSeq, limit: pageEvents }).finally(() => reads.delete(key));
    reads.set(key, read);
    return read;
  }

  async function* eventsAfter(taskId: string, seq: number, signal: AbortSignal): AsyncGenerator<LoggedEvent> {
    let resume = () => {};
    const wake = () => resume();
    const { channel, stop } = feed.watch(taskId, seq, wake);
    signal.addEventListener("abort", wake);
    // With nobody watching until now, events may have come and gone unnoticed.
    let unsure = channel.watchers.size === 1;
    try {
      while (!signal.aborted) {
        if (channel.deleted) throw taskNotFound();
        const next = channel.recent.findIndex((logged) => logged.seq === seq + 1);
        if (next === -1 && channel.head <= seq && !unsure) {
          await new Promise<void>((resolve) => (resume = resolve));
          continue;
        }
        const events =
          next === -1 ? await throughOutage(() => readPage(taskId, seq), signal) : channel.recent.slice(next);
        unsure &&= events.length > 0;
        for (const logged of events) {
          yield logged;
          if (logged.event.type === "status" && isEnded(logged.event.state)) return;
          seq = logged.seq;
        }
      }
    } catch (error) {
      if (error !== signal.reason) throw error;
    } finally {
      signal.removeEventListener("abort", wake);
      stop();
    }
  }

  async function* nothing(): AsyncGenerator<LoggedEvent> {}

  const follow = (task: Task, signal: AbortSignal) =>
    isEnded(task.status.state) ? nothing() : eventsAfter(task.origin.id, task.seq, signal);

  return {
    follow,
    readLog: (taskId, afterSeq, limit) => readRange({ taskId, afterSeq, limit }),

    async until(task, reached, signal) {
      if (reached(task.status.state)) return task;
      const unfolded: LoggedEvent[] = [];
      for await (const logged of follow(task, signal)) {
        unfolded.push(logged);
        if (logged.event.type !== "status" && logged.event.type !== "claimed") continue;
        task = fold(task, unfolded.splice(0));
        if (reached(task.status.state)) return task;
      }
      throw signal.reason;
    },

    async asOf(current, seq) {
      if (seq >= current.seq) return current;
      let task = blankTask(current.origin);
      while (task.seq < seq) {
        const events = await readRange({ taskId: task.origin.id, afterSeq: task.seq, limit: seq - task.seq });
        if (events.length === 0) throw taskNotFound();
        task = fold(task, events);
      }
      return task;
    },
  };
}
