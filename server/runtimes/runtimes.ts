import type { AgentSpec } from "@/lib/contracts/agent-spec";
import type { ProviderTest } from "@/lib/contracts/providers";
import type { Runtime } from "../tasks/runtime";
import { admitOutputModes, admitParts, admitTextFiles } from "./admit";
import { connectedRunner } from "./connected/connected-runner";
import { Connectors } from "./connected/connectors";
import { UnreadableFile } from "./files";
import { listMcpTools, type McpServerRow } from "./mcp/session";
import { modelRunner } from "./model/model-runner";
import type { ProviderRow } from "./model/read-provider";
import { testProvider } from "./model/test-provider";
import { loadModules, type ModuleInfo } from "./module/load-modules";
import { moduleRunner } from "./module/module-runner";
import { inspectRemote, type RemoteReport } from "./remote/inspect-remote";
import type { RemoteTarget } from "./remote/connection";
import { remoteRunner, type RemoteDeps } from "./remote/remote-runner";
import { profileOf, type Profile, type Runner } from "./runner";

export type { ModuleInfo, Profile, RemoteReport, RemoteTarget };

/** The four kinds of runtime as one. What tries another server throws an error that is fit for the owner. */
export interface Runtimes extends Runtime {
  /** Without `agentId`, what a connector has declared is left out. */
  profile(spec: AgentSpec, agentId?: string): Profile & { chargesTokens: boolean };
  /** Throws `invalid` for an unknown module, its options, or an output schema. */
  checkSpec(spec: AgentSpec): Promise<void>;
  listModules(): ModuleInfo[];
  connectors: Connectors;
  /** Lists the provider's models. With `model`, it also makes the call that an agent would. */
  testProvider(provider: ProviderRow, test?: ProviderTest): Promise<{ models: string[] }>;
  listMcpTools(server: McpServerRow): Promise<{ name: string; description: string }[]>;
  inspectRemote(target: RemoteTarget): Promise<RemoteReport>;
}

export async function createRuntimes(deps: RemoteDeps): Promise<Runtimes> {
  const modules = await loadModules(deps.config.BERTH_MODULES_DIR);
  const connectors = new Connectors();
  await connectors.loadProfiles(deps.db);

  function runnerFor({ spec: { runtime }, agentId }: { spec: AgentSpec; agentId?: string }): Runner {
    switch (runtime.kind) {
      case "model":
        return modelRunner(deps, runtime);
      case "remote":
        return remoteRunner(deps, runtime);
      case "module":
        return moduleRunner(deps, runtime, modules);
      case "connected":
        return connectedRunner(deps, runtime, connectors, agentId);
    }
  }

  return {
    async *step(input, signal) {
      try {
        yield* runnerFor(input.agent).step(input, signal);
      } catch (error) {
        if (!(error instanceof UnreadableFile)) throw error;
        yield { type: "reject", reason: error.message };
      }
    },
    admit(agent, parts, acceptedOutputModes) {
      const { defaults } = runnerFor(agent);
      const profile = profileOf(agent.spec, defaults);
      admitParts(profile, parts);
      admitOutputModes(profile, acceptedOutputModes);
      // A runtime that takes anything passes files on as they are, so their charset is not its concern.
      if (!defaults.inputModes.includes("*/*")) admitTextFiles(parts);
    },
    abandon: async (agent, transcript) => runnerFor(agent).abandon?.(agent, transcript),
    profile(spec, agentId) {
      const { defaults, chargesTokens = true } = runnerFor({ spec, agentId });
      return { ...profileOf(spec, defaults), chargesTokens: chargesTokens || !!spec.models?.length };
    },
    checkSpec: async (spec) => runnerFor({ spec }).check?.(),
    connectors,
    listModules: () => [...modules.values()].map(({ info }) => info),
    testProvider: (provider, test) => testProvider(deps, provider, test),
    listMcpTools: (server) => listMcpTools(deps, server),
    inspectRemote: (target) => inspectRemote(deps, target),
  };
}
