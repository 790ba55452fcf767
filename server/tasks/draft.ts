import type { LoggedEvent, TaskEvent } from "./events";
import { apply, type Task } from "./task";

/** Events that are about to be added to a task, and the task that they would make. It commits whole or not at all. */
export class Draft {
  readonly events: LoggedEvent[] = [];
  readonly at: string;
  task: Task;

  constructor(
    readonly before: Task,
    now = new Date().toISOString(),
  ) {
    this.task = before;
    // Replicas' clocks differ, but a task's time never runs backwards.
    this.at = now > before.status.at ? now : before.status.at;
  }

  add(...events: TaskEvent[]): void {
    for (const event of events) {
      const logged = { seq: this.task.seq + 1, at: this.at, event };
      this.events.push(logged);
      this.task = apply(this.task, logged);
    }
  }

  /** Whether it puts the task in another state, rather than only adding to it. */
  get changesState(): boolean {
    return this.before.seq === 0 || this.task.status.state !== this.before.status.state;
  }
}
