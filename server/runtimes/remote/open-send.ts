import type { Part } from "@/lib/content";
import { isEnded, needsCaller } from "@/lib/task-state";
import { isBlank } from "./join-messages";
import { storeRemoteTask, type RemoteTask } from "./remote-task";
import type { Said, Update } from "./read-update";
import { isProblem, RemoteError } from "./remote-error";
import type { Reply, Status } from "./reply";
import type { Outgoing } from "./requests";
import type { Relayed, Step } from "./step";

type Ending = { status: Status; history: Said[] };

/** The items, with an undefined among them every `ms`. The source must be ended by other means. */
async function* withTicks<Item>(source: AsyncIterator<Item>, ms: number): AsyncGenerator<Item | undefined> {
  let dueAt = Date.now() + ms;
  for (let next = source.next(); ;) {
    const result = await new Promise<IteratorResult<Item> | undefined>((resolve, reject) => {
      const timer = setTimeout(() => resolve(undefined), Math.max(0, dueAt - Date.now()));
      void next.then(resolve, reject).finally(() => clearTimeout(timer));
    });
    if (result?.done) return;
    yield result?.value;
    if (result) next = source.next();
    else dueAt = Date.now() + ms;
  }
}

/** One request that sends a message, for as long as it is open. It keeps the stored remote task true to what is known. */
export class OpenSend {
  private last: Update | undefined;
  private updates = 0;
  private heardAt = Date.now();
  private foundAt = 0;
  private askedAt: number | undefined;
  /** The server has said that it does not know the task that it is working on. */
  private keepsNoTask = false;

  constructor(
    private readonly step: Step,
    public remoteTask: RemoteTask,
    private readonly reply: Reply,
    private readonly stream: boolean,
  ) {}

  /** Returns the refusal if the request was not understood, and undefined if the task is to be polled. */
  async *run(message: Outgoing): Relayed<Ending | RemoteError | undefined> {
    const { client, signal, limits } = this.step;
    const { version, taskId, contextId } = this.remoteTask;
    const outgoing = { ...message, taskId: taskId ?? undefined, contextId: contextId ?? undefined };
    // An early reply to an answer could not be told from the question that it answers.
    const delivery = this.stream ? "stream" : taskId ? "blocking" : "later";

    const hangUp = new AbortController();
    const onAbort = () => setTimeout(() => hangUp.abort(), this.last || taskId ? 0 : limits.grace);
    signal.throwIfAborted();
    signal.addEventListener("abort", onAbort);
    try {
      const updates = client.send(version, outgoing, delivery, hangUp.signal);
      for await (const update of withTicks(updates, limits.tick)) {
        if (!update && (yield* this.isOver())) break;
        const ending = update && (yield* this.hear(update));
        if (ending) return ending;
      }
      if (!this.last && !this.remoteTask.findable)
        throw new RemoteError("invalid-reply", "Its stream was empty.");
      const said = this.last?.isMessage ? this.saidInMessages() : [];
      // Nothing but the end of the reply says that its messages are all.
      if (!isBlank(said)) return { status: { state: "completed", parts: said }, history: [] };
      if (this.last?.isMessage && !this.remoteTask.taskId)
        throw new RemoteError("invalid-reply", "Its messages were empty.");
    } catch (error) {
      if (!this.last && isProblem(error, "not-understood")) return error;
      if (!this.last || !this.remoteTask.taskId || !isProblem(error, "unreachable")) throw error;
    } finally {
      signal.removeEventListener("abort", onAbort);
      hangUp.abort();
    }
    this.reply.hasGap = this.stream && this.remoteTask.hasSpoken === true;
  }

  private async *hear(update: Update): Relayed<Ending | undefined> {
    const { status, history, isSnapshot } = update;
    // The stream of an answer may open with the task as it was, still asking.
    const isAnswer = this.remoteTask.sentBefore !== undefined;
    const isStale = this.stream && isAnswer && !this.last && isSnapshot && status?.state === "input-required";
    this.last = update;
    this.updates++;
    this.heardAt = Date.now();
    if (isStale) return;

    const rests = status !== undefined && needsCaller(status.state);
    yield* this.learn(update, rests);
    yield* this.reply.take(this.remoteTask, update);
    this.reply.isWholeStream = this.stream && rests;
    return rests ? { status, history } : undefined;
  }

  private async *learn(update: Update, rests: boolean): Relayed {
    const was = this.remoteTask;
    const remoteTask = (this.remoteTask = {
      ...was,
      taskId: update.taskId ?? was.taskId,
      contextId: update.contextId ?? was.contextId,
      sentBefore: undefined,
      hasSpoken: was.hasSpoken || this.reply.isPiece(update) || undefined,
      // Messages outside a task are kept nowhere, and a server that is done in one reply may keep nothing.
      findable: !rests && !update.isMessage && !this.keepsNoTask,
    });
    if (remoteTask.taskId === null) return;
    if (remoteTask.taskId === was.taskId) {
      const hasChanged = (["sentBefore", "hasSpoken", "findable"] as const).some(
        (key) => remoteTask[key] !== was[key],
      );
      if (hasChanged && !rests) yield storeRemoteTask(remoteTask);
      return;
    }
    let stored = false;
    try {
      this.step.signal.throwIfAborted();
      // A cancel that the worker has not yet heard of refuses this write, which ends the generator here.
      yield storeRemoteTask(remoteTask);
      stored = true;
    } finally {
      // Nobody else knows the id, so nobody else can pass the cancel on.
      if (!stored) await this.step.client.cancel(remoteTask.version, remoteTask.taskId);
    }
  }

  /** Whether no more is to be had from this request, though it is still open. */
  private async *isOver(): Relayed<boolean> {
    const { silence, longestSilence } = this.step.limits;
    const silentFor = Date.now() - this.heardAt;
    // A2A's own stream of messages has just one, so a server may see no need to close it.
    if (this.updates === 1 && this.last?.isMessage && this.remoteTask.hasSpoken && silentFor > silence)
      return true;
    const isDue = this.askedAt === undefined || Date.now() - Math.max(this.askedAt, this.heardAt) > silence;
    const rests = isDue && (yield* this.askForTask());
    if (this.stream && Date.now() - Math.max(this.heardAt, this.foundAt) > longestSilence) {
      throw new RemoteError("broke-off", `Its stream said nothing for ${longestSilence / 1000} seconds.`);
    }
    return rests && this.stream && silentFor > silence;
  }

  /** Finds out whether another worker could take the task up. True if the task has come to rest. */
  private async *askForTask(): Relayed<boolean> {
    const { client, signal, limits } = this.step;
    const { version, taskId } = this.remoteTask;
    if (taskId === null) return false;
    const found = await client
      .get({ version, taskId }, { withinMs: limits.aside }, signal)
      .catch((error: unknown) => {
        if (isProblem(error, "unknown-task", "not-understood", "invalid-reply")) this.keepsNoTask = true;
      });
    this.askedAt = Date.now();
    if (found) [this.foundAt, this.keepsNoTask] = [this.askedAt, false];
    const findable = found ? !this.last?.isMessage : this.remoteTask.findable && !this.keepsNoTask;
    if (findable !== this.remoteTask.findable)
      yield storeRemoteTask((this.remoteTask = { ...this.remoteTask, findable }));

    const state = found?.status?.state ?? "working";
    return this.remoteTask.sentBefore === undefined ? needsCaller(state) : isEnded(state);
  }

  /** A message that is all there is must be the answer, though it looks like a report. */
  private saidInMessages(): Part[] {
    const parts = this.reply.words([]);
    return parts.length > 0 ? parts : (this.last?.status?.parts ?? []);
  }
}
