/** Carries a message to a remote agent, and its work back as events, until that work comes to rest. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { needsCaller } from "@/lib/task-state";
import type { Version } from "./choose-interface";
import { storeRemoteTask, type RemoteTask } from "./remote-task";
import type { Mirror } from "./mirror";
import { OpenSend } from "./open-send";
import type { Said, Update } from "./read-update";
import { isProblem, RemoteError } from "./remote-error";
import { Reply, type Status } from "./reply";
import type { Outgoing } from "./requests";
import { messageIdOf, type Relayed, type Step } from "./step";

/** How a stretch of the remote task's work ended. */
export interface Rest {
  remoteTask: RemoteTask;
  status: Status;
  reply: Reply;
  history: Said[];
}

/** Sends once. Another version or delivery is tried only when the one before was turned away unread. */
export async function* send(
  step: Step,
  mirror: Mirror,
  message: Outgoing,
  sent: number,
  earlier: RemoteTask | undefined,
): Relayed<Rest> {
  const { client, remote } = step;
  const refusals: RemoteError[] = [];
  for (const version of earlier ? [earlier.version] : client.versions) {
    for (const stream of deliveriesOf(step, version)) {
      const own = version === "0.1" ? randomUUID() : null;
      const remoteTask: RemoteTask = {
        remote,
        version,
        taskId: message.taskId ?? own,
        contextId: message.contextId ?? own,
        sent,
        phase: "running",
        endpoint: client.endpoint,
        artifactsBefore: mirror.fingerprint(),
        sentBefore: message.taskId ? earlier?.sent : undefined,
        findable: Boolean(message.taskId),
      };
      // From here on, an earlier memo would have the message sent a second time.
      if (remoteTask.taskId ?? earlier) yield storeRemoteTask(remoteTask);

      const reply = new Reply(step, mirror);
      const open = new OpenSend(step, remoteTask, reply, stream);
      const result = yield* open.run(message);
      if (result instanceof RemoteError) refusals.push(result);
      else if (!result) return yield* follow(step, open.remoteTask, reply);
      else return yield* withMissedHistory(step, { remoteTask: open.remoteTask, reply, ...result });
    }
  }
  throw refusals[0];
}

/** First-generation artifacts have no ids, so a stream of them could not be matched with a later snapshot. */
const deliveriesOf = ({ client }: Step, version: Version) =>
  client.streaming && version !== "0.1" ? [true, false] : [false];

/** Takes up a task that another worker sent. */
export function reattach(step: Step, mirror: Mirror, remoteTask: RemoteTask): Relayed<Rest> {
  const reply = new Reply(step, mirror);
  reply.hasGap = remoteTask.hasSpoken ?? false;
  return follow(step, remoteTask, reply);
}

/** The server has the answer, and its task still shows the question. */
function hasNotMovedOn(step: Step, remoteTask: RemoteTask, { status, history }: Update): boolean {
  const isOld = !status?.parts[0] || history.some(({ messageId }) => messageId === status.messageId);
  return (
    status?.state === "input-required" &&
    isOld &&
    history.at(-1)?.messageId === messageIdOf(step, remoteTask.sent)
  );
}

/** Polls, which every server with a store can answer. */
async function* follow(step: Step, remoteTask: RemoteTask, reply: Reply): Relayed<Rest> {
  const { client, signal, limits } = step;
  const { version, taskId } = remoteTask;
  if (taskId === null) throw new RemoteError("broke-off", "It named no task that could be asked for.");
  const options = { withinMs: limits.patience, withHistory: remoteTask.sentBefore !== undefined };
  const began = Date.now();
  let heardAt = began;
  for (let wait = limits.firstPoll; ; wait = Math.min(wait * 1.5, limits.slowestPoll)) {
    await sleep(wait, undefined, { signal });
    const update = await client.get({ version, taskId }, options, signal).catch((error) => {
      if (!isProblem(error, "unreachable") || Date.now() - heardAt > limits.patience) throw error;
    });
    if (!update) continue;
    heardAt = Date.now();
    if (hasNotMovedOn(step, remoteTask, update) && heardAt - began < limits.patience) continue;
    if (!remoteTask.hasSpoken && reply.isPiece(update))
      yield storeRemoteTask((remoteTask = { ...remoteTask, hasSpoken: true }));
    yield* reply.take(remoteTask, update);
    const { status, history, isMessage } = update;
    if (isMessage) return { remoteTask, reply, history, status: { state: "completed", parts: [] } };
    if (status && needsCaller(status.state))
      return yield* withMissedHistory(step, { remoteTask, reply, status, history });
  }
}

/** A task that comes to rest without a word may have left its words in its store. */
async function* withMissedHistory({ client, signal, limits }: Step, rest: Rest): Relayed<Rest> {
  const { remoteTask, reply, status, history } = rest;
  const { version, taskId } = remoteTask;
  if (taskId === null || history.length > 0 || !reply.needsHistory(remoteTask, status)) return rest;
  const stored = await client
    .get({ version, taskId }, { withinMs: limits.aside, withHistory: true }, signal)
    .catch((error) => {
      // A server that keeps no tasks is believed. If pieces of an answer were missed, the reply says so.
      if (!(error instanceof RemoteError)) throw error;
    });
  signal.throwIfAborted();
  if (stored?.status?.state !== status.state) return rest;
  yield* reply.take(remoteTask, stored);
  return { ...rest, history: stored.history, status: status.parts.length > 0 ? status : stored.status };
}
