/** A task for an author's unit test. The engine's own state machine runs it, with nothing stored. */
import { randomUUID } from "node:crypto";
import { textOf, type Artifact, type Json, type Part } from "@/lib/content";
import { isEnded, type TaskState } from "@/lib/task-state";
import { TaskChange } from "../../../tasks/change";
import type { TranscriptEntry } from "../../../tasks/runtime";
import { blankTask, type Task, type TaskOrigin } from "../../../tasks/task";
import { cancelIfOpen, finishTurn, setStatus, stop, voidStep } from "../../../tasks/transitions";
import { artifactsOf } from "../../../tasks/view";
import type { AgentModule } from "../turn";
import { Crash, Stage, type ModelCallSeen, type TestSetup } from "./stage";

/** As BERTH_MAX_STEPS is by default. */
const maxSteps = 100;

/** Each method resolves when the task has ended, paused or gone to sleep, and throws what the module throws. */
export interface TestTask {
  /** A sleeping task is `working`, as its caller sees it. */
  readonly state: TaskState;
  /** The text of all its artifacts, as it was streamed. */
  readonly text: string;
  readonly artifacts: Artifact[];
  /** Of its status message: a question, a reply, or the reason for a rejection. */
  readonly statusText: string;
  /** What the owner is asked to approve. */
  readonly approval: { action: string; input: Json } | undefined;
  readonly sleepsUntil: Date | undefined;
  /** The model calls that finished, which are those that a caller pays for. */
  readonly modelCalls: ModelCallSeen[];
  readonly transcript: readonly TranscriptEntry[];
  /** The points that the task has come to, such as `storing once("send")`. See `crashAt`. */
  readonly points: string[];

  /** Starts the task, answers its question, or wakes it. */
  send(message: string | Part[]): Promise<void>;
  approve(): Promise<void>;
  deny(reason?: string): Promise<void>;
  /** Ends a sleep as if its time had come. The clock does not move. */
  wake(): Promise<void>;
  cancel(): void;
}

class InMemoryTask implements TestTask {
  private readonly change: TaskChange;
  private readonly stage: Stage;

  constructor(
    module: AgentModule,
    private readonly setup: TestSetup,
  ) {
    const [id, contextId, keyId] = [randomUUID(), randomUUID(), randomUUID()];
    const origin = { id, contextId, keyId, hidden: false, createdAt: new Date().toISOString() };
    this.change = new TaskChange(blankTask(origin as TaskOrigin));
    this.change.add({ type: "opened", price: 0, version: 1 });
    this.stage = new Stage(module, setup, this.change);
  }

  private get task(): Task {
    return this.change.task;
  }

  get state() {
    return this.task.status.state;
  }
  get text() {
    return this.artifacts.flatMap(({ parts }) => parts.flatMap(({ text }) => text ?? [])).join("");
  }
  get artifacts() {
    return artifactsOf(this.task);
  }
  get statusText() {
    return textOf(this.task.status.message?.parts ?? []);
  }
  get approval() {
    const call = this.task.awaitedCall;
    return call ? { action: call.tool, input: call.input } : undefined;
  }
  get sleepsUntil() {
    return this.task.notBefore ? new Date(this.task.notBefore) : undefined;
  }
  get modelCalls() {
    return this.stage.modelCalls;
  }
  get transcript() {
    return this.task.transcript;
  }
  get points() {
    return this.stage.points;
  }

  async send(said: string | Part[]) {
    this.require(!isEnded(this.state), "takes no more messages");
    const { identity, acceptedOutputModes } = this.setup;
    const parts = typeof said === "string" ? [{ text: said }] : said;
    const message = { messageId: randomUUID(), role: "ROLE_USER" as const, parts };
    this.change.add({ type: "message", message, identity, acceptedOutputModes });
    if (this.state === "input-required") setStatus(this.change, "submitted");
    await this.work();
  }

  approve = () => this.decide(true);
  deny = (reason?: string) => this.decide(false, reason);

  async wake() {
    this.require(this.task.asleep, "is not asleep");
    this.change.add({ type: "queued", sleep: true });
    await this.work();
  }

  cancel() {
    cancelIfOpen(this.change);
    this.stage.abort();
  }

  private async decide(approved: boolean, reason?: string) {
    const { callId = "" } = this.task.awaitedCall ?? {};
    this.require(!!this.task.awaitedCall, "waits for no approval");
    this.change.add({ type: "approval", approval: { callId, approved, by: "owner@example.com", reason } });
    setStatus(this.change, "submitted");
    await this.work();
  }

  private require(holds: boolean, otherwise: string): void {
    if (!holds) throw new Error(`The task is ${this.state}, and ${otherwise}.`);
  }

  private get isDue(): boolean {
    return (
      this.state === "submitted" || (this.state === "working" && !this.task.claim && !this.task.notBefore)
    );
  }

  private async work(): Promise<void> {
    const { change, task } = this;
    while (this.isDue) {
      change.add({ type: "claimed", version: 1 });
      try {
        do {
          if (task.steps >= maxSteps) throw new Error(`The turn took ${maxSteps} steps without an end.`);
          change.add({ type: "read", count: task.inbox.length });
          await this.stage.runStep();
        } while (task.outcome?.type === "continue");
        finishTurn(change);
      } catch (error) {
        if (isEnded(this.state)) return;
        if (!(error instanceof Crash)) {
          stop(change, { reason: "fault" });
          throw error;
        }
        voidStep(change);
        change.add({ type: "queued" });
      }
    }
  }
}

/**
 * A task of the module, with no server.
 *
 * @example
 * const task = testModule(agent, { model: ["A draft."] });
 * await task.send("Announce the release");
 * await task.approve();
 * assert.equal(task.state, "completed");
 */
export const testModule = <Options>(module: AgentModule<Options>, setup: TestSetup = {}): TestTask =>
  new InMemoryTask(module as AgentModule, setup);

/** Plays the scenario once with no crash, and then once for each of its points, with a crash there. */
export async function testEveryCrash<Options>(
  module: AgentModule<Options>,
  setup: TestSetup,
  scenario: (task: TestTask) => Promise<unknown>,
): Promise<void> {
  const calm = testModule(module, { ...setup, crashAt: undefined });
  await scenario(calm);
  for (const [crashAt, point] of calm.points.entries()) {
    await scenario(testModule(module, { ...setup, crashAt })).catch((cause) => {
      const reason = cause instanceof Error ? cause.message : String(cause);
      throw new Error(`After a crash while ${point} (crashAt: ${crashAt}): ${reason}`, { cause });
    });
  }
}
