import { connectMcp, mcpRevisions } from "@/test/support/mcp-client";
import type { Driver, Reply, SendOptions } from "../driver";

const refused = (error): Reply => ({ ok: false, text: error.message });

const replyOf = ({ isError, content }): Reply => ({
  ok: !isError,
  text: content[0].text,
  files: content.flatMap(({ resource }) => (resource ? [Buffer.from(resource.blob, "base64")] : [])),
});

const speaking = (revision: string): Driver => ({
  name: `MCP ${revision}`,
  via: "mcp",
  async connect({ url, key }) {
    const { ask, call } = await connectMcp(revision, key, { url: `${url}/mcp` });
    let taskId: string;

    async function send(message: string, { file, retryKey, onText, stop }: SendOptions = {}, more = {}) {
      const files = file && [
        { name: file.name, mimeType: file.mediaType, base64: file.bytes.toString("base64") },
      ];
      const onprogress = ({ message, _meta }) => _meta.berth.kind === "artifact" && onText(message);
      const options = { _meta: { berth: { idempotencyKey: retryKey } }, signal: stop };
      let result = await ask({ message, files, ...more }, onText ? { ...options, onprogress } : options);
      taskId = result._meta.berth.taskId;
      while (["submitted", "working"].includes(result._meta.berth.state))
        result = await call("get_task", { taskId });
      return replyOf(result);
    }

    return {
      send: (text, options) => send(text, options).catch(refused),
      answer: (text) => send(text, {}, { taskId }).catch(refused),
      reach: (taskId) =>
        Promise.all(
          [
            call("get_task", { taskId }),
            ask({ message: "Mine", taskId }),
            call("cancel_task", { taskId }),
          ].map((attempt) => attempt.then(replyOf, refused)),
        ),
    };
  },
});

export default mcpRevisions.map(speaking);
