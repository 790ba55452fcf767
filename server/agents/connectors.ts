/** The record of who is connected. All its times are on the database's clock. */
import type { Json } from "@/lib/content";
import type { Connector } from "@/lib/contracts/connectors";
import type { PageQuery } from "@/lib/contracts/route";
import type { Actor } from "../accounts/actor";
import type { Core } from "../core/core";
import { Prisma, type Db, type Tx } from "../core/database";
import { newestFirst, toPage } from "../core/paging";
import { requireAgent } from "./read-agents";

/** What a replica says of one of its sockets. */
export interface Presence extends Omit<Connector, "tokenName" | "connectedAt" | "seenAt"> {
  agentId: string;
  connectionId: string;
}

export type ConnectorNotice =
  | { type: "changed" }
  | { type: "revoked"; tokenId: string }
  | { type: "abandoned"; agentId: string; remoteTask: Json };

export const connectorChannel = "berth_connectors";

export const notifyConnectors = (tx: Tx, notice: ConnectorNotice) =>
  tx.$executeRaw`SELECT pg_notify(${connectorChannel}, ${JSON.stringify(notice)})`;

const inSeconds = (seconds: number) => Prisma.sql`now() + make_interval(secs => ${seconds}::float8)`;

/** The newest code says what the agent's Card shows. Older code that only connects again does not. */
async function declare(tx: Tx, { id, agentId, codeVersion }: Presence, profile: object): Promise<Date> {
  const [{ now }] = await tx.$queryRaw<[{ now: Date }]>`SELECT now()`;
  const isKnown = await tx.connector.count({ where: { id, codeVersion } });
  const declared = { profile: JSON.stringify(profile), declaredAt: now, seenAt: now };
  await tx.connectedAgent.upsert({
    where: { agentId },
    create: { agentId, ...declared },
    update: isKnown ? { seenAt: now } : declared,
  });
  await notifyConnectors(tx, { type: "changed" });
  return now;
}

/** Makes this socket the connector's own. It fails if the token has just been revoked. */
export const recordConnector = (db: Db, presence: Presence, profile: object, seconds: number) =>
  db.$transaction(async (tx) => {
    await tx.connectorToken.update({ where: { id: presence.tokenId }, data: { lastUsedAt: new Date() } });
    const now = await declare(tx, presence, profile);
    const row = { ...presence, seenAt: now, expiresAt: new Date(now.getTime() + seconds * 1000) };
    await tx.connector.upsert({ where: { id: presence.id }, create: row, update: row });
  });

/** It may come after the socket's end, as a leaving connector's last status does, and then changes nothing. */
export const updateConnector = (db: Db, presence: Presence, profile: object) =>
  db.$transaction(async (tx) => {
    const { id, connectionId, source, codeVersion, loadError } = presence;
    await tx.$executeRaw`
      UPDATE connected_agents a SET profile = ${JSON.stringify(profile)}, declared_at = now() FROM connectors c
      WHERE c.id = ${id}::uuid AND c.connection_id = ${connectionId}::uuid
        AND c.code_version <> ${codeVersion} AND a.agent_id = c.agent_id`;
    await tx.connector.updateMany({ where: { id, connectionId }, data: { source, codeVersion, loadError } });
    await notifyConnectors(tx, { type: "changed" });
  });

/** Keeps the connectors for so much longer. Gives the sockets that still have one: not revoked, expired or replaced. */
export async function renewConnectors(db: Db, presences: Presence[], seconds: number): Promise<Set<string>> {
  const rows = await db.$queryRaw<{ connectionId: string }[]>`
    WITH renewed AS (
      UPDATE connectors c SET state = p.state, running_turns = p."runningTurns", expires_at = ${inSeconds(seconds)},
        seen_at = CASE WHEN p.state = 'away' THEN seen_at ELSE now() END
      FROM jsonb_to_recordset(${JSON.stringify(presences)}::jsonb)
        AS p (id uuid, "connectionId" uuid, state text, "runningTurns" int)
      -- A beat that was overtaken by the socket's end changes nothing.
      WHERE c.id = p.id AND c.connection_id = p."connectionId" AND c.state <> 'away'
      RETURNING c.agent_id, c.connection_id
    ),
    seen AS (
      -- A row that is skipped is being given the same time by another replica.
      UPDATE connected_agents SET seen_at = now() WHERE agent_id IN (
        SELECT agent_id FROM connected_agents WHERE agent_id IN (SELECT agent_id FROM renewed)
        FOR NO KEY UPDATE SKIP LOCKED)
    )
    SELECT connection_id AS "connectionId" FROM renewed`;
  return new Set(rows.map(({ connectionId }) => connectionId));
}

export const forgetConnector = (db: Db, { id, connectionId }: Presence) =>
  db.connector.deleteMany({ where: { id, connectionId } });

/** For when connectors may have had nowhere to connect to: their time to come back starts now. */
export const reprieveConnectors = (db: Db, seconds: number) =>
  db.$executeRaw`UPDATE connectors SET expires_at = ${inSeconds(seconds)}`;

export const expireConnectors = (db: Db) => db.$executeRaw`DELETE FROM connectors WHERE expires_at <= now()`;

/** A relation: the connected agents that have had a connector and have none now, and when the last was heard. */
export const offlineAgents = Prisma.sql`(
  SELECT a.id AS agent_id, a.workspace_id, c.seen_at AS since
  FROM connected_agents c JOIN agents a ON a.id = c.agent_id
  JOIN agent_versions v ON v.agent_id = a.id AND v.number = a.version
  WHERE strpos(v.spec, '"runtime":{"kind":"connected"') > 0
    AND NOT EXISTS (SELECT FROM connectors WHERE agent_id = a.id))`;

/** How many turns the agent's connectors take between them. */
export async function countSeats(db: Db, agentId: string): Promise<number> {
  const { _sum } = await db.connector.aggregate({
    where: { agentId, state: "ready" },
    _sum: { turns: true },
  });
  return _sum.turns ?? 0;
}

export async function listConnectors({ db }: Core, actor: Actor, agentId: string, query: PageQuery) {
  await requireAgent(db, actor, agentId);
  const rows = await db.connector.findMany({ ...newestFirst(query, { agentId }), include: { token: true } });
  return toPage(
    rows.map((row) => ({ ...row, state: row.state as Connector["state"], tokenName: row.token.name })),
    query,
  );
}
