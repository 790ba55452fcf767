import { batched } from "../core/batch";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { isDeadlock } from "../core/database-errors";
import { Draft } from "./draft";
import type { Alongside } from "./engine";
import type { Feed } from "./feed";
import { commitChanges, encodeChange, type Change } from "./sql/commit-changes";
import { loadTasks, type TaskRef } from "./sql/load-tasks";
import type { Replica } from "./sql/notices";
import type { Task } from "./task";

export interface Store {
  load(ref: TaskRef): Promise<Task | undefined>;
  /**
   * For new tasks and for workers, who know the task already. Concurrent commits share a statement.
   * False if the task has moved on since the draft was begun, or the lease has run out.
   */
  commit(change: Change, alongside?: Alongside): Promise<boolean>;
  /**
   * For everyone else. Locks the task while `revise` looks at it, so that even a worker that writes
   * without pause cannot keep a cancel out. Undefined if there is no such task.
   */
  edit(
    ref: TaskRef,
    revise: (draft: Draft, tx: Tx) => void | Promise<void>,
    extras?: Pick<Change, "marks"> & { alongside?: Alongside },
  ): Promise<Draft | undefined>;
}

export function createStore({ db }: Core, replica: Replica, feed: Feed): Store {
  const commitShared = batched((changes: string[]) => commitChanges(db, replica, changes), {
    capacity: 2 ** 20,
    weigh: (change) => change.length,
  });

  async function commitWithin(tx: Tx, change: Change, alongside?: Alongside): Promise<boolean> {
    const [applied = false] = await commitChanges(tx, replica, [encodeChange(change)]);
    if (applied) await alongside?.(tx, change.draft.task);
    return applied;
  }

  const transact = <Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> =>
    db.$transaction(work).catch((error) => (isDeadlock(error) ? transact(work) : Promise.reject(error)));

  return {
    load: batched((refs: TaskRef[]) => loadTasks(db, refs), { capacity: 100 }),

    async commit(change, alongside) {
      const applied = await (alongside
        ? transact((tx) => commitWithin(tx, change, alongside))
        : commitShared(encodeChange(change)));
      if (applied) feed.publish(change.draft);
      return applied;
    },

    async edit(ref, revise, { marks, alongside } = {}) {
      const draft = await transact(async (tx) => {
        await tx.$executeRaw`SELECT FROM tasks WHERE id = ${ref.id}::uuid FOR NO KEY UPDATE`;
        const [task] = await loadTasks(tx, [ref]);
        if (!task) return undefined;
        const draft = new Draft(task);
        await revise(draft, tx);
        if (draft.events.length > 0) await commitWithin(tx, { draft, marks }, alongside);
        return draft;
      });
      if (draft?.events.length) feed.publish(draft);
      return draft;
    },
  };
}
