import { answerOf, caller, streamedText, userMessage } from "@/test/support/caller";
import { filePart, statusText } from "@/test/support/hosting";
import { stateOf } from "@/test/support/protocol/scripted";
import type { Driver, Reply, SendOptions } from "../driver";

const refused = (error): Reply => ({ ok: false, text: error.message });

const replyOf = (task): Reply => ({
  ok: ["COMPLETED", "INPUT_REQUIRED"].includes(stateOf(task)),
  text: stateOf(task) === "COMPLETED" ? answerOf(task) : statusText(task),
  files: (task.artifacts ?? [])
    .flatMap(({ parts }) => parts)
    .flatMap(({ raw }) => (raw ? [Buffer.from(raw, "base64")] : [])),
});

const a2a: Driver = {
  name: "A2A",
  via: "a2a",
  connect({ key }) {
    const agent = caller(key);
    let taskId: string;

    async function send(text: string, { file, retryKey, onText, stop }: SendOptions = {}, fields = {}) {
      const files = file ? [filePart(file.bytes, { filename: file.name, mediaType: file.mediaType })] : [];
      const params = { message: userMessage(text, { parts: [{ text }, ...files], ...fields }) };
      const headers = { "idempotency-key": retryKey };
      if (!onText) {
        const { task } = await agent.call("SendMessage", params, headers);
        taskId = task.id;
        return replyOf(task);
      }
      stop?.addEventListener("abort", () => agent.cancel(taskId));
      for await (const event of agent.stream("SendStreamingMessage", params, headers)) {
        if (event.task) taskId = event.task.id;
        if (streamedText([event])) onText(streamedText([event]));
      }
      return replyOf(await agent.getTask(taskId));
    }

    return {
      send: (text, options) => send(text, options).catch(refused),
      answer: (text) => send(text, {}, { taskId }).catch(refused),
      reach: (id) =>
        Promise.all(
          [agent.getTask(id), agent.send("Mine", { taskId: id }), agent.cancel(id)].map((attempt) =>
            attempt.then(replyOf, refused),
          ),
        ),
    };
  },
};

export default [a2a];
