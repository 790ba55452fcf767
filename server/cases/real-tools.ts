/** What a run may do outside Berth, for its owner to know first. */
import type { AgentVersion } from "../agents/agent-version";
import { findCurrentVersion } from "../agents/versions";
import type { Tx } from "../core/database";
import { named } from "../core/warnings";
import { plainName } from "../runtimes/model/tool";
import type { ModuleInfo } from "../runtimes/runtimes";

/** A case may name a tool as its server does, or as the model is told of it. */
export const namesTool = (names: string[], tool: string) =>
  names.some((name) => plainName(name) === plainName(tool));

/** These versions, and all that they may delegate to. */
async function withDelegates(tx: Tx, versions: AgentVersion[]): Promise<AgentVersion[]> {
  const all = [...versions];
  for (const { workspaceId, spec } of all) {
    for (const id of "delegateAgentIds" in spec.runtime ? spec.runtime.delegateAgentIds : []) {
      const child = all.some(({ agentId }) => agentId === id)
        ? null
        : await findCurrentVersion(tx, workspaceId, id);
      if (child) all.push(child);
    }
  }
  return all;
}

function warningOf({ spec: { name, runtime } }: AgentVersion, approved: string[], modules: ModuleInfo[]) {
  if (runtime.kind === "model") {
    const tools = runtime.tools.filter((tool) => !tool.needsApproval || namesTool(approved, tool.name));
    return tools.length > 0 ? [`${name} may call ${named("tool", tools)} for real.`] : [];
  }
  const isBuiltIn =
    runtime.kind === "module" && modules.some((each) => each.builtIn && each.name === runtime.name);
  return isBuiltIn ? [] : [`${name} runs code of its own, and whatever that calls is called for real.`];
}

export const warnOfRealTools = async (
  tx: Tx,
  versions: AgentVersion[],
  approved: string[],
  modules: ModuleInfo[],
) => (await withDelegates(tx, versions)).flatMap((version) => warningOf(version, approved, modules));
