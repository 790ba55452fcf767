import { isEnded } from "@/lib/task-state";
import type { Db } from "../../core/database";
import type { TaskChange } from "../change";
import { readUnindexed, type Unindexed } from "./read-unindexed";

/** A task that has said more is read back from the log. */
const keptChars = 16_000;

const searched = new Set(["message", "artifact", "status"]);

/** The task so far, if all of its log has been committed here. */
function kept(earlier: Unindexed | undefined, { before, task, events }: TaskChange): Unindexed | undefined {
  if (before.seq !== (earlier?.seq ?? 0)) return undefined;
  let said = earlier?.events ?? "";
  for (const { event } of events) {
    if (searched.has(event.type)) said += (said && ",") + JSON.stringify(event);
    if (said.length > keptChars) return undefined;
  }
  return {
    ending: { number: 0, text: "", tails: [] },
    id: task.origin.id,
    workspaceId: task.origin.workspaceId,
    fromSeq: 0,
    seq: task.seq,
    hasMore: false,
    hasEnded: isEnded(task.status.state),
    events: said,
  };
}

/** The tasks that wait to be indexed. Most are small and have lived only here, and so need not be read back. */
export class Backlog {
  private readonly tasks = new Map<string, Unindexed | undefined>();

  get isEmpty(): boolean {
    return this.tasks.size === 0;
  }

  add(id: string, change?: TaskChange): void {
    this.tasks.set(id, change && kept(this.tasks.get(id), change));
  }

  /** Takes the first tasks off the list. That comes before any read, so that a commit after it puts its task back. */
  take(count: number): { ids: string[]; read(db: Db): Promise<Unindexed[]> } {
    const ids: string[] = [];
    const known: Unindexed[] = [];
    const unknown: string[] = [];
    for (const [id, task] of this.tasks) {
      this.tasks.delete(id);
      if (task) known.push(task);
      else unknown.push(id);
      if (ids.push(id) === count) break;
    }
    return {
      ids,
      read: async (db) => (unknown.length > 0 ? known.concat(await readUnindexed(db, unknown)) : known),
    };
  }
}
