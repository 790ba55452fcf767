import { join } from "node:path";
import OpenAI from "openai";
import { expect } from "vitest";

export const modules = { BERTH_MODULES_DIR: join(import.meta.dirname, "modules") };
export const talker = { kind: "module", name: "talker" };

export const user = (content) => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });
export const system = (content) => ({ role: "system", content });

/** A hosted agent, and the official client with its key. */
export function withClient(url: string, hosted, options = {}) {
  const client = new OpenAI({ baseURL: `${url}/api/openai/v1`, apiKey: hosted.access.key, ...options });
  const complete = (messages, fields = {}, headers = {}) =>
    client.chat.completions.create({ model: "agent", messages, ...fields }, { headers });
  return {
    ...hosted,
    client,
    complete,
    async say(messages, fields?, headers?) {
      const { choices, berth } = await complete(messages, fields, headers);
      return { text: choices[0].message.content, ...berth };
    },
  };
}

/** A stream's text, and the error that ended it, if one did. */
export async function read(stream, onText = (_: string) => {}) {
  const seen = { text: "", chunks: [], error: undefined };
  try {
    for await (const chunk of await stream) {
      seen.chunks.push(chunk);
      seen.text += chunk.choices[0]?.delta.content ?? "";
      onText(seen.text);
    }
  } catch (error) {
    seen.error = error;
  }
  return seen;
}

/** The error of a call that is expected to be refused. */
export const failure = (call) =>
  call.then(
    () => expect.fail("It was not refused"),
    (error) => error,
  );
