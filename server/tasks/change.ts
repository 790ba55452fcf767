import type { LoggedEvent, TaskEvent } from "./events";
import { Fold } from "./fold";
import type { Task } from "./task";

/** Events that are about to be added to a task, and the task that they would make. It commits whole or not at all. */
export class TaskChange {
  readonly events: LoggedEvent[] = [];
  readonly at: string;
  /** It changes in place as events are added. */
  readonly task: Task;
  private readonly fold: Fold;

  constructor(
    readonly before: Task,
    now = new Date().toISOString(),
  ) {
    this.fold = new Fold(before);
    this.task = this.fold.task;
    // Replicas' clocks differ, but a task's time never runs backwards.
    this.at = now > before.status.at ? now : before.status.at;
  }

  add(...events: TaskEvent[]): void {
    for (const event of events) {
      const logged = { seq: this.task.seq + 1, at: this.at, event };
      this.events.push(logged);
      this.fold.apply(logged);
    }
  }

  /** Whether it puts the task in another state, rather than only adding to it. */
  get changesState(): boolean {
    return this.before.seq === 0 || this.task.status.state !== this.before.status.state;
  }
}
