import { textOf, type JsonObject, type Message } from "@/lib/content";
import type { TranscriptEntry, RuntimeEvent } from "../../tasks/runtime";
import { isBlank } from "./join-messages";
import { findRemoteTask, remoteTasksIn, storeRemoteTask, type RemoteTask } from "./remote-task";
import { Mirror } from "./mirror";
import { reattach, send, type Rest } from "./relay";
import { isProblem, RemoteError, withoutStackTrace } from "./remote-error";
import { messageIdOf, type Relayed, type Step } from "./step";
import { withHistory } from "./with-history";

/** `berth` is addressed to this server, not to the next. */
function metadataOf(messages: readonly Message[]): JsonObject | undefined {
  const { berth: _, ...metadata } = Object.assign({}, ...messages.map((message) => message.metadata));
  return Object.keys(metadata).length > 0 ? metadata : undefined;
}

/** All callers share one credential upstream, so a context there is only ever one that it gave to this context. */
async function contextOf(
  { input, remote }: Step,
  remoteTask: RemoteTask | undefined,
): Promise<string | undefined> {
  const latest = remoteTask ?? findRemoteTask((await input.earlierTasks()).flat(), remote);
  return latest?.contextId ?? undefined;
}

const moved = () =>
  new RemoteError(
    "moved",
    "The server that is there now does not have the task. The caller must start a new one.",
  );

/** Another server would take the answer to a question for a task of its own. */
export function requireSameAddress(transcript: readonly TranscriptEntry[], remote: string): void {
  const latest = remoteTasksIn(transcript).at(-1);
  if (latest && latest.phase !== "ended" && latest.remote !== remote) throw moved();
}

/** A new endpoint under the same URL may well be the same server. */
async function requireSameServer(
  { client, signal, limits }: Step,
  { endpoint, version, taskId }: RemoteTask,
) {
  if (!endpoint || endpoint === client.endpoint || !taskId) return;
  await client.get({ version, taskId }, { withinMs: limits.patience }, signal).catch((error) => {
    throw isProblem(error, "unknown-task", "not-understood", "invalid-reply") ? moved() : error;
  });
}

/** How many of the caller's messages have arrived. A worker may have been lost just before it sent an answer. */
function arrived(step: Step, { remoteTask: { sent, sentBefore }, status, history }: Rest): number {
  const has = (count: number) => history.some(({ messageId }) => messageId === messageIdOf(step, count));
  return sentBefore !== undefined && status.state === "input-required" && has(sentBefore) && !has(sent)
    ? sentBefore
    : sent;
}

function* conclude(
  { client }: Step,
  { remoteTask, status: { state, parts }, reply }: Rest,
): Generator<RuntimeEvent> {
  const said = client.mask(withoutStackTrace(textOf(parts)));
  const beside = state === "completed" ? yield* reply.complete(remoteTask, parts) : [];
  yield storeRemoteTask({ ...remoteTask, phase: state === "input-required" ? "asking" : "ended" });
  switch (state) {
    case "completed":
      return yield { type: "complete", reply: beside };
    case "input-required": {
      const question = isBlank(parts) ? reply.question() : parts;
      return yield {
        type: "ask",
        question: isBlank(question) ? [{ text: "More input is needed." }] : question,
      };
    }
    case "rejected":
      return yield { type: "reject", reason: said || "The agent declined the task." };
    default:
      throw client.problem("failed", said || `Its task is ${state}.`);
  }
}

/** Follows the remote task if it is under way, or else passes on what the caller has sent since. */
export async function* remoteStep(step: Step): Relayed {
  const { input, remote } = step;
  const mirror = new Mirror(input.transcript);
  const messages = input.transcript.flatMap((entry) =>
    entry.kind === "message" && entry.message.role === "ROLE_USER" ? [entry.message] : [],
  );
  let remoteTask = findRemoteTask(input.transcript, remote);

  if (
    remoteTask &&
    ((remoteTask.phase === "running" && remoteTask.taskId) || remoteTask.sent === messages.length)
  ) {
    const rest = yield* reattach(step, mirror, remoteTask);
    const { state, parts } = rest.status;
    const sent = arrived(step, rest);
    const goesOn = sent < messages.length && (state === "completed" || state === "input-required");
    if (!goesOn) return yield* conclude(step, rest);
    if (state === "completed") yield* rest.reply.complete(rest.remoteTask, parts);
    remoteTask = { ...rest.remoteTask, sent, phase: state === "completed" ? "ended" : "asking" };
  }
  if (remoteTask?.phase === "asking") await requireSameServer(step, remoteTask);

  // Without a remote task, any older message belongs to a lost turn, which may have sent it.
  const unsent = remoteTask ? messages.slice(remoteTask.sent) : input.messages;
  const parts = unsent.flatMap((each) => each.parts);
  const contextId = await contextOf(step, remoteTask);
  const message = {
    messageId: messageIdOf(step, messages.length),
    parts: remoteTask || contextId ? parts : await withHistory(input, parts),
    metadata: metadataOf(unsent),
    taskId: (remoteTask?.phase === "asking" && remoteTask.taskId) || undefined,
    contextId,
    acceptedOutputModes: input.acceptedOutputModes,
  };
  yield* conclude(step, yield* send(step, mirror, message, messages.length, remoteTask));
}
