import type { Artifact } from "@/lib/content";
import { needsCaller } from "@/lib/task-state";
import type { Reader } from "../../callers/operations/with-content";
import type { Engine } from "../../tasks/engine";
import type { TaskEvent } from "../../tasks/events";
import { Fold } from "../../tasks/fold";
import type { Reply } from "../completion";
import { OpenAiError } from "../errors";
import { artifactsIn, endingOf, render, replyIn, type Exchange } from "./exchange";

const takenBack = (taskId: string) =>
  new OpenAiError(
    409,
    "text_taken_back",
    `The agent took back text that this stream has sent. Task ${taskId} goes on. For its whole answer, at no ` +
      `further charge, send the request again as a retry, or get /chat/completions/chatcmpl-${taskId}.`,
  );

/** The text that an event adds to the end of this artifact, if that is all that it does. */
function textAddedTo(artifact: Artifact | undefined, event: TaskEvent): string | undefined {
  if (event.type !== "artifact" || !event.append || event.lastChunk) return undefined;
  const { artifactId, parts } = event.artifact;
  const [part = {}] = parts;
  const isPlain = parts.length === 1 && Object.keys(part).length === 1;
  return isPlain && artifactId === artifact?.artifactId && artifact.parts.at(-1)?.text
    ? part.text
    : undefined;
}

/** The same text as `replyIn`, as it comes. Artifacts may grow side by side, so each waits for those before it. */
export async function* streamReply(tasks: Engine, reader: Reader, { start, now }: Exchange): Reply {
  const folding = new Fold(now);
  const exchange = { start, now: folding.task };
  const whole = new Set<string>();
  let growing: Artifact | undefined;
  let sent = "";

  function* catchUp(text: string) {
    if (!text.startsWith(sent)) throw takenBack(now.origin.id);
    const rest = text.slice(sent.length);
    sent = text;
    if (rest) yield rest;
    reader.inFlight.release();
  }

  function textSoFar(): Promise<string> {
    const artifacts = artifactsIn(exchange);
    growing = artifacts.find(({ artifactId }) => !whole.has(artifactId));
    return render(tasks, reader, growing ? artifacts.slice(0, artifacts.indexOf(growing) + 1) : artifacts);
  }

  if (!needsCaller(now.status.state)) {
    yield* catchUp(await textSoFar());
    const log = tasks.follow(now, reader.signal);
    // A reader that has stalled never asks again, so the log is not left waiting for it.
    reader.signal.addEventListener("abort", () => void log.return(undefined));
    for await (const logged of log) {
      const { event } = logged;
      folding.apply(logged);
      if (needsCaller(folding.task.status.state)) break;
      if (event.type !== "artifact") continue;
      if (event.lastChunk) whole.add(event.artifact.artifactId);
      const added = textAddedTo(growing, event);
      if (added === undefined) yield* catchUp(await textSoFar());
      else {
        sent += added;
        yield added;
      }
    }
    if (!needsCaller(folding.task.status.state)) throw reader.signal.reason;
  }
  yield* catchUp(await replyIn(tasks, reader, exchange));
  return endingOf(exchange);
}
