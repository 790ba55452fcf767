import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { v5 as uuidFrom } from "uuid";
import { needsCaller } from "@/lib/task-state";
import type { RuntimeEvent, StepInput } from "../../tasks/runtime";
import type { Version } from "./choose-interface";
import type { Client } from "./client";
import { storeLink, type Link } from "./link";
import { Mirror } from "./mirror";
import type { Update } from "./read-update";
import { isProblem, RemoteError } from "./remote-error";
import type { Outgoing } from "./requests";

type Status = NonNullable<Update["status"]>;

/** How a stretch of the remote task's work ended. */
export interface Rest {
  link: Link;
  status: Status;
}

type Relayed<Result> = AsyncGenerator<RuntimeEvent, Result>;

const firstPollMs = 100;
const slowestPollMs = 2000;
/** How long a remote agent may be away, as for a restart, before its task is given up. */
const patienceMs = 60_000;
/** How long a send outlives a cancel, to learn the id of the remote task that must be canceled too. */
const graceMs = 5000;

/** Carries one step's messages to a remote agent, and its work back as events. */
export class Relay {
  private readonly mirror: Mirror;
  /** The remote tasks that have shown an artifact in this step. */
  private readonly hasOutput = new Set<string | null>();
  private progress: Status["parts"] = [];

  constructor(
    private readonly client: Client,
    private readonly input: StepInput,
    private readonly signal: AbortSignal,
  ) {
    this.mirror = new Mirror(input.transcript);
  }

  /** Sends once. Another version or delivery is tried only when the one before was turned away unread. */
  async *send(message: Outgoing, link: Pick<Link, "remote" | "sent">, settled?: Version): Relayed<Rest> {
    const refusals: RemoteError[] = [];
    for (const version of settled ? [settled] : this.client.versions) {
      // First-generation artifacts have no ids, so a stream of them could not be matched with a later snapshot.
      for (const stream of this.client.streaming && version !== "0.1" ? [true, false] : [false]) {
        const own = version === "0.1" ? randomUUID() : null;
        const ids = { taskId: message.taskId ?? own, contextId: message.contextId ?? own };
        const result = yield* this.attempt(message, { ...link, ...ids, version, phase: "running" }, stream);
        if (!(result instanceof RemoteError)) return result;
        refusals.push(result);
      }
    }
    throw refusals[0];
  }

  /** Polls, which every server can answer and which cannot miss anything. */
  async *follow(link: Link): Relayed<Rest> {
    if (link.taskId === null) throw new RemoteError("invalid-reply", "Its unfinished task has no id.");
    let heardAt = Date.now();
    for (let wait = firstPollMs; ; wait = Math.min(wait * 1.5, slowestPollMs)) {
      await sleep(wait, undefined, { signal: this.signal });
      const update = await this.client.get(link.version, link.taskId, this.signal).catch((error) => {
        if (!isProblem(error, "unreachable") || Date.now() - heardAt > patienceMs) throw error;
      });
      if (!update) continue;
      heardAt = Date.now();
      yield* this.show(link, update);
      if (update.status && needsCaller(update.status.state)) return { link, status: update.status };
    }
  }

  /** An answer belongs in an artifact, though many servers give it only as a message. */
  *complete({ link, status: { parts } }: Rest): Generator<RuntimeEvent, Status["parts"]> {
    if (this.hasOutput.has(link.taskId) || parts.length === 0) return parts;
    const artifactId = this.localId(link, `answer ${link.sent}`);
    yield* this.mirror.set({ artifactId, name: "answer", parts }, true);
    return [];
  }

  /** Returns the refusal if the request was not understood. */
  private async *attempt(message: Outgoing, planned: Link, stream: boolean): Relayed<Rest | RemoteError> {
    let link = planned;
    if (link.taskId) yield storeLink(link);
    const outgoing = { ...message, taskId: link.taskId ?? undefined, contextId: link.contextId ?? undefined };
    // An early reply to an answer could not be told from the question that it answers.
    const delivery = stream ? "stream" : link.taskId ? "blocking" : "later";

    let heard = false;
    const hangUp = new AbortController();
    const onAbort = () => setTimeout(() => hangUp.abort(), heard || link.taskId ? 0 : graceMs);
    this.signal.throwIfAborted();
    this.signal.addEventListener("abort", onAbort);
    try {
      for await (const update of this.client.send(link.version, outgoing, delivery, hangUp.signal)) {
        const isFirst = !heard;
        heard = true;
        link = yield* this.learnIds(link, update);
        yield* this.show(link, update);
        // The stream of an answer may open with the task as it was, still asking.
        const isStale =
          stream &&
          isFirst &&
          message.taskId &&
          update.isSnapshot &&
          update.status?.state === "input-required";
        if (update.status && needsCaller(update.status.state) && !isStale)
          return { link, status: update.status };
      }
    } catch (error) {
      if (!heard && isProblem(error, "not-understood")) return error;
      if (!heard || !link.taskId || !isProblem(error, "unreachable")) throw error;
    } finally {
      this.signal.removeEventListener("abort", onAbort);
    }
    if (!heard) throw new RemoteError("invalid-reply", "Its stream was empty.");
    return yield* this.follow(link);
  }

  private async *learnIds(link: Link, { taskId, contextId }: Update): Relayed<Link> {
    const learned = { ...link, taskId: taskId ?? link.taskId, contextId: contextId ?? link.contextId };
    if (learned.taskId === null || learned.taskId === link.taskId) return learned;
    let stored = false;
    try {
      this.signal.throwIfAborted();
      // A cancel that the worker has not yet heard of refuses this write, which ends the generator here.
      yield storeLink(learned);
      stored = true;
    } finally {
      // Nobody else knows the id, so nobody else can pass the cancel on.
      if (!stored) await this.client.cancel(learned.version, learned.taskId);
    }
    return learned;
  }

  private *show(
    link: Link,
    { artifacts, append, lastChunk, isSnapshot, status }: Update,
  ): Generator<RuntimeEvent> {
    const rests = status !== undefined && needsCaller(status.state);
    for (const theirs of artifacts) {
      this.hasOutput.add(link.taskId);
      const artifact = { ...theirs, artifactId: this.localId(link, theirs.artifactId) };
      const isWhole = isSnapshot ? rests : lastChunk;
      yield* append ? this.mirror.append(artifact, isWhole) : this.mirror.set(artifact, isWhole);
    }
    if (!status || rests || status.parts.length === 0 || isDeepStrictEqual(status.parts, this.progress))
      return;
    this.progress = status.parts;
    yield { type: "progress", parts: status.parts };
  }

  /** The same after a crash, and different for each remote task that one of Berth's may span. */
  private localId({ taskId }: Link, artifactId: string): string {
    return uuidFrom(Buffer.from(`${taskId}/${artifactId}`), this.input.taskId);
  }
}
