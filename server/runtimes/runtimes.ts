import type { AgentSpec } from "@/lib/contracts/agent-spec";
import type { ProviderTest } from "@/lib/contracts/providers";
import type { Runtime } from "../tasks/runtime";
import { admitOutputModes, admitParts, admitTextFiles } from "./admit";
import { UnreadableFile } from "./files";
import { listMcpTools, type McpServerRow } from "./mcp/session";
import { modelRunner } from "./model/model-runner";
import type { ProviderRow } from "./model/providers";
import { testProvider } from "./model/test-provider";
import { loadModules, type ModuleInfo } from "./module/load-modules";
import { moduleRunner } from "./module/module-runner";
import { inspectRemote, type RemoteReport } from "./remote/inspect-remote";
import type { RemoteTarget } from "./remote/connection";
import { remoteRunner, type RemoteDeps } from "./remote/remote-runner";
import { profileOf, type Profile, type Runner } from "./runner";

export type { ModuleInfo, Profile, RemoteReport, RemoteTarget };

/** The three kinds of runtime as one. What tries another server throws an error that is fit for the owner. */
export interface Runtimes extends Runtime {
  profile(spec: AgentSpec): Profile & { chargesTokens: boolean };
  /** Throws `invalid` for an unknown module, its options, or an output schema. */
  checkSpec(spec: AgentSpec): Promise<void>;
  listModules(): ModuleInfo[];
  /** Lists the provider's models. With `model`, it also makes the call that an agent would. */
  testProvider(provider: ProviderRow, test?: ProviderTest): Promise<{ models: string[] }>;
  listMcpTools(server: McpServerRow): Promise<{ name: string; description: string }[]>;
  inspectRemote(target: RemoteTarget): Promise<RemoteReport>;
}

export async function createRuntimes(deps: RemoteDeps): Promise<Runtimes> {
  const modules = await loadModules(deps.config.BERTH_MODULES_DIR);

  function runnerFor({ runtime }: AgentSpec): Runner {
    switch (runtime.kind) {
      case "model":
        return modelRunner(deps, runtime);
      case "remote":
        return remoteRunner(deps, runtime);
      case "module":
        return moduleRunner(deps, runtime, modules);
    }
  }

  return {
    async *step(input, signal) {
      try {
        yield* runnerFor(input.agent.spec).step(input, signal);
      } catch (error) {
        if (!(error instanceof UnreadableFile)) throw error;
        yield { type: "reject", reason: error.message };
      }
    },
    admit({ spec }, parts, acceptedOutputModes) {
      const { defaults } = runnerFor(spec);
      const profile = profileOf(spec, defaults);
      admitParts(profile, parts);
      admitOutputModes(profile, acceptedOutputModes);
      // A runtime that takes anything passes files on as they are, so their charset is not its concern.
      if (!defaults.inputModes.includes("*/*")) admitTextFiles(parts);
    },
    abandon: async (agent, transcript) => runnerFor(agent.spec).abandon?.(agent, transcript),
    profile(spec) {
      const { defaults, chargesTokens = true } = runnerFor(spec);
      return { ...profileOf(spec, defaults), chargesTokens };
    },
    checkSpec: async (spec) => runnerFor(spec).check?.(),
    listModules: () => [...modules.values()].map(({ info }) => info),
    testProvider: (provider, test) => testProvider(deps, provider, test),
    listMcpTools: (server) => listMcpTools(deps, server),
    inspectRemote: (target) => inspectRemote(deps, target),
  };
}
