import type { AgentSpec } from "@/lib/contracts/agent-spec";
import { shownAuth } from "@/lib/contracts/agents";
import type { PageQuery } from "@/lib/contracts/route";
import { noSuch, type Actor } from "../accounts/actor";
import type { Core } from "../core/core";
import type { Prisma, Tx } from "../core/database";
import type { RemoteAccess } from "../core/generated/client";
import { newestFirst, toPage } from "../core/paging";
import { callersKeys } from "./active-keys";
import { accessOf, openAuth, rowsFor } from "./remote-access";
import { readSpec } from "./versions";

function shownAccess(secrets: Core["secrets"], rows: RemoteAccess[], { runtime }: AgentSpec) {
  const auth = openAuth(secrets, accessOf(rows, runtime));
  return { hasRemoteToken: auth !== undefined, remoteAuth: shownAuth.safeParse(auth).data ?? null };
}

async function findAgents(
  { db, config, secrets }: Core,
  args: Pick<Prisma.AgentFindManyArgs, "where" | "orderBy" | "take">,
) {
  const rows = await db.agent.findMany({
    ...args,
    omit: { retentionDays: true },
    include: { remoteAccess: true },
  });
  const ids = rows.map(({ id }) => id);
  const versions = await db.agentVersion.findMany({
    where: { OR: rows.map(({ id, version }) => ({ agentId: id, number: version })) },
  });
  const keys = await db.key.groupBy({
    by: "agentId",
    where: { agentId: { in: ids }, ...callersKeys() },
    _count: true,
  });
  return rows.flatMap((row) =>
    versions
      .filter(({ agentId }) => agentId === row.id)
      .map((version) => {
        const spec = readSpec(version.spec);
        return {
          ...row,
          ...spec,
          publicCardUrl: row.slug && `${config.a2aUrl}/agents/${row.slug}/`,
          ...shownAccess(secrets, rowsFor(row.remoteAccess, false), spec),
          activeKeys: keys.find(({ agentId }) => agentId === row.id)?._count ?? 0,
        };
      }),
  );
}

export const getAgent = async (core: Core, { workspaceId }: Actor, id: string) =>
  (await findAgents(core, { where: { id, workspaceId } }))[0] ?? noSuch("agent");

export const listAgents = async (core: Core, { workspaceId }: Actor, query: PageQuery) =>
  toPage(await findAgents(core, newestFirst(query, { workspaceId })), query);

export const requireAgent = async (db: Tx, { workspaceId }: Actor, id: string) =>
  (await db.agent.findUnique({ where: { id, workspaceId } })) ?? noSuch("agent");

export async function getDraft({ db, secrets }: Core, actor: Actor, agentId: string) {
  const revision = (await requireAgent(db, actor, agentId)).draftRevision ?? noSuch("draft");
  const { fromVersion, authorEmail, createdAt, ...row } =
    (await db.agentVersion.findFirst({ where: { agentId, number: -revision } })) ?? noSuch("agent");
  const spec = readSpec(row.spec);
  const access = rowsFor(await db.remoteAccess.findMany({ where: { agentId } }), true);
  return {
    ...spec,
    ...shownAccess(secrets, access, spec),
    hasOwnCredentials: accessOf(access, spec.runtime)?.isDraft ?? false,
    revision,
    fromVersion: fromVersion ?? noSuch("draft"),
    authorEmail,
    savedAt: createdAt,
  };
}

export async function listVersions(
  { db }: Core,
  actor: Actor,
  agentId: string,
  query: { cursor?: number; limit: number },
) {
  await requireAgent(db, actor, agentId);
  const rows = await db.agentVersion.findMany({
    where: { agentId, number: { gt: 0, lt: query.cursor } },
    orderBy: { number: "desc" },
    take: query.limit + 1,
  });
  return toPage(
    rows.map((row) => ({ ...row, id: row.number, spec: readSpec(row.spec) })),
    query,
  );
}
