import type { TaskState } from "@/lib/task-state";
import { invalid } from "../../core/errors";
import type { Engine } from "../../tasks/engine";
import type { LoggedEvent } from "../../tasks/events";
import type { Task } from "../../tasks/task";
import { artifactsOf, updateOf } from "../../tasks/view";
import type { Call } from "../call";
import type { Wait, Waits } from "../waits";
import { idsOf, showTask, type StreamEvent, type TaskIds } from "./shown";
import { withContent, type Reader } from "./with-content";

export interface EventStream {
  /** Not to be called again after the final event. Throws the wait's reason if that is aborted. */
  next(): Promise<StreamEvent>;
  close(): void;
}

/** Takes the stream's place before anything is written, and gives it back if the stream never opens. */
export async function openStream(waits: Waits, call: Call, open: (wait: Wait) => Promise<EventStream>) {
  const wait = waits.beginStream(call);
  try {
    return await open(wait);
  } catch (error) {
    wait.end();
    throw error;
  }
}

/** The task as the caller last saw it, if it says which event that was. */
export function resumed(tasks: Engine, call: Call, task: Task): Promise<Task> | undefined {
  const given = call.headers.get("last-event-id")?.trim();
  if (!given) return undefined;
  if (!/^\d+$/.test(given) || Number(given) > task.seq) {
    throw invalid("Last-Event-ID", "Must be the id of one of this task's events");
  }
  return tasks.asOf(task, Number(given));
}

/** The task, then its updates. It is a class, not a generator, so that the task is let go of once it is sent. */
export class TaskStream implements EventStream {
  private first: StreamEvent | undefined;
  private readonly reader: Reader;
  private readonly ids: TaskIds;
  private readonly aliased: boolean;
  private readonly artifactIds: string[];
  private readonly log: AsyncGenerator<LoggedEvent>;

  constructor(
    private readonly tasks: Engine,
    { caller, inFlight }: Call,
    task: Task,
    private readonly wait: Wait,
    private readonly closesAt: (state: TaskState) => boolean,
    historyLength?: number,
  ) {
    // Not the call itself, which would keep its request in memory for as long as the stream is open.
    this.reader = { caller, inFlight, signal: wait.signal };
    const shown = showTask(task, { historyLength });
    const { aliased } = shown;
    this.first = { kind: "task", task: shown, seq: task.seq, final: closesAt(task.status.state), aliased };
    this.ids = idsOf(task);
    this.aliased = aliased;
    this.artifactIds = aliased ? artifactsOf(task).map(({ artifactId }) => artifactId) : [];
    this.log = tasks.follow(task, wait.signal);
    // A reader that has stalled never asks again, so the log is not left waiting for it.
    wait.signal.addEventListener("abort", this);
  }

  handleEvent() {
    void this.log.return(undefined);
  }

  async next(): Promise<StreamEvent> {
    const event = this.first ?? (await this.nextUpdate());
    this.first = undefined;
    const whole = await withContent(this.tasks, this.reader, event);
    if (event.final) this.close();
    return whole;
  }

  close() {
    this.wait.end();
  }

  private async nextUpdate(): Promise<StreamEvent> {
    for (;;) {
      const { done, value: logged } = await this.log.next();
      if (done) throw this.wait.signal.reason;
      const update = updateOf(logged);
      if (!update) continue;
      const common = { ids: this.ids, aliased: this.aliased, seq: logged.seq };
      return update.kind === "status"
        ? { ...update, ...common, final: this.closesAt(update.status.state) }
        : { ...update, ...common, final: false, index: this.indexOf(update.artifact.artifactId) };
    }
  }

  /** Only the first generation knows artifacts by their place. */
  private indexOf(artifactId: string): number | undefined {
    if (!this.aliased) return undefined;
    const index = this.artifactIds.indexOf(artifactId);
    return index === -1 ? this.artifactIds.push(artifactId) - 1 : index;
  }
}
