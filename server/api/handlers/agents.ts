import type { agentRoutes } from "@/lib/contracts/agents";
import type { Actor } from "../../accounts/actor";
import { pauseAgent, resumeAgent } from "../../agents/pause";
import { publishAgent, setRootAgent } from "../../agents/publication";
import { getAgent, listAgents, listVersions, requireAgent } from "../../agents/read-agents";
import { gaveUrls, remoteAccessFor } from "../../agents/remote-access";
import { createAgent, updateAgent, type Save } from "../../agents/save-agent";
import { findVersion } from "../../agents/versions";
import { invalid } from "../../core/errors";
import { attempt } from "../attempt";
import { cardOf } from "../card";
import { consequencesOf } from "../consequences";
import { deleteAgent, previewAgentDeletion } from "../deletion";
import type { ApiDeps, Handlers } from "../handler";

export function agentHandlers(deps: ApiDeps): Handlers<typeof agentRoutes> {
  const { db, secrets, runtimes, auth } = deps;
  const consequences = consequencesOf(deps);

  /** This replica acts on a change at once. */
  async function applied(actor: Actor, id: string, change: Promise<void>) {
    await change;
    auth.forget();
    return getAgent(deps, actor, id);
  }

  async function update(actor: Actor, id: string, save: Omit<Save, "consequences">) {
    await runtimes.checkSpec(save.input);
    return applied(actor, id, updateAgent(deps, actor, id, { ...save, consequences }));
  }

  return {
    async createAgent({ actor, body, warn }) {
      await runtimes.checkSpec(body);
      const id = await createAgent(deps, actor, { input: body, consequences, warn }, body.handle);
      return getAgent(deps, actor, id);
    },
    listAgents: ({ actor, query }) => listAgents(deps, actor, query),
    getAgent: ({ actor, id }) => getAgent(deps, actor, id),
    updateAgent: ({ actor, id, body, warn }) => update(actor, id, { input: body, warn }),
    previewAgentDeletion: ({ actor, id }) => previewAgentDeletion(deps, actor, id),
    deleteAgent: ({ actor, id, warn }) => deleteAgent(deps, actor, id, warn),

    listAgentVersions: ({ actor, id, query }) => listVersions(deps, actor, id, query),
    async rollBackAgent({ actor, id, body: { version, providerId }, warn }) {
      await requireAgent(db, actor, id);
      const restored = await findVersion(db, id, version);
      if (!restored) throw invalid("version", "The agent has no such version");
      const { spec } = restored;
      const runtime =
        spec.runtime.kind === "model" && providerId ? { ...spec.runtime, providerId } : spec.runtime;
      const isAdmin = actor.isAdmin && (await gaveUrls(db, actor, id, runtime));
      return update({ ...actor, isAdmin }, id, { input: { ...spec, runtime }, restored, warn });
    },

    pauseAgent: ({ actor, id, warn }) => applied(actor, id, pauseAgent(deps, actor, id, warn)),
    resumeAgent: ({ actor, id }) => applied(actor, id, resumeAgent(deps, actor, id)),
    publishAgent: ({ actor, id, body, warn }) =>
      applied(actor, id, publishAgent(deps, actor, id, body.slug, warn)),
    setRootAgent: ({ actor, body }) => setRootAgent(deps, actor, body.slug),

    async previewCard({ actor, body: { version, agentId, ...spec } }) {
      if (agentId) await requireAgent(db, actor, agentId);
      return cardOf(deps, { number: version, spec, agentId });
    },
    listModules: () => ({ items: runtimes.listModules(), nextCursor: null }),
    async inspectRemote({ actor, body }) {
      const access = await remoteAccessFor(db, secrets, actor, body);
      return attempt(runtimes.inspectRemote({ ...access, streaming: body.streaming }));
    },
  };
}
