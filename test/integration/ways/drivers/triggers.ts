import { textOf } from "@/lib/content";
import { isAtRest } from "@/lib/task-state";
import { eventually } from "@/test/support/berth";
import type { Driver, Reply, SendOptions } from "../driver";

const refused = (error): Reply => ({ ok: false, text: error.message });

/** Nobody waits for a trigger's task, so it is its owner who reads the outcome. */
async function outcomeOf(api, id: string): Promise<Reply> {
  const read = () => api.getTask({ params: { id } });
  await eventually(async () => isAtRest((await read()).state), { everyMs: 20 });
  const { state, artifacts, statusMessage } = await read();
  const ok = state === "completed";
  return { ok, text: textOf(ok ? artifacts.flatMap(({ parts }) => parts) : (statusMessage?.parts ?? [])) };
}

const unattended = "Nobody waits for the task";
const lacks = {
  stream: unattended,
  question: unattended,
  cancel: unattended,
  "file out": unattended,
  "task ids": "A trigger only ever opens tasks",
};

function bodyOf(text: string, file: SendOptions["file"]) {
  if (!file) return text;
  const form = new FormData();
  form.set("text", text);
  form.set("file", new File([new Uint8Array(file.bytes)], file.name, { type: file.mediaType }));
  return form;
}

const webhook: Driver = {
  name: "an inbound webhook",
  via: "webhook",
  lacks,
  async connect({ key, owner: { api } }) {
    const body = { name: "Hook", kind: "webhook", keyId: key.id } as const;
    const { url } = await api.createTrigger({ params: { id: key.agentId }, body });

    async function send(text: string, { file, retryKey }: SendOptions = {}) {
      const headers = retryKey ? { "webhook-id": retryKey } : {};
      const response = await fetch(url, { method: "POST", headers, body: bodyOf(text, file) });
      const { taskId, error } = await response.json();
      return response.ok ? outcomeOf(api, taskId) : refused(error);
    }
    return { send: (text, options) => send(text, options).catch(refused) };
  },
};

const schedule: Driver = {
  name: "a schedule",
  via: "schedule",
  lacks: { ...lacks, "file in": "Its message is text", retry: "It has no sender to try again" },
  async connect({ key, owner: { api } }) {
    const params = await api.createTrigger({
      params: { id: key.agentId },
      body: {
        name: "Clock",
        kind: "schedule",
        cron: "@yearly",
        message: "None",
        enabled: false,
        keyId: key.id,
      },
    });

    async function send(message: string) {
      await api.updateTrigger({ params, body: { message } });
      return outcomeOf(api, (await api.runTrigger({ params })).taskId);
    }
    return { send: (text) => send(text).catch(refused) };
  },
};

export default [webhook, schedule];
