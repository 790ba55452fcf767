import type { PageQuery } from "@/lib/contracts/route";
import { noSuch, type Actor } from "../accounts/actor";
import { hintOf } from "../accounts/api-tokens";
import { audit } from "../accounts/audit";
import type { Core } from "../core/core";
import type { Db } from "../core/database";
import { newestFirst, toPage } from "../core/paging";
import { hashToken, newToken } from "../core/secrets";
import type { Warn } from "../core/warnings";
import { notifyConnectors } from "./connectors";
import { requireAgent } from "./read-agents";
import { findDraft, findVersion } from "./versions";

export const createConnectorToken = ({ db }: Core, actor: Actor, agentId: string, name: string, warn: Warn) =>
  db.$transaction(async (tx) => {
    const agent = await requireAgent(tx, actor, agentId);
    // Not refused: connecting first and changing the runtime then is how an agent moves with no gap.
    const versions = [
      await findVersion(tx, agentId, agent.version),
      await findDraft(tx, actor.workspaceId, agentId),
    ];
    if (!versions.some((version) => version?.spec.runtime.kind === "connected"))
      warn([
        `${agent.name} is not a connected agent, so a connector gets no work until its runtime is changed.`,
      ]);
    const token = newToken("connector");
    const row = await tx.connectorToken.create({
      data: { agentId, name, hint: hintOf(token), tokenHash: hashToken(token), authorEmail: actor.email },
    });
    await audit(tx, actor, "connector-token.create", row.id, { name, agentName: agent.name });
    return { ...row, token };
  });

export async function listConnectorTokens({ db }: Core, actor: Actor, agentId: string, query: PageQuery) {
  await requireAgent(db, actor, agentId);
  return toPage(await db.connectorToken.findMany(newestFirst(query, { agentId })), query);
}

/** Its connectors' rows go with it, so a replica that misses the notice cuts them off at its next beat. */
export const revokeConnectorToken = ({ db }: Core, actor: Actor, id: string) =>
  db.$transaction(async (tx) => {
    const where = { id, agent: { workspaceId: actor.workspaceId } };
    const { name, agent } =
      (await tx.connectorToken.findUnique({ where, include: { agent: true } })) ?? noSuch("connector token");
    await tx.connectorToken.deleteMany({ where: { id } });
    await audit(tx, actor, "connector-token.revoke", id, { name, agentName: agent.name });
    await notifyConnectors(tx, { type: "revoked", tokenId: id });
  });

export const findConnectorToken = (db: Db, token: string) =>
  db.connectorToken.findUnique({ where: { tokenHash: hashToken(token) }, include: { agent: true } });
