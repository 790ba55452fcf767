import type { Core } from "../core/core";
import { startLoop } from "../core/loop";
import type { TaskChange } from "./change";
import type { Notice, NoticeListener } from "./engine";
import type { LoggedEvent } from "./events";
import { noticeChannel, parseNotices, type Replica } from "./sql/notices";
import { readHeads } from "./sql/read-heads";

/** What this replica knows of a task that somebody here is watching. All its watchers share it. */
export interface Channel {
  /** The last event known to be committed. */
  head: number;
  /** A run of the latest events that were committed here, which spares their readers a query. */
  recent: LoggedEvent[];
  deleted: boolean;
  readonly watchers: Set<() => void>;
}

export interface Feed {
  /** Calls `wake` when the task grows past `seq` or is deleted. */
  watch(taskId: string, seq: number, wake: () => void): { channel: Channel; stop(): void };
  /** Announces a change that this replica has committed. */
  publish(change: TaskChange): void;
  onNotice(listener: NoticeListener): () => void;
  close(): Promise<void>;
}

const recentEvents = 16;
/** Often enough that a cancel reaches its worker within a second even when NOTIFY does not. */
const pollMs = 500;

/** Tells this replica's watchers that a task has changed: at once for local commits, else by NOTIFY or by polling. */
export function createFeed({ db, listen, log }: Core, replica: Replica): Feed {
  const channels = new Map<string, Channel>();
  const listeners = new Set<NoticeListener>();

  function advance(taskId: string, seq: number | null): void {
    const channel = channels.get(taskId);
    if (!channel || (seq !== null && seq <= channel.head)) return;
    if (seq === null) channel.deleted = true;
    else channel.head = seq;
    channel.watchers.forEach((wake) => wake());
  }

  function announce(notice: Notice, local?: TaskChange): void {
    advance(notice.taskId, notice.seq);
    listeners.forEach((listener) => listener(notice, local));
  }

  listen(noticeChannel, (payload) => parseNotices(replica, payload).forEach((notice) => announce(notice)));

  const polling = startLoop({ name: "poll", everyMs: pollMs, log }, async () => {
    if (channels.size === 0) return;
    const known = [...channels].map(([id, { head }]) => ({ id, seq: head }));
    for (const { id, seq } of await readHeads(db, known)) advance(id, seq);
  });

  return {
    watch(taskId, seq, wake) {
      const channel = channels.get(taskId) ?? { head: seq, recent: [], deleted: false, watchers: new Set() };
      channels.set(taskId, channel);
      channel.watchers.add(wake);
      const stop = () =>
        void (channel.watchers.delete(wake) && channel.watchers.size === 0 && channels.delete(taskId));
      return { channel, stop };
    },

    publish(change) {
      const { before, task, events, changesState } = change;
      const { id: taskId, workspaceId } = task.origin;
      const channel = channels.get(taskId);
      if (channel) {
        const earlier = channel.recent.at(-1)?.seq === before.seq ? channel.recent : [];
        channel.recent = [...earlier, ...events].slice(-recentEvents);
      }
      announce(
        { taskId, workspaceId, seq: task.seq, state: changesState ? task.status.state : undefined },
        change,
      );
    },

    onNotice(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },

    close: polling.stop,
  };
}
