import { z } from "zod";
import { maxFiles, maxTextLength, type ChatMessage } from "@/lib/chat";
import type { Callers } from "../callers/callers";
import { readBody } from "../callers/http/body";
import { parseJson } from "../callers/http/json";
import { maxIdLength } from "../callers/operations/requests";
import { BerthError, parse } from "../core/errors";
import { isTaken } from "../runtimes/media-types";
import type { Task } from "../tasks/task";
import { deriveId, findTask, type Visit } from "./visit";
import { fileNotTaken } from "./wording";

const file = z.strictObject({
  name: z.string().max(1000),
  mediaType: z.string().max(255).optional(),
  base64: z
    .string()
    .refine((text) => Buffer.from(text, "base64").toString("base64") === text, "Must be base64"),
});

/** Strict, since a context, a reference to a task or metadata would reach beyond the visitor's own conversation. */
const chatMessage = z
  .strictObject({
    id: z.string().min(1).max(maxIdLength),
    text: z.string().max(maxTextLength).default(""),
    files: z.array(file).max(maxFiles).default([]),
    taskId: z.string().max(maxIdLength).optional(),
  })
  .refine(
    ({ text, files }) => text.trim() || files.length > 0,
    "Must have text or a file",
  ) satisfies z.ZodType<ChatMessage>;

function partOf({ runtimes }: Callers, { call }: Visit, { name, mediaType, base64 }: z.infer<typeof file>) {
  const part = { raw: base64, filename: name, mediaType: mediaType || undefined };
  const { spec, agentId } = call.caller.agent;
  const { inputModes } = runtimes.profile(spec, agentId);
  if (!isTaken(part, inputModes)) throw new BerthError("unsupported-content", fileNotTaken(name, inputModes));
  return part;
}

/** Resolves once the message is committed, with its task. */
export async function sendMessage(deps: Callers, visit: Visit, request: Request): Promise<Task> {
  const { config, operations, tasks } = deps;
  const { call, contextId } = visit;
  try {
    const body = await readBody(request, config, (bytes) => call.inFlight.admit(deps, call.caller, bytes));
    const { value, problem } = parseJson(body, config);
    if (problem) throw problem;
    const { id, text, files, taskId } = parse(chatMessage, value);

    const messageId = deriveId(contextId, id);
    const parts = [...(text.trim() ? [{ text }] : []), ...files.map((each) => partOf(deps, visit, each))];
    const asked = taskId === undefined ? undefined : await findTask(tasks, visit, taskId);
    const sent = await operations.send(call, {
      message: { messageId, role: "ROLE_USER", parts, contextId, taskId: asked?.origin.id },
      idempotencyKey: messageId,
      returnImmediately: true,
      historyLength: 0,
    });
    if (sent.kind !== "task") throw new Error("Only A2A is answered with a direct message.");
    return await findTask(tasks, visit, sent.task.ids.taskId);
  } finally {
    call.inFlight.release();
  }
}
