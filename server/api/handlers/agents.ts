import type { agentRoutes } from "@/lib/contracts/agents";
import type { Actor } from "../../accounts/actor";
import { publishAgent, setRootAgent } from "../../agents/publication";
import { getAgent, listAgents, listVersions, requireAgent } from "../../agents/read-agents";
import { gaveUrls, remoteAccessFor } from "../../agents/remote-access";
import { createAgent, updateAgent } from "../../agents/save-agent";
import { findVersion } from "../../agents/versions";
import { invalid } from "../../core/errors";
import { attempt } from "../attempt";
import { cardOf } from "../card";
import { deleteAgent, previewAgentDeletion } from "../deletion";
import type { ApiDeps, Handlers } from "../handler";

export function agentHandlers(deps: ApiDeps): Handlers<typeof agentRoutes> {
  const { db, secrets, runtimes, auth } = deps;

  async function save(actor: Actor, id: string, input: Parameters<typeof updateAgent>[3]) {
    await runtimes.checkSpec(input);
    await updateAgent(deps, actor, id, input);
    auth.forget();
    return getAgent(deps, actor, id);
  }

  return {
    async createAgent({ actor, body }) {
      await runtimes.checkSpec(body);
      return getAgent(deps, actor, await createAgent(deps, actor, body));
    },
    listAgents: ({ actor, query }) => listAgents(deps, actor, query),
    getAgent: ({ actor, id }) => getAgent(deps, actor, id),
    updateAgent: ({ actor, id, body }) => save(actor, id, body),
    previewAgentDeletion: ({ actor, id }) => previewAgentDeletion(deps, actor, id),
    deleteAgent: ({ actor, id }) => deleteAgent(deps, actor, id),

    listAgentVersions: ({ actor, id, query }) => listVersions(deps, actor, id, query),
    async rollBackAgent({ actor, id, body }) {
      await requireAgent(db, actor, id);
      const earlier = await findVersion(db, id, body.version);
      if (!earlier) throw invalid("version", "The agent has no such version");
      const { number, spec } = earlier;
      const isAdmin = actor.isAdmin && (await gaveUrls(db, actor, id, spec.runtime));
      return save({ ...actor, isAdmin }, id, { ...spec, restoredVersion: number });
    },

    async publishAgent({ actor, id, body }) {
      await publishAgent(deps, actor, id, body.slug);
      auth.forget();
      return getAgent(deps, actor, id);
    },
    setRootAgent: ({ actor, body }) => setRootAgent(deps, actor, body.slug),

    previewCard: ({ body: { version, ...spec } }) => cardOf(deps, { number: version, spec }),
    listModules: () => ({ items: runtimes.listModules(), nextCursor: null }),
    async inspectRemote({ actor, body }) {
      const access = await remoteAccessFor(db, secrets, actor, body);
      return attempt(runtimes.inspectRemote({ ...access, streaming: body.streaming }));
    },
  };
}
