/** Everything under /api/models: an agent's allowed models, for its own A2A server, charged to the task at hand. */
import { randomUUID } from "node:crypto";
import { findVersion } from "../../agents/versions";
import type { Callers } from "../../callers/callers";
import { jsonResponse, requireVerb } from "../../callers/http/http";
import { sseResponse } from "../../callers/http/sse";
import { InFlight } from "../../callers/in-flight";
import { callerGone } from "../../callers/waits";
import { BerthError } from "../../core/errors";
import { readModelKey } from "../../runtimes/remote/model-access";
import { completionOf, inSeconds, streamOf } from "../completion";
import { errorsOf, OpenAiError, type Errors } from "../errors";
import { noSuchPath, pathOf } from "../path";
import { readRequest } from "../request";
import { callModel, drain, keyRefused, type RunningTurn } from "./call-model";
import { readCall } from "./read-call";

async function authenticate(deps: Callers, { headers }: Request): Promise<RunningTurn> {
  const [, key = ""] = /^\s*bearer\s+(\S+)\s*$/i.exec(headers.get("authorization") ?? "") ?? [];
  const named = readModelKey(deps, key);
  if (!named) throw keyRefused();
  const task = await deps.tasks
    .get({ workspaceId: named.workspaceId }, named.taskId)
    .catch((error: unknown) => {
      throw error instanceof BerthError && error.code === "task-not-found" ? keyRefused() : error;
    });
  const isRunning = task.status.state === "working" && task.turn === named.turn;
  const agent = isRunning && (await findVersion(deps.db, task.origin.agentId, task.version));
  if (!agent) throw keyRefused();
  return { task, agent };
}

const modelsOf = ({ task, agent }: RunningTurn) =>
  (agent.spec.models ?? []).map(({ model }) => ({
    id: model,
    object: "model",
    created: inSeconds(task.origin.createdAt),
    owned_by: "berth",
  }));

/** Code that asks for `default` leaves the choice to the agent's owner. */
function findModel(turn: RunningTurn, name = "default") {
  const models = modelsOf(turn);
  const found = models.find(({ id }) => id === name) ?? (name === "default" && models[0]);
  if (found) return found;
  const message = `The agent may not call ${name}. It may call: ${models.map(({ id }) => id).join(", ")}`;
  throw new OpenAiError(404, "model_not_found", message, [{ field: "model", message }]);
}

async function complete(
  deps: Callers,
  turn: RunningTurn,
  request: Request,
  errors: Errors,
): Promise<Response> {
  const { task, agent } = turn;
  const inFlight = new InFlight();
  const stopper = new AbortController();
  const { signal } = stopper;
  const close = () => stopper.abort(callerGone);
  signal.addEventListener("abort", () => inFlight.release());
  try {
    const admit = (bytes: number) => inFlight.admit(deps, { keyId: task.origin.keyId, agent }, bytes);
    const chat = readCall((await readRequest(request, deps.config, admit)).body);
    const { id: model } = findModel(turn, chat.request.model);
    const heading = { id: `chatcmpl-${randomUUID()}`, created: inSeconds(Date.now()), model };
    const reply = callModel(deps, turn, { ...chat, request: { ...chat.request, model } }, signal);

    if (request.signal.aborted) throw callerGone;
    request.signal.addEventListener("abort", close);
    // Also ends a call whose reader has stalled, which would otherwise never be charged for.
    signal.addEventListener("abort", () => void reply.throw(signal.reason).catch(() => {}));
    const endWithTurn = () => stopper.abort(keyRefused());
    deps.tasks.until(task, (state) => state !== "working", signal).then(endWithTurn, endWithTurn);

    if (chat.stream) {
      const events = await streamOf(reply, { heading, withUsage: chat.withUsage, errors, signal, close });
      return sseResponse(events, deps.config.BERTH_HEARTBEAT_SECONDS, {});
    }
    let text = "";
    const ending = await drain(reply, (piece) => (text += piece));
    signal.throwIfAborted();
    close();
    return jsonResponse(completionOf(heading, text, ending), 200);
  } catch (error) {
    close();
    throw error;
  }
}

export const createMeteredModels =
  (deps: Callers) =>
  async (request: Request): Promise<Response> => {
    const errors = errorsOf(deps.log, request.headers.get("x-request-id"));
    try {
      const turn = await authenticate(deps, request);
      const path = pathOf(request.url);
      if (path === "/chat/completions") {
        requireVerb(request, "POST");
        return await complete(deps, turn, request, errors);
      }
      if (!/^\/models(\/|$)/.test(path)) throw noSuchPath();
      requireVerb(request, "GET");
      const name = path.slice("/models/".length);
      return jsonResponse(name ? findModel(turn, name) : { object: "list", data: modelsOf(turn) }, 200);
    } catch (error) {
      return errors.response(error);
    }
  };
