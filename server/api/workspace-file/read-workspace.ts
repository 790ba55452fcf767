/** All that a file can say of a workspace, as it is stored now: by handle, and with its secrets open. */
import type { AgentSpec } from "@/lib/contracts/agent-spec";
import { remoteAuth } from "@/lib/contracts/agents";
import { mcpAuth } from "@/lib/contracts/mcp-servers";
import type { ModelPrices } from "@/lib/contracts/model-prices";
import { authOf, headersOf } from "../../agents/mcp-servers";
import { accessOf, openAuth, rowsFor } from "../../agents/remote-access";
import { readSpec } from "../../agents/versions";
import { definitionOf, inOrder } from "../../cases/stored-case";
import type { Tx } from "../../core/database";
import type { Secrets } from "../../core/secrets";
import { fromRow } from "../../triggers/trigger";

/** Not by the database, whose order depends on its locale. */
export const sortedBy = <Item>(items: Item[], keyOf: (item: Item) => string) =>
  items.toSorted((a, b) => Number(keyOf(a) > keyOf(b)) - Number(keyOf(a) < keyOf(b)));

const byHandle = <Row extends { handle: string }>(rows: Row[]) =>
  new Map(sortedBy(rows, ({ handle }) => handle).map((row) => [row.handle, row]));

/** A version goes on naming a delegate that has been deleted. */
function withoutDeleted(spec: AgentSpec, agents: { id: string }[]): AgentSpec {
  const { runtime } = spec;
  if (!("delegateAgentIds" in runtime)) return spec;
  const delegateAgentIds = runtime.delegateAgentIds.filter((id) => agents.some((agent) => agent.id === id));
  return { ...spec, runtime: { ...runtime, delegateAgentIds } };
}

async function readAgents(db: Tx, secrets: Secrets, workspaceId: string) {
  const where = { workspaceId };
  const agents = await db.agent.findMany({ where, include: { remoteAccess: true } });
  const versions = await db.$queryRaw<{ id: string; spec: string }[]>`
    SELECT a.id, v.spec FROM agents a JOIN agent_versions v ON v.agent_id = a.id AND v.number = a.version
    WHERE a.workspace_id = ${workspaceId}::uuid`;
  const triggers = await db.trigger.findMany({ where, orderBy: { id: "asc" } });
  const cases = await db.testCase.findMany({ where, orderBy: inOrder });

  return agents.flatMap(({ id, handle, remoteAccess }) => {
    const version = versions.find((each) => each.id === id);
    if (!version) return [];
    const spec = withoutDeleted(readSpec(version.spec), agents);
    const auth = openAuth(secrets, accessOf(rowsFor(remoteAccess, false), spec.runtime));
    return {
      id,
      handle,
      spec,
      auth: auth ? remoteAuth.parse(auth) : null,
      triggers: triggers
        .filter(({ agentId }) => agentId === id)
        .map((row) => ({ ...fromRow(row), secret: row.sealedSecret && secrets.open(row.sealedSecret) })),
      cases: cases
        .filter(({ agentId }) => agentId === id)
        .map((row) => ({ ...row, definition: definitionOf(row) })),
    };
  });
}

export async function readWorkspace(db: Tx, secrets: Secrets, workspaceId: string) {
  const agents = await readAgents(db, secrets, workspaceId);
  const providers = (await db.provider.findMany({ where: { workspaceId } })).map((row) => ({
    ...row,
    modelPrices: JSON.parse(row.modelPrices) as ModelPrices,
    apiKey: row.sealedApiKey && secrets.open(row.sealedApiKey),
  }));
  const mcpServers = (await db.mcpServer.findMany({ where: { workspaceId } })).map((row) => ({
    ...row,
    headers: headersOf(secrets, row),
    auth: mcpAuth.nullable().parse(authOf(secrets, row)),
  }));
  return { providers: byHandle(providers), mcpServers: byHandle(mcpServers), agents: byHandle(agents) };
}

export type Workspace = Awaited<ReturnType<typeof readWorkspace>>;
export type Section = keyof Workspace;
export type Stored<Name extends Section> = NonNullable<ReturnType<Workspace[Name]["get"]>>;
