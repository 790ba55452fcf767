import { setTimeout as sleep } from "node:timers/promises";
import { TaskState, type SendMessageRequest, type StreamResponse, type Task } from "@a2a-js/sdk";
import type { Client } from "@a2a-js/sdk/client";
import { TaskNotFoundError } from "@a2a-js/sdk/errors";
import { describeError, OperatorError } from "../../core/errors";
import { note } from "../output";
import type { Printer } from "./printer";

/** In these the agent has more to do. A task that awaits its owner's approval goes on without the caller. */
const underWay = [
  TaskState.TASK_STATE_UNSPECIFIED,
  TaskState.TASK_STATE_SUBMITTED,
  TaskState.TASK_STATE_WORKING,
  TaskState.TASK_STATE_AUTH_REQUIRED,
];

/** How long an agent may stay out of reach before `call` gives up on it. */
const patienceMs = 120_000;

const asEvent = (value: Task): StreamResponse => ({ payload: { $case: "task", value } });

/** One task, followed through however many connections it takes. */
export class Conversation {
  contextId: string | undefined;
  state = TaskState.TASK_STATE_UNSPECIFIED;

  constructor(
    private readonly client: Client,
    private readonly printer: Printer,
    public taskId: string | undefined,
  ) {}

  /** Resolves once the task has ended or asks something. */
  async send(request: SendMessageRequest): Promise<void> {
    let acknowledged = false;
    try {
      for await (const event of this.client.sendMessageStream(request)) {
        this.take(event);
        // Some servers open with the task as it was before this message, still asking its question.
        if (acknowledged && !this.isUnderWay) break;
        acknowledged = true;
      }
      if (!acknowledged) throw new OperatorError("The agent closed the stream without an answer.");
    } catch (error) {
      // Sending again could run the work twice, so only a task that is known to have the message is followed.
      if (!acknowledged) throw error;
    }
    await this.follow();
  }

  async follow(): Promise<void> {
    let failingSince: number | undefined;
    while (this.isUnderWay) {
      try {
        await this.catchUp({ tenant: "", id: this.taskId ?? "" });
        failingSince = undefined;
      } catch (error) {
        if (error instanceof TaskNotFoundError || error instanceof OperatorError) throw error;
        if (!failingSince) note(`Lost the agent (${describeError(error)}). Trying again…`);
        if (Date.now() - (failingSince ??= Date.now()) > patienceMs) {
          throw new OperatorError(
            `The agent stayed out of reach. Pick the task up with --task ${this.taskId}`,
          );
        }
      }
      if (this.isUnderWay) await sleep(500);
    }
    this.printer.atRest();
  }

  async cancel(): Promise<void> {
    if (!this.taskId) return;
    const request = { tenant: "", id: this.taskId, metadata: undefined };
    this.take(asEvent(await this.client.cancelTask(request, { signal: AbortSignal.timeout(5000) })));
    this.printer.atRest();
  }

  /** Reads the task, then streams the rest. With an agent that cannot stream, this amounts to polling. */
  private async catchUp(request: { tenant: string; id: string }): Promise<void> {
    this.take(asEvent(await this.client.getTask(request)));
    if (!this.isUnderWay) return;
    try {
      for await (const event of this.client.resubscribeTask(request)) {
        this.take(event);
        if (!this.isUnderWay) return;
      }
    } catch {
      // The stream broke again, or the task ended just before it. The next read tells which.
    }
  }

  private get isUnderWay(): boolean {
    return underWay.includes(this.state);
  }

  private take(event: StreamResponse): void {
    const { payload } = event;
    if (!payload) return;
    this.contextId = payload.value.contextId || this.contextId;
    this.taskId = (payload.$case === "task" ? payload.value.id : payload.value.taskId) || this.taskId;
    if (payload.$case === "task" || payload.$case === "statusUpdate") {
      this.state = payload.value.status?.state ?? this.state;
    } else if (payload.$case === "message" && this.state === TaskState.TASK_STATE_UNSPECIFIED) {
      // The agent has answered with no task at all.
      this.state = TaskState.TASK_STATE_COMPLETED;
    }
    this.printer.print(event);
  }
}
