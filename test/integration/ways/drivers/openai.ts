import OpenAI from "openai";
import type { Driver, Reply, SendOptions } from "../driver";

const refused = (error): Reply => ({ ok: false, text: error.message.replace(/[\da-f-]{36}/, "ID") });

const replyOf = (text: string): Reply => ({
  ok: true,
  text,
  files: [...text.matchAll(/;base64,([^)]*)\)/g)].map(([, raw]) => Buffer.from(raw, "base64")),
});

const openai: Driver = {
  name: "the OpenAI API",
  via: "openai",
  connect({ url, key }) {
    const client = new OpenAI({ baseURL: `${url}/openai/v1`, apiKey: key.key, maxRetries: 0 });
    const { completions } = client.chat;
    const cancel = (id: string) => client.post(`/chat/completions/${id}/cancel`);
    let messages = [];

    async function say(text: string, { file, retryKey, onText, stop }: SendOptions = {}) {
      const file_data = file && `data:${file.mediaType};base64,${file.bytes.toString("base64")}`;
      const files = file ? [{ type: "file", file: { filename: file.name, file_data } }] : [];
      const body = {
        model: "agent",
        messages: [...messages, { role: "user", content: [{ type: "text", text }, ...files] }],
      };
      const options = { headers: { "idempotency-key": retryKey } };
      const stream = onText && completions.stream(body, options).on("content", (piece) => onText(piece));
      stop?.addEventListener("abort", () => cancel(stream.currentChatCompletionSnapshot.id));
      const { choices } = await (stream?.finalChatCompletion() ?? completions.create(body, options));
      messages = [...body.messages, choices[0].message];
      return replyOf(choices[0].message.content);
    }

    return {
      send(text, options) {
        messages = [];
        return say(text, options).catch(refused);
      },
      answer: (text) => say(text).catch(refused),
      reach: (id) =>
        Promise.all(
          [completions.retrieve(`chatcmpl-${id}`), cancel(`chatcmpl-${id}`)].map((attempt) =>
            attempt.then(() => replyOf(""), refused),
          ),
        ),
    };
  },
};

export default [openai];
