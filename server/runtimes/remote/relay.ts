/** Carries a message to a remote agent, and its work back as events, until that work comes to rest. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { needsCaller } from "@/lib/task-state";
import type { Version } from "./choose-interface";
import { storeLink, type Link } from "./link";
import type { Mirror } from "./mirror";
import { OpenSend } from "./open-send";
import type { Said, Update } from "./read-update";
import { isProblem, RemoteError } from "./remote-error";
import { Reply, type Status } from "./reply";
import type { Outgoing } from "./requests";
import { messageIdOf, type Relayed, type Step } from "./step";

/** How a stretch of the remote task's work ended. */
export interface Rest {
  link: Link;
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
  earlier: Link | undefined,
): Relayed<Rest> {
  const { client, remote } = step;
  const refusals: RemoteError[] = [];
  for (const version of earlier ? [earlier.version] : client.versions) {
    for (const stream of deliveriesOf(step, version)) {
      const own = version === "0.1" ? randomUUID() : null;
      const link: Link = {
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
      // From here on, an earlier link would have the message sent a second time.
      if (link.taskId ?? earlier) yield storeLink(link);

      const reply = new Reply(step, mirror);
      const open = new OpenSend(step, link, reply, stream);
      const result = yield* open.run(message);
      if (result instanceof RemoteError) refusals.push(result);
      else if (!result) return yield* follow(step, open.link, reply);
      else return yield* settle(step, { link: open.link, reply, ...result });
    }
  }
  throw refusals[0];
}

/** First-generation artifacts have no ids, so a stream of them could not be matched with a later snapshot. */
const deliveriesOf = ({ client }: Step, version: Version) =>
  client.streaming && version !== "0.1" ? [true, false] : [false];

/** Takes up a task that another worker sent. */
export function reattach(step: Step, mirror: Mirror, link: Link): Relayed<Rest> {
  const reply = new Reply(step, mirror);
  reply.hasGap = link.hasSpoken ?? false;
  return follow(step, link, reply);
}

/** The server has the answer, and its task still shows the question. */
function hasNotMovedOn(step: Step, link: Link, { status, history }: Update): boolean {
  const isOld = !status?.parts[0] || history.some(({ messageId }) => messageId === status.messageId);
  return (
    status?.state === "input-required" && isOld && history.at(-1)?.messageId === messageIdOf(step, link.sent)
  );
}

/** Polls, which every server with a store can answer. */
async function* follow(step: Step, link: Link, reply: Reply): Relayed<Rest> {
  const { client, signal, limits } = step;
  const { version, taskId } = link;
  if (taskId === null) throw new RemoteError("broke-off", "It named no task that could be asked for.");
  const options = { withinMs: limits.patience, withHistory: link.sentBefore !== undefined };
  const began = Date.now();
  let heardAt = began;
  for (let wait = limits.firstPoll; ; wait = Math.min(wait * 1.5, limits.slowestPoll)) {
    await sleep(wait, undefined, { signal });
    const update = await client.get({ version, taskId }, options, signal).catch((error) => {
      if (!isProblem(error, "unreachable") || Date.now() - heardAt > limits.patience) throw error;
    });
    if (!update) continue;
    heardAt = Date.now();
    if (hasNotMovedOn(step, link, update) && heardAt - began < limits.patience) continue;
    if (!link.hasSpoken && reply.isPiece(update)) yield storeLink((link = { ...link, hasSpoken: true }));
    yield* reply.take(link, update);
    const { status, history, isMessage } = update;
    if (isMessage) return { link, reply, history, status: { state: "completed", parts: [] } };
    if (status && needsCaller(status.state)) return yield* settle(step, { link, reply, status, history });
  }
}

/** A task that comes to rest without a word may have left its words in its store. */
async function* settle({ client, signal, limits }: Step, rest: Rest): Relayed<Rest> {
  const { link, reply, status, history } = rest;
  const { version, taskId } = link;
  if (taskId === null || history.length > 0 || !reply.needsHistory(link, status)) return rest;
  const stored = await client
    .get({ version, taskId }, { withinMs: limits.aside, withHistory: true }, signal)
    .catch((error) => {
      // A server that keeps no tasks is believed. If pieces of an answer were missed, the reply says so.
      if (!(error instanceof RemoteError)) throw error;
    });
  signal.throwIfAborted();
  if (stored?.status?.state !== status.state) return rest;
  yield* reply.take(link, stored);
  return { ...rest, history: stored.history, status: status.parts.length > 0 ? status : stored.status };
}
