import { batched } from "../core/batch";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { isDeadlock } from "../core/database-errors";
import { TaskChange } from "./change";
import type { ExtraWrite } from "./engine";
import type { Feed } from "./feed";
import { commitChanges, encodeCommit, type Commit, type EncodedCommit } from "./sql/commit-changes";
import { loadTasks, type TaskRef } from "./sql/load-tasks";
import type { Replica } from "./sql/notices";
import type { Task } from "./task";

export interface Store {
  load(ref: TaskRef): Promise<Task | undefined>;
  /**
   * For new tasks and for workers, who know the task already. Concurrent commits share a statement.
   * False if the task has moved on since the change was begun, or the lease has run out.
   */
  commit(commit: Commit, extraWrite?: ExtraWrite): Promise<boolean>;
  /**
   * For everyone else. Locks the task while `revise` looks at it, so that even a worker that writes
   * without pause cannot keep a cancel out. Undefined if there is no such task.
   */
  edit(
    ref: TaskRef,
    revise: (change: TaskChange, tx: Tx) => void | Promise<void>,
    extras?: Pick<Commit, "fingerprints"> & { extraWrite?: ExtraWrite },
  ): Promise<TaskChange | undefined>;
}

const queryIn =
  (tx: Tx): Core["queryDirectly"] =>
  (sql) =>
    tx.$queryRaw(sql);

export function createStore({ db, queryDirectly }: Core, replica: Replica, feed: Feed): Store {
  const commitShared = batched((commits: EncodedCommit[]) => commitChanges(queryDirectly, replica, commits), {
    capacity: 2 ** 20,
    weigh: ({ json }) => json.length,
  });

  async function commitWithin(tx: Tx, commit: Commit, extraWrite?: ExtraWrite): Promise<boolean> {
    const [applied = false] = await commitChanges(queryIn(tx), replica, [encodeCommit(commit)]);
    if (applied) await extraWrite?.(tx, commit.change.task);
    return applied;
  }

  const transact = <Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> =>
    db.$transaction(work).catch((error) => (isDeadlock(error) ? transact(work) : Promise.reject(error)));

  return {
    load: batched((refs: TaskRef[]) => loadTasks(queryDirectly, refs), { capacity: 100 }),

    async commit(commit, extraWrite) {
      const applied = await (extraWrite
        ? transact((tx) => commitWithin(tx, commit, extraWrite))
        : commitShared(encodeCommit(commit)));
      if (applied) feed.publish(commit.change);
      return applied;
    },

    async edit(ref, revise, { fingerprints, extraWrite } = {}) {
      const change = await transact(async (tx) => {
        await tx.$executeRaw`SELECT FROM tasks WHERE id = ${ref.id}::uuid FOR NO KEY UPDATE`;
        const [task] = await loadTasks(queryIn(tx), [ref]);
        if (!task) return undefined;
        const change = new TaskChange(task);
        await revise(change, tx);
        if (change.events.length > 0) await commitWithin(tx, { change, fingerprints }, extraWrite);
        return change;
      });
      if (change?.events.length) feed.publish(change);
      return change;
    },
  };
}
