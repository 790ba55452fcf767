/** `turn.model`, on the author's side. */
import { z } from "zod";
import type { JsonObject, Part } from "@/lib/content";
import { tryParseJson } from "@/lib/json";
import type { ModelResult } from "../../tasks/runtime";
import { Channel } from "./channel";
import type { Session } from "./create-turn";
import { Rejection } from "./link";
import type { ModelAsk } from "./protocol";
import { digestOf, findNote } from "./replay";
import type { ModelCall, ModelReply, ModelRequest } from "./turn";

const roles = { user: "ROLE_USER", assistant: "ROLE_AGENT" } as const;

const partsOf = (content: string | readonly Part[]) =>
  typeof content === "string" ? [{ text: content }] : [...content];

function askOf({ prompt, messages = [], schema, name: _, ...settings }: ModelRequest<unknown>): ModelAsk {
  const all = prompt === undefined ? messages : [...messages, { role: "user" as const, content: prompt }];
  return {
    ...settings,
    messages: all.map(({ role, content }) => ({ role: roles[role], parts: partsOf(content) })),
    outputSchema: schema && (z.toJSONSchema(schema, { target: "draft-7", io: "input" }) as JsonObject),
  };
}

function parseAnswer<Data>(schema: z.ZodType<Data>, text: string): Data {
  const json = tryParseJson(text.trim().replace(/^```(json)?|```$/gi, ""));
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const problem = json === undefined ? "It is not JSON." : z.prettifyError(parsed.error);
  throw new Error(`The model's answer does not match the schema: ${problem}`);
}

export function callModel<Data>(session: Session, given: string | ModelRequest<Data>): ModelCall<Data> {
  const { start, link, replay } = session;
  const request: ModelRequest<Data> = typeof given === "string" ? { prompt: given } : given;
  const ask = askOf(request);
  const key = replay.keyFor(`model:${request.name ?? digestOf(ask)}`);
  // The call is awaited through `then`, which no stack leads back from.
  const { stack: site = "" } = new Error();

  async function resultOf(onText?: (text: string) => void): Promise<ModelResult> {
    const stored = findNote(start.transcript, "model-reply", key);
    if (stored) return structuredClone(stored.value);
    session.release();
    const done = session.beginWork();
    return link.call({ method: "model", key, request: ask, stream: !!onText }, onText).finally(done);
  }

  async function replyOf(onText?: (text: string) => void): Promise<ModelReply<Data>> {
    try {
      const result = await resultOf(onText);
      if ("error" in result) throw new (result.refused ? Rejection : Error)(result.error);
      return { ...result, data: (request.schema && parseAnswer(request.schema, result.text)) as Data };
    } catch (error) {
      if (error instanceof Error && !session.signal.aborted)
        error.stack = site.replace(/.*/, () => String(error));
      throw error;
    }
  }

  let reply: Promise<ModelReply<Data>> | undefined;
  return {
    then: (resolve, reject) => (reply ??= replyOf()).then(resolve, reject),
    async *[Symbol.asyncIterator]() {
      const deltas = new Channel<string>();
      const close = () => deltas.close();
      reply ??= replyOf((delta) => void deltas.send(delta));
      reply.then(close, close);
      let length = 0;
      for await (const text of deltas) {
        length += text.length;
        yield { type: "text", text };
      }
      const whole = await reply;
      if (!request.schema && whole.text.length > length)
        yield { type: "text", text: whole.text.slice(length) };
      return whole;
    },
  };
}
