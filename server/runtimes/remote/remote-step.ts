import { v5 as uuidFrom } from "uuid";
import { textOf, type JsonObject, type Message } from "@/lib/content";
import type { RuntimeEvent, StepInput } from "../../tasks/runtime";
import type { Client } from "./client";
import { findLink, storeLink, type Link } from "./link";
import { Relay, type Rest } from "./relay";
import { withoutStackTrace } from "./remote-error";

/** `berth` is addressed to this server, not to the next. */
function metadataOf(messages: readonly Message[]): JsonObject | undefined {
  const { berth: _, ...metadata } = Object.assign({}, ...messages.map((message) => message.metadata));
  return Object.keys(metadata).length > 0 ? metadata : undefined;
}

/** All callers share one credential upstream, so a context there is only ever one that it gave to this context. */
async function contextOf(
  input: StepInput,
  remote: string,
  link: Link | undefined,
): Promise<string | undefined> {
  const latest = link ?? findLink((await input.earlierTasks()).flat(), remote);
  return latest?.contextId ?? undefined;
}

function* conclude(client: Client, relay: Relay, rest: Rest): Generator<RuntimeEvent> {
  const { link, status } = rest;
  const said = withoutStackTrace(textOf(status.parts));
  const reply = status.state === "completed" ? yield* relay.complete(rest) : [];
  yield storeLink({ ...link, phase: status.state === "input-required" ? "asking" : "ended" });
  switch (status.state) {
    case "completed":
      return yield { type: "complete", reply };
    case "input-required":
      return yield {
        type: "ask",
        question: status.parts.length > 0 ? status.parts : [{ text: "More input is needed." }],
      };
    case "rejected":
      return yield { type: "reject", reason: said || "The agent declined the task." };
    default:
      throw client.problem("failed", said || `Its task is ${status.state}.`);
  }
}

/** Follows the remote task if it is under way, or else passes on what the caller has sent since. */
export async function* remoteStep(
  client: Client,
  remote: string,
  input: StepInput,
  signal: AbortSignal,
): AsyncGenerator<RuntimeEvent> {
  const relay = new Relay(client, input, signal);
  const messages = input.transcript.flatMap((moment) =>
    moment.kind === "message" && moment.message.role === "ROLE_USER" ? [moment.message] : [],
  );
  let link = findLink(input.transcript, remote);
  // Without a link, any older message belongs to a lost turn, which may have sent it.
  const unsent = link ? messages.slice(link.sent) : input.messages;

  if (link && (link.phase === "running" || unsent.length === 0)) {
    const rest = yield* relay.follow(link);
    const { state } = rest.status;
    const goesOn = unsent.length > 0 && (state === "completed" || state === "input-required");
    if (!goesOn) return yield* conclude(client, relay, rest);
    if (state === "completed") yield* relay.complete(rest);
    link = { ...rest.link, phase: state === "completed" ? "ended" : "asking" };
  }

  const message = {
    messageId: uuidFrom(`message ${messages.length}`, input.taskId),
    parts: unsent.flatMap(({ parts }) => parts),
    metadata: metadataOf(unsent),
    taskId: (link?.phase === "asking" && link.taskId) || undefined,
    contextId: await contextOf(input, remote, link),
    acceptedOutputModes: input.acceptedOutputModes,
  };
  yield* conclude(
    client,
    relay,
    yield* relay.send(message, { remote, sent: messages.length }, link?.version),
  );
}
