import { z } from "zod";
import type { Part } from "@/lib/content";
import type { ModuleRuntimeSpec } from "@/lib/contracts/agent-spec";
import type { Core } from "../../core/core";
import { invalid, parse } from "../../core/errors";
import { readText, withBytes } from "../files";
import { isAmong } from "../media-types";
import { anyMode, type Runner } from "../runner";
import type { AgentModule } from "./api";
import { checkEvent } from "./check-event";
import type { Modules } from "./load-modules";

function parseOptions({ options: schema }: AgentModule, { options = {} }: ModuleRuntimeSpec): unknown {
  if (!schema) return options;
  // Nested as in an agent's spec, so that an error names the field as the owner sent it.
  const spec = z.object({ runtime: z.object({ options: schema }) });
  return parse(spec, { runtime: { options } }).runtime.options;
}

export function moduleRunner(core: Core, spec: ModuleRuntimeSpec, modules: Modules): Runner {
  const found = modules.get(spec.name.toLowerCase());

  function load() {
    if (found) return { options: parseOptions(found.module, spec), ...found };
    const known = [...modules.keys()].join(", ");
    throw invalid("runtime.name", `There is no module named ${spec.name}. This server has: ${known}`);
  }

  return {
    // An agent outlives a module that the operator takes away: it keeps a Card, and its tasks fail with the cause.
    defaults: found?.info ?? { inputModes: anyMode, outputModes: anyMode, skills: [] },
    // The built-in modules call no model. An operator's may.
    chargesTokens: !found?.info.builtIn,
    check: () => void load(),
    async *step({ agent, ...input }, signal) {
      const { module, info, options } = load();
      const { messages, acceptedOutputModes: accepted } = input;
      const fetched = (file: Part) => withBytes(core, file, agent.spec.inputModes ?? info.inputModes, signal);
      const events = module.run({
        parts: messages.flatMap(({ parts }) => parts),
        options,
        signal,
        accepts: (mediaType) => accepted.length === 0 || isAmong(mediaType, accepted),
        readBytes: async (file) => Buffer.from((await fetched(file)).raw ?? "", "base64"),
        readText: async (file) => file.text ?? readText(await fetched(file), agent.workspaceId, signal),
        ...input,
      });
      for await (const event of events) yield checkEvent(event);
    },
  };
}
