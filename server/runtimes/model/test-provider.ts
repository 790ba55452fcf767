import { agentSpec } from "@/lib/contracts/agent-spec";
import { modelSettings, type ProviderTest } from "@/lib/contracts/providers";
import type { Core } from "../../core/core";
import { withDeadline } from "../../core/deadline";
import { ModelCall } from "./call-model";
import { requireUsable } from "./conclude";
import { Conversation } from "./conversation";
import { ContentRefused } from "./failure";
import { listModels } from "./list-models";
import { openProvider, type Provider } from "./providers";
import type { ProviderRow } from "./read-provider";
import { Retries } from "./retry";
import { compileSchema } from "./structured-output";
import { openToolbox } from "./toolbox";

const timeoutMs = 120_000;
const message = { messageId: "test", role: "ROLE_USER" as const, parts: [{ text: "Say OK." }] };

/** The first call of a task, as an agent with these settings would make it. No tool is run. */
async function tryModel(
  core: Core,
  row: ProviderRow,
  provider: Provider,
  test: ProviderTest,
  signal: AbortSignal,
) {
  const spec = modelSettings.parse(test);
  const maxOutputTokens = agentSpec.shape.maxOutputTokens.parse(test.maxOutputTokens);
  if (spec.outputSchema) await compileSchema(spec.outputSchema);
  const user = {
    workspaceId: row.workspaceId,
    delegate: () => Promise.reject(new Error("A test runs no tool.")),
  };
  const { tools, close } = await openToolbox(core, spec, user, [], signal);
  try {
    const conversation = new Conversation([{ kind: "message", message }]);
    const sources = { spec, maxOutputTokens, conversation, memory: [], referencedTasks: [] };
    const call = new ModelCall(provider, { ...sources, tools: [...tools.values()] });
    const reply = await call.reply(signal, new Retries(false));
    if (reply.ending === "filtered") throw new Error("The model declined to answer. Check the instructions.");
    requireUsable(reply, maxOutputTokens, !!spec.outputSchema);
  } catch (error) {
    if (!(error instanceof ContentRefused)) throw error;
    // eslint-disable-next-line preserve-caught-error -- Its message is for a caller.
    throw new Error(`${error.detail ?? error.message} Even "Say OK." is refused, so check the instructions.`);
  } finally {
    close();
  }
}

export async function testProvider(core: Core, row: ProviderRow, test: ProviderTest = {}) {
  const idleMs = core.config.BERTH_MODEL_IDLE_SECONDS * 1000;
  const maxBytes = 32 * 2 ** 20;
  const provider = openProvider(core, row, { timeoutMs: test.model ? timeoutMs : 60_000, idleMs, maxBytes });
  const { model } = test;
  if (!model) return { models: await listModels(provider) };

  await withDeadline(timeoutMs, undefined, (signal) => tryModel(core, row, provider, test, signal));
  // The model answers, and that is the test. Not every server has a list.
  return { models: await listModels(provider).catch(() => [model]) };
}
