import type { ModuleRuntimeSpec } from "@/lib/contracts/agent-spec";
import type { Core } from "../../core/core";
import { invalid } from "../../core/errors";
import { anyMode, type Runner } from "../runner";
import type { Modules } from "./load-modules";
import { startOf } from "./protocol";
import { parseOptions, runModule } from "./run-module";
import { serveRun } from "./serve-run";

/** A module in the server: both sides of its run in one process. */
export function moduleRunner(core: Core, spec: ModuleRuntimeSpec, modules: Modules): Runner {
  const found = modules.get(spec.name.toLowerCase());

  function load() {
    if (found) return found;
    const known = [...modules.keys()].join(", ");
    throw invalid("runtime.name", `There is no module named ${spec.name}. This server has: ${known}`);
  }

  return {
    // An agent outlives a module that the operator takes away: it keeps a Card, and its tasks fail with the cause.
    defaults: found?.info ?? { inputModes: anyMode, outputModes: anyMode, skills: [] },
    // The built-in modules call no model. An operator's may.
    chargesTokens: !found?.info.builtIn,
    check: () => void parseOptions(load().module, spec.options),
    step(input, signal) {
      const { module, info, file } = load();
      const run = runModule(module, startOf(input, spec.options), signal, file);
      return serveRun(
        core,
        input,
        { inputModes: input.agent.spec.inputModes ?? info.inputModes },
        run,
        signal,
      );
    },
  };
}
