import type { keyRoutes } from "@/lib/contracts/keys";
import { noSuch, type Actor } from "../../accounts/actor";
import { requireAgent } from "../../agents/read-agents";
import { findVersion, numberFor } from "../../agents/versions";
import { invalid } from "../../core/errors";
import { newestFirst, toPage } from "../../core/paging";
import {
  distrustIssuer,
  revokeKey,
  rotateKey,
  setInspector,
  trustIssuer,
  updateKey,
} from "../../keys/change-key";
import { createChatLink, deleteChatLink } from "../../keys/chat-link";
import { issueKey } from "../../keys/issue-key";
import { getKey, listKeys } from "../../keys/read-keys";
import { strandedTriggers } from "../../triggers/trigger-keys";
import { cardOf } from "../card";
import type { ApiDeps, Handlers } from "../handler";

type KeyOfAgent = { agentId: string; usesDraft?: boolean };

export function keyHandlers(deps: ApiDeps): Handlers<typeof keyRoutes> {
  const { db, auth, runtimes, signing } = deps;

  /** This replica acts on a change at once. The others' caches expire within a second. */
  const applied = <Changed>(change: Promise<Changed>) => change.finally(() => auth.forget());

  const withWebhookSecret = <Key extends { secretHash: string }>(key: Key) => ({
    ...key,
    webhookSecret: signing.webhookSecret(key.secretHash),
  });

  const versionOf = async (actor: Actor, key: KeyOfAgent) =>
    (await findVersion(db, key.agentId, numberFor(key, await requireAgent(db, actor, key.agentId)))) ??
    noSuch("agent");

  async function checkSkills(actor: Actor, key: KeyOfAgent, skillIds: string[] = []): Promise<void> {
    const known = runtimes
      .profile((await versionOf(actor, key)).spec, key.agentId)
      .skills.map(({ id }) => id);
    const unknown = skillIds.findIndex((id) => !known.includes(id));
    if (unknown >= 0)
      throw invalid(`skillIds[${unknown}]`, `Must be one of the agent's skills: ${known.join(", ")}`);
  }

  return {
    async issueKey({ actor, id, body }) {
      await checkSkills(actor, { ...body, agentId: id }, body.skillIds);
      return withWebhookSecret(await applied(issueKey(deps, actor, id, body)));
    },
    listKeys: ({ actor, query }) => listKeys(deps, actor, query),
    async listAgentKeys({ actor, id, query }) {
      await requireAgent(db, actor, id);
      return listKeys(deps, actor, { ...query, agentId: id });
    },
    getKey: ({ actor, id }) => getKey(db, actor, id),
    async updateKey({ actor, id, body, warn }) {
      await checkSkills(actor, { ...(await getKey(db, actor, id)), ...body }, body.skillIds);
      return applied(updateKey(deps, actor, id, body, warn));
    },
    async revokeKey({ actor, id, warn }) {
      warn(await strandedTriggers(db, actor, id));
      return applied(revokeKey(deps, actor, id));
    },
    rotateKey: ({ actor, id, body, warn }) =>
      applied(rotateKey(deps, actor, id, body, warn)).then(withWebhookSecret),
    async getKeyCard({ actor, id }) {
      const key = await getKey(db, actor, id);
      return cardOf(deps, await versionOf(actor, key), key.skillIds);
    },

    createChatLink: ({ actor, id, warn }) => applied(createChatLink(deps, actor, id, warn)),
    deleteChatLink: ({ actor, id }) => applied(deleteChatLink(deps, actor, id)),

    trustIssuer: ({ actor, id, body, warn }) => applied(trustIssuer(deps, actor, id, body, warn)),
    distrustIssuer: ({ actor, id }) => applied(distrustIssuer(deps, actor, id)),

    setInspector: ({ actor, id, body }) => applied(setInspector(deps, actor, id, body.minutes)),
    async listExchanges({ actor, id, query }) {
      await getKey(db, actor, id);
      const rows = await db.wireExchange.findMany(newestFirst(query, { keyId: id, kind: query.kind }));
      return toPage(
        rows.map((row) => ({ ...row, record: JSON.parse(row.record) })),
        query,
      );
    },
  };
}
