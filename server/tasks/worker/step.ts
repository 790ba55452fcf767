import type { AgentVersion } from "../../agents/agent-version";
import type { Usage } from "../../billing/account";
import { holdFor } from "../../billing/pricing";
import { idFor } from "../../core/ids";
import type { TaskChange } from "../change";
import type { EngineDeps } from "../deps";
import { holdMoney, usageOf, withinBudget } from "../meter";
import type { Outcome, RuntimeEvent } from "../runtime";
import { agentMessage, endStep, type Report } from "../transitions";
import { artifactsOf } from "../view";
import { stepInput } from "./step-input";
import type { Turn } from "./turn";
import type { Writer } from "./writer";

/** After so many events a runtime waits, so that one which never does cannot starve the replica or fill its memory. */
const burst = 1000;

/** Commits a change that charges for a step. */
export const charge = (
  { db }: EngineDeps,
  writer: Writer,
  usage: Usage | undefined,
  revise: (change: TaskChange, report: Report) => void,
): Promise<TaskChange> =>
  withinBudget(db, writer.task.origin, (budgetLeft) =>
    writer.writeLast((change) => revise(change, { usage, budgetLeft })),
  );

/** One call of a runtime, whose events it turns into the task's. */
export class Step {
  /** What the runtime has reported, and has not been charged for. */
  usage: Usage | undefined;
  private outcome: Outcome | undefined;
  private answerId: string | undefined;
  private readonly idPrefix: string;
  private artifactCount: number;

  constructor(
    private readonly turn: Turn,
    private readonly agent: AgentVersion,
  ) {
    const { task } = turn.writer;
    this.idPrefix = `${task.origin.id}:${task.turn}:${task.steps + 1}`;
    // A step that is taken over counts from where its run began.
    this.artifactCount = artifactsOf({ transcript: task.transcript.slice(0, task.run.entries) }).length;
  }

  async run(): Promise<void> {
    const { deps, writer } = this.turn;
    const { input, release } = await stepInput(this.turn, this.agent);
    // A runtime that ignores an abort would otherwise hold the room for good.
    writer.signal.addEventListener("abort", release);
    try {
      writer.signal.throwIfAborted();
      await this.consume(deps.runtime.step(input, writer.signal));
    } finally {
      writer.signal.removeEventListener("abort", release);
      release();
    }
  }

  private async consume(events: AsyncIterable<RuntimeEvent>): Promise<void> {
    const { writer } = this.turn;
    let count = 0;
    for await (const event of events) {
      writer.signal.throwIfAborted();
      if (this.outcome && event.type !== "note" && event.type !== "checkpoint")
        throw new Error(`The runtime sent "${event.type}" after its outcome.`);
      await this.handle(event);
      if (this.outcome && this.outcome.type !== "continue") return;
      if (++count % burst === 0)
        await (writer.output.waitingEvents < burst / 2 ? new Promise(setImmediate) : writer.write());
    }
    writer.signal.throwIfAborted();
    if (!this.outcome) await this.end({ type: "complete" });
  }

  private handle(event: RuntimeEvent): Promise<unknown> | void {
    const { writer, draining } = this.turn;
    const { output } = writer;
    switch (event.type) {
      case "text":
        return output.text(
          event.artifact ?? { artifactId: (this.answerId ??= this.newArtifactId()), name: "answer" },
          event.text,
          event.append,
        );
      case "artifact": {
        const artifact = { ...event.artifact, artifactId: event.artifact.artifactId ?? this.newArtifactId() };
        // One without an id can never be added to, so it is whole.
        const lastChunk = (event.lastChunk ?? !event.artifact.artifactId) || undefined;
        return output.show({ type: "artifact", artifact, append: event.append || undefined, lastChunk });
      }
      case "progress":
        return output.show({ type: "status", state: "working", message: agentMessage(event.parts) });
      case "note": {
        const durable = event.durable || event.reattachable || !!this.outcome || undefined;
        const reattachable = durable && event.reattachable;
        output.keep({
          type: "note",
          note: event.note,
          durable,
          reattachable,
          input: event.input || undefined,
        });
        return durable && writer.write();
      }
      case "checkpoint":
        return draining.throwIfAborted();
      case "reserve":
        return this.reserve(event);
      case "usage":
        this.usage = usageOf(event) ?? this.usage;
        return;
      default:
        return this.end(event);
    }
  }

  /** A step that is run again after it was voided comes to the same ids, so it replaces what it had shown. */
  private newArtifactId(): string {
    return idFor(`${this.idPrefix}:${this.artifactCount++}`);
  }

  private async reserve({ inputTokens, call }: Extract<RuntimeEvent, { type: "reserve" }>): Promise<void> {
    const { deps, writer } = this.turn;
    const { priceMicroUsd, maxOutputTokens } = this.agent.spec;
    if (writer.task.account.stepHold) throw new Error("The runtime reserved twice in one step.");
    const hold = holdFor(priceMicroUsd, Math.max(0, Math.ceil(inputTokens)), maxOutputTokens);
    const access = { origin: writer.task.origin, write: writer.write.bind(writer) };
    await holdMoney(deps.db, access, { type: "held", hold: { ...hold, call } });
  }

  private async end(given: Outcome): Promise<void> {
    const { deps, writer } = this.turn;
    writer.output.endTexts();
    const outcome = await writer.storeFiles(given);
    await charge(deps, writer, this.usage, (change, report) => {
      writer.signal.throwIfAborted();
      endStep(change, outcome, report);
    });
    this.usage = undefined;
    this.outcome = outcome;
  }
}
