/** `/chat/completions`: a completion is one reply of a task. */
import { needsCaller } from "@/lib/task-state";
import type { Call } from "../../callers/call";
import type { Callers } from "../../callers/callers";
import { replyTo } from "../../callers/http/http";
import { sseResponse } from "../../callers/http/sse";
import { completionOf, inSeconds, streamOf, type Heading } from "../completion";
import type { Errors } from "../errors";
import { readRequest } from "../request";
import { endingOf, findExchange, replyIn, type Exchange } from "./exchange";
import { modelOf } from "./models";
import { readChat } from "./read-chat";
import { sendChat } from "./send-chat";
import { streamReply } from "./stream-reply";

const idPrefix = "chatcmpl-";

const headingOf = ({ caller }: Call, { now: { origin } }: Exchange): Heading => ({
  id: idPrefix + origin.id,
  created: inSeconds(origin.createdAt),
  model: modelOf(caller.agent).id,
});

async function answer({ tasks, waits }: Callers, call: Call, begun: Exchange): Promise<Response> {
  const { signal, end } = waits.begin(call);
  const exchange = { ...begun, now: await tasks.until(begun.now, needsCaller, signal).finally(end) };
  const text = await replyIn(tasks, call, exchange);
  return replyTo(call, completionOf(headingOf(call, exchange), text, endingOf(exchange)), 200);
}

/** A function of its own, so that the body is let go of while the task is at work. */
async function accept(deps: Callers, call: Call, request: Request) {
  const admit = (bytes: number) => call.inFlight.admit(deps, call.caller, bytes);
  const chat = readChat(deps, call, await readRequest(request, deps.config, admit));
  // A stream takes its place before anything is written.
  const wait = chat.stream ? deps.waits.beginStream(call) : undefined;
  try {
    return { exchange: await sendChat(deps, call, chat), wait, withUsage: chat.withUsage };
  } catch (error) {
    wait?.end();
    throw error;
  }
}

export async function createCompletion(deps: Callers, call: Call, request: Request, errors: Errors) {
  const { exchange, wait, withUsage } = await accept(deps, call, request);
  call.inFlight.release();
  if (!wait) return answer(deps, call, exchange);

  const { caller, inFlight } = call;
  const reply = streamReply(deps.tasks, { caller, inFlight, signal: wait.signal }, exchange);
  wait.signal.addEventListener("abort", () => inFlight.release());
  try {
    const events = await streamOf(reply, {
      heading: headingOf(call, exchange),
      withUsage,
      errors,
      signal: wait.signal,
      close: wait.end,
    });
    return sseResponse(events, deps.config.BERTH_HEARTBEAT_SECONDS, call.replyHeaders);
  } catch (error) {
    wait.end();
    throw error;
  }
}

const taskIdIn = (id: string) => (id.startsWith(idPrefix) ? id.slice(idPrefix.length) : id);

/** The task's reply to its latest message, once there is one. */
export async function getCompletion(deps: Callers, call: Call, id: string): Promise<Response> {
  const task = await deps.tasks.get({ keyId: call.caller.keyId }, taskIdIn(id));
  return answer(deps, call, await findExchange(deps.tasks, task));
}

export async function cancelCompletion({ operations }: Callers, call: Call, id: string): Promise<Response> {
  const { ids, status, berth } = await operations.cancelTask(call, { id: taskIdIn(id) });
  const shown = { id: idPrefix + ids.taskId, berth: { ...ids, state: status.state, ...berth } };
  return replyTo(call, shown, 200);
}
