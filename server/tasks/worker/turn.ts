import { randomUUID } from "node:crypto";
import { findVersion, type AgentVersion } from "../../agents/versions";
import type { Usage } from "../../billing/account";
import { isOverBudget } from "../../billing/balances";
import { holdFor } from "../../billing/pricing";
import { describeError } from "../../core/errors";
import { throughOutage } from "../../core/outage";
import type { Draft } from "../draft";
import type { Parts } from "../parts";
import { fault, overBudget, overCap } from "../refusals";
import { LimitReached, type Outcome, type RuntimeEvent } from "../runtime";
import { agentMessage, endStep, finishTurn, roomUnderCap, stop, type Stop } from "../transitions";
import { LeaseLost, type Lease } from "./lease";
import { Output } from "./output";
import { stepInput } from "./step-input";

class Unpaid extends Error {
  constructor(readonly stop: Stop) {
    super(stop.text);
  }
}

const isTokenCount = (count: number) => Number.isInteger(count) && count >= 0 && count <= 10_000_000;

/** One run of a task: steps, each held for and charged, until one of them ends or pauses it. */
export class Turn {
  private readonly output: Output;
  /** What the runtime has reported for the step that is running. */
  private usage: Usage | undefined;
  private answerId = "";
  private stepEnded = false;

  constructor(
    private readonly parts: Parts,
    private readonly lease: Lease,
  ) {
    this.output = new Output(parts.config, lease);
  }

  /** Resolves with the turn's last write. Throws LeaseLost if the task was taken away first. */
  async run(unread: number): Promise<Draft> {
    const { signal } = this.lease;
    try {
      // The turn stops when it is told to, even if the runtime ignores the signal.
      await new Promise((resolve, reject) => {
        signal.addEventListener("abort", () => reject(signal.reason));
        this.runSteps(unread).then(resolve, reject);
      });
      return await this.output.write(finishTurn);
    } catch (error) {
      if (error instanceof LeaseLost) throw error;
      this.lease.abort(error);
      return await this.stopFor(error);
    } finally {
      this.output.close();
    }
  }

  private async runSteps(unread: number): Promise<void> {
    const { config, db } = this.parts;
    const { origin, version } = this.lease.task;
    const agent = await throughOutage(() => findVersion(db, origin.agentId, version), this.lease.signal);
    if (!agent) throw new Error("The agent has been deleted.");

    await this.runStep(agent, unread);
    while (this.lease.task.outcome?.type === "continue") {
      if (this.lease.task.steps >= config.BERTH_MAX_STEPS) {
        throw new LimitReached(
          `The task took ${config.BERTH_MAX_STEPS} steps without an end (BERTH_MAX_STEPS).`,
        );
      }
      const { before, task } = await this.write((draft) => {
        if (draft.task.inbox.length > 0) draft.add({ type: "read", count: draft.task.inbox.length });
      });
      await this.runStep(agent, before.inbox.length - task.inbox.length);
    }
  }

  private async runStep(agent: AgentVersion, unread: number): Promise<void> {
    const { signal } = this.lease;
    this.answerId = randomUUID();
    this.stepEnded = false;
    const input = stepInput(
      this.parts,
      { lease: this.lease, write: (revise) => this.write(revise) },
      agent,
      unread,
    );

    for await (const event of this.parts.runtime.step(input, signal)) {
      signal.throwIfAborted();
      if (this.stepEnded && event.type !== "note")
        throw new Error(`The runtime sent "${event.type}" after its outcome.`);
      await this.handle(agent, event);
      if (this.stepEnded && event.type !== "continue" && event.type !== "note") return;
    }
    if (!this.stepEnded) await this.endStep({ type: "complete" });
  }

  private handle(agent: AgentVersion, event: RuntimeEvent): Promise<unknown> | void {
    switch (event.type) {
      case "text":
        return this.output.text(event.artifact ?? { artifactId: this.answerId, name: "answer" }, event.text);
      case "artifact": {
        const artifact = { ...event.artifact, artifactId: event.artifact.artifactId ?? randomUUID() };
        // One without an id can never be added to, so it is whole.
        const lastChunk = (event.lastChunk ?? !event.artifact.artifactId) || undefined;
        return this.output.show({ type: "artifact", artifact, append: event.append || undefined, lastChunk });
      }
      case "progress":
        return this.output.show({ type: "status", state: "working", message: agentMessage(event.parts) });
      case "note":
        this.output.keep({ type: "note", note: event.note, reattachable: event.reattachable || undefined });
        return event.durable || event.reattachable || this.stepEnded ? this.write() : undefined;
      case "reserve":
        return this.reserve(agent, event.inputTokens);
      case "usage": {
        const { inputTokens, outputTokens } = event;
        if ([inputTokens, outputTokens].every(isTokenCount))
          this.usage = { inputTokens, outputTokens, estimated: false };
        return;
      }
      default:
        return this.endStep(event);
    }
  }

  private async reserve({ spec }: AgentVersion, inputTokens: number): Promise<void> {
    if (this.lease.task.account.stepHold) throw new Error("The runtime reserved twice in one step.");
    const hold = holdFor(spec.priceMicroUsd, Math.max(0, Math.ceil(inputTokens)), spec.maxOutputTokens);
    // Apart from the hold, so that a refusal takes nothing else with it.
    await this.write();
    await this.write((draft) => {
      if (hold.amount > roomUnderCap(draft.task)) throw new Unpaid(overCap(hold.amount));
      draft.add({ type: "held", hold });
    }).catch((error) => {
      throw isOverBudget(error) ? new Unpaid(overBudget(hold.amount)) : error;
    });
  }

  private async endStep(outcome: Outcome): Promise<void> {
    this.output.endTexts();
    const { usage } = this;
    this.usage = undefined;
    await this.write((draft) => endStep(draft, outcome, usage));
    this.stepEnded = true;
  }

  /** A runtime that carries on after an abort must not write behind the turn's back. */
  private write(revise?: (draft: Draft) => void): Promise<Draft> {
    this.lease.signal.throwIfAborted();
    return this.output.write(revise);
  }

  private stopFor(error: unknown): Promise<Draft> {
    const why: Stop =
      error instanceof Unpaid
        ? error.stop
        : error instanceof LimitReached
          ? { reason: "limit", text: error.message }
          : fault(describeError(error));
    if (why.reason === "fault")
      this.parts.log.warn({ taskId: this.lease.task.origin.id, err: error }, "A turn failed");

    return this.output.write((draft) => {
      finishTurn(draft);
      if (draft.task.status.state === "working") stop(draft, why, this.usage);
    });
  }
}
