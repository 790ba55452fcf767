/** The one place that says what an event means. */
import type { Artifact } from "@/lib/content";
import { isEnded, isPaused } from "@/lib/task-state";
import {
  openAccount,
  released,
  withCall,
  withCallRows,
  withHold,
  withoutCalls,
  withoutHold,
  withRows,
} from "../billing/account";
import { appendStored, storedSize } from "../files/refs";
import type { LoggedEvent, TaskEvent } from "./events";
import { blankTask, type Progress, type Task } from "./task";

type EventOf<Type> = Extract<TaskEvent, { type: Type }>;

const sizeOf = ({ parts }: Artifact) =>
  parts.reduce((sum, part) => sum + Buffer.byteLength(part.text ?? JSON.stringify(part)), storedSize(parts));

const runAfter = ({ transcript }: Task, seq: number) => ({ seq, entries: transcript.length, position: 0 });

const ranMsAt = ({ ranMs, claim }: Task, at: string) => ranMs + Date.parse(at) - Date.parse(claim?.at ?? at);

/** Adds events to its own copy of a task. The transcript is copied once, however many events there are. */
export class Fold {
  readonly task: Task;
  /** Where each artifact stands in the transcript. It is made on first use. */
  private artifacts: Map<string, number> | undefined;

  constructor(before: Task) {
    // A spread would give each generation of a task a shape of its own, which slows all code that reads one.
    const copies = { transcript: [...before.transcript], beforeStep: [...before.beforeStep] };
    this.task = Object.assign(blankTask(before.origin), before, copies);
  }

  apply(logged: LoggedEvent): void {
    Object.assign(this.task, this.effectOf(logged));
    this.task.seq = logged.seq;
  }

  private effectOf({ seq, at, event }: LoggedEvent): Partial<Progress> | undefined {
    const { task } = this;
    switch (event.type) {
      case "opened":
        return {
          account: openAccount(event.price),
          version: event.version,
          ancestors: event.ancestors ?? [],
          opensContext: event.opensContext ?? false,
        };
      case "message":
        return {
          inbox: [...task.inbox, event.message],
          history: event.history ?? task.history,
          received: task.received + 1,
          acceptedOutputModes: event.acceptedOutputModes ?? task.acceptedOutputModes,
          maxCost: event.maxCost ?? task.maxCost,
          identity: event.identity ?? task.identity,
          traceparent: event.traceparent ?? null,
          notBefore: task.asleep ? null : task.notBefore,
        };
      case "claimed":
        return {
          status: { state: "working", at },
          claim: { seq, at },
          notBefore: null,
          asleep: false,
          ...(task.claim ? { ranMs: ranMsAt(task, at) } : { run: runAfter(task, seq) }),
          ...(task.status.state === "submitted" && this.beginTurn(event.version)),
        };
      case "queued":
        return {
          claim: null,
          notBefore: event.notBefore ?? null,
          ranMs: ranMsAt(task, at),
          account: withoutHold(task.account),
          // Work that lives elsewhere has been given its messages.
          newMessages: task.reattachable ? 0 : task.newMessages,
          ...(event.sleep && { asleep: true, outcome: null, beforeStep: [...task.transcript] }),
        };
      case "relayed":
        return { run: { ...task.run, position: event.position } };
      case "read":
        return { ...this.read(event.count), newMessages: task.newMessages + event.count };
      case "held":
        return this.addHold(event);
      case "charged":
        return { account: withCallRows(task.account, event.callId, event.entries) };
      case "artifact":
        return this.addArtifact(event);
      case "note":
        return this.addNote(event);
      case "voided":
        this.artifacts = undefined;
        return {
          account: { ...task.account, entries: [...task.account.entries, ...(event.entries ?? [])] },
          transcript: [...task.beforeStep],
          stepBytes: 0,
          outputBytes: task.outputBytes - task.stepBytes,
        };
      case "step":
        return {
          account: withRows(task.account, event.entries),
          steps: task.steps + 1,
          run: runAfter(task, seq),
          outcome: event.outcome ?? null,
          beforeStep: event.outcome?.type === "continue" ? [...task.transcript] : [],
          reattachable: task.reattachable && event.outcome?.type === "continue",
          newMessages: 0,
          stepBytes: 0,
          attempts: 0,
          wasPaused: false,
        };
      case "refunded":
        return { account: withRows(task.account, event.entries) };
      case "approval":
        return void task.transcript.push({ kind: "approval", ...event.approval });
      case "child":
        return this.updateChild(event);
      case "settled":
        return { unsettled: false };
      case "recovered":
        return {
          recovery: event.decision,
          attempts: task.attempts + 1,
          // Nobody knows when its worker died, and the outage since is no time that the turn ran.
          claim: task.claim && { ...task.claim, at },
        };
      case "status":
        return this.setStatus(event, at);
    }
  }

  private beginTurn(version: number): Partial<Progress> {
    const { inbox, turn } = this.task;
    const newMessages = inbox.length;
    return {
      version,
      turn: turn + 1,
      newMessages,
      steps: 0,
      stepBytes: 0,
      ranMs: 0,
      ...this.read(newMessages),
    };
  }

  private read(count: number): Partial<Progress> {
    const { inbox, transcript } = this.task;
    for (const message of inbox.slice(0, count)) transcript.push({ kind: "message", message });
    return { inbox: inbox.slice(count), beforeStep: [...transcript] };
  }

  private addHold({ hold, call }: EventOf<"held">): Partial<Progress> {
    const { account, outputBytes } = this.task;
    if (!call) return { account: withHold(account, hold), lastHold: hold, stepBytes: 0 };
    return { account: withCall(account, call.callId, { ...hold, leased: call.leased, outputBytes }) };
  }

  private addArtifact({ artifact, append }: EventOf<"artifact">): Partial<Progress> {
    const { transcript, stepBytes, outputBytes } = this.task;
    this.artifacts ??= new Map(
      transcript.flatMap((entry, index) =>
        entry.kind === "artifact" ? [[entry.artifact.artifactId, index]] : [],
      ),
    );
    const index = this.artifacts.get(artifact.artifactId) ?? transcript.length;
    const earlier = transcript[index];
    this.artifacts.set(artifact.artifactId, index);
    transcript[index] = {
      kind: "artifact",
      artifact: append && earlier?.kind === "artifact" ? appendStored(earlier.artifact, artifact) : artifact,
    };
    const bytes = sizeOf(artifact);
    return { stepBytes: stepBytes + bytes, outputBytes: outputBytes + bytes };
  }

  private addNote({ note, durable, reattachable, input }: EventOf<"note">): Partial<Progress> {
    const { task } = this;
    task.transcript.push(note);
    if (durable) task.beforeStep.push(note);
    return {
      outputBytes:
        task.outputBytes + (input ? 0 : Buffer.byteLength(JSON.stringify(note)) + storedSize(note)),
      reattachable: reattachable ?? task.reattachable,
      attempts: note.kind === "once" || note.kind === "model-reply" ? 0 : task.attempts,
    };
  }

  private updateChild({ childId, agentId, callId, receipt }: EventOf<"child">): Partial<Progress> {
    const { children, turn } = this.task;
    const earlier = children[childId];
    const callIds = earlier?.callIds ?? [];
    const child = {
      agentId,
      turn: receipt && earlier ? earlier.turn : turn,
      callIds: callId === undefined || callIds.includes(callId) ? callIds : [...callIds, callId],
      receipt: receipt ?? earlier?.receipt,
    };
    return { children: { ...children, [childId]: child } };
  }

  private setStatus(
    { state, message, reason, cause, shortfall }: EventOf<"status">,
    at: string,
  ): Partial<Progress> {
    const { task } = this;
    const status = { state, at, message };
    // Progress reports come and go; they are no part of the conversation.
    if (state === "working") return { status };
    if (message) task.transcript.push({ kind: "message", message });
    return {
      status,
      claim: null,
      notBefore: null,
      asleep: false,
      beforeStep: [],
      outcome: null,
      reattachable: task.reattachable && state === "submitted",
      wasPaused: task.wasPaused || isPaused(task.status.state),
      awaitedCall:
        state === "auth-required" && task.outcome?.type === "await-approval" ? task.outcome.call : null,
      account: withoutCalls(isEnded(state) ? released(task.account) : task.account),
      unsettled: isEnded(state) && Object.keys(task.children).length > 0,
      stop: reason ? { reason, cause, shortfall } : null,
    };
  }
}

/** The task after the events. It leaves `task` as it was. */
export function fold(task: Task, events: readonly LoggedEvent[]): Task {
  if (events.length === 0) return task;
  const folding = new Fold(task);
  for (const logged of events) folding.apply(logged);
  return folding.task;
}
