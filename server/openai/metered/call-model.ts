import { randomUUID } from "node:crypto";
import { isJsonObject } from "@/lib/json";
import type { AgentVersion } from "../../agents/agent-version";
import type { Callers } from "../../callers/callers";
import { BerthError, describeError, toBerthError } from "../../core/errors";
import { UnreadableFile } from "../../runtimes/files";
import { CallerFiles } from "../../runtimes/model/caller-files";
import { ContentRefused } from "../../runtimes/model/failure";
import { meteredCall, type MeteredReply } from "../../runtimes/model/metered-call";
import { TurnOver } from "../../tasks/meter";
import { describeShortfall } from "../../tasks/refusals";
import { LimitReached, Unpaid, type TranscriptEntry } from "../../tasks/runtime";
import type { Task } from "../../tasks/task";
import type { Ending, Reply, ToolCall } from "../completion";
import { OpenAiError, outOfMoney } from "../errors";
import type { ModelChat } from "./read-call";

export interface RunningTurn {
  task: Task;
  agent: AgentVersion;
}

export const keyRefused = () =>
  new BerthError(
    "unauthenticated",
    "The key is unknown, or its turn is over. Use the one in the header Berth-Model-Key of the request that is being served.",
  );

/** The agent's code is its owner's, so it is told what the provider said. */
function inOpenAisWords(error: unknown): unknown {
  if (error instanceof TurnOver) return keyRefused();
  if (error instanceof Unpaid) return outOfMoney(describeShortfall(error.shortfall));
  if (error instanceof LimitReached) return new OpenAiError(400, "limit_reached", error.message);
  if (error instanceof UnreadableFile) return new OpenAiError(400, "unsupported_content", error.message);
  if (error instanceof ContentRefused)
    return new OpenAiError(400, "content_refused", [error.message, error.detail].filter(Boolean).join(" "));
  // Berth has tried again already, where that could help.
  if (["upstream", "internal"].includes(toBerthError(error).code))
    return new OpenAiError(502, "provider_failed", describeError(error));
  return error;
}

/** A provider is never given a URL to fetch. */
async function withFilesRead(
  deps: Callers,
  { workspaceId }: AgentVersion,
  transcript: readonly TranscriptEntry[],
  signal: AbortSignal,
) {
  const parts = transcript.flatMap((entry) => (entry.kind === "message" ? entry.message.parts : []));
  const memos: TranscriptEntry[] = [];
  for await (const event of new CallerFiles().read(deps, parts, ["*/*"], signal, workspaceId))
    if (event.type === "note") memos.push(event.note);
  return [...memos, ...transcript];
}

/** Not every provider knows stop sequences or JSON mode, so both are seen to here as well. */
function tidied(text: string, { stop, wantsJson }: ModelChat["request"]["choices"]): string {
  const cut = stop.reduce((rest, sequence) => rest.split(sequence, 1)[0] ?? "", text);
  return wantsJson
    ? cut
        .trim()
        .replace(/^```(json)?|```$/gi, "")
        .trim()
    : cut;
}

function endingOf({ reply, usage }: MeteredReply, { restore, oneCallAtATime }: ModelChat): Ending {
  // A call of a reply that did not finish may lack a part of its arguments.
  if (reply.ending !== "finished")
    return { usage, finishReason: reply.ending === "length" ? "length" : "content_filter" };
  const calls = reply.notes
    .filter((note) => note.kind === "tool-call")
    .slice(0, oneCallAtATime ? 1 : undefined);
  if (calls.length === 0) return { usage, finishReason: "stop" };

  const toolCalls = calls.map(({ tool: name, input }): ToolCall => ({
    // Some models give every call the same id, and frameworks match results by it.
    id: `call_${randomUUID().replaceAll("-", "")}`,
    type: "function",
    function: {
      name,
      arguments:
        typeof input === "string"
          ? input
          : JSON.stringify(isJsonObject(input) ? restore(name, input) : input),
    },
  }));
  return { usage, finishReason: "tool_calls", toolCalls };
}

/** The call is charged for before its reply ends, so a task cannot finish ahead of its own bill. */
export async function* callModel(
  deps: Callers,
  { task, agent }: RunningTurn,
  chat: ModelChat,
  signal: AbortSignal,
): Reply {
  const { choices } = chat.request;
  const isHeldBack = choices.wantsJson || choices.stop.length > 0;
  try {
    const transcript = await withFilesRead(deps, agent, chat.request.transcript, signal);
    const meter = deps.tasks.meter(task, agent, signal);
    const call = meteredCall(deps, meter, agent, { ...chat.request, transcript }, signal);
    const result = isHeldBack ? await drain(call) : yield* call;
    if (isHeldBack && result.reply.text) yield tidied(result.reply.text, choices);
    return endingOf(result, chat);
  } catch (error) {
    throw inOpenAisWords(error);
  }
}

/** Runs a generator to its end, and gives what it returns. */
export async function drain<Result>(pieces: AsyncGenerator<string, Result>, hear?: (piece: string) => void) {
  for (;;) {
    const { done, value } = await pieces.next();
    if (done) return value;
    hear?.(value);
  }
}
