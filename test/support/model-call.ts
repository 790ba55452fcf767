/** Calls a stand-in as a step would, with no database. */
import { modelSettings } from "@/lib/contracts/providers";
import { createOutbound } from "@/server/core/outbound";
import { createSecrets } from "@/server/core/secrets";
import { ModelCall } from "@/server/runtimes/model/call-model";
import { Conversation } from "@/server/runtimes/model/conversation";
import { openProvider } from "@/server/runtimes/model/providers";
import { choiceFor } from "./model-agent";
import { startModelServer, type ModelServerOptions } from "./model-server";

export const core = {
  config: { BERTH_MODEL_IDLE_SECONDS: 60 },
  secrets: createSecrets("s".repeat(32)),
  outbound: createOutbound({ BERTH_ALLOW_NETWORKS: [] }),
};

export const limits = { timeoutMs: 60_000, idleMs: 60_000, maxBytes: 1e6 };

export const heard = (...parts) => ({
  kind: "message",
  message: {
    role: "ROLE_USER",
    parts: parts.map((part) => (typeof part === "string" ? { text: part } : part)),
  },
});

/** The reply, with all of its notes. */
export async function callOn(provider, { transcript = [heard("Hi")], tools = [], memory = [], ...settings }) {
  const call = new ModelCall(provider, {
    spec: modelSettings.parse(settings),
    maxOutputTokens: 4096,
    tools,
    memory: memory.map((each) => new Conversation(each)),
    referencedTasks: [],
    conversation: new Conversation(transcript),
  }).run(new AbortController().signal);
  const notes = [];
  for (;;) {
    const { done, value } = await call.next();
    if (done) return { ...value, notes: [...notes, ...value.notes] };
    if (value.type === "note") notes.push(value.note);
  }
}

export async function standIn(options: ModelServerOptions, fields = {}) {
  const model = await startModelServer(undefined, { apiKey: "key-1", ...options });
  const [chosen, name] = choiceFor(options.service);
  const sealedApiKey = core.secrets.seal("key-1");
  const row = { name: "P", baseUrl: model.baseUrl, sealedApiKey, trusted: true, ...chosen, ...fields };
  return {
    model,
    row,
    name,
    sent: () => model.requests.at(-1).body,
    call: (settings = {}, changedRow = {}, changedLimits = {}) =>
      callOn(openProvider(core, { ...row, ...changedRow }, { ...limits, ...changedLimits }), {
        model: name,
        ...settings,
      }),
  };
}
