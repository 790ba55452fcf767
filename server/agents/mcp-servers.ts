import type { McpServerChange, McpServerInput } from "@/lib/contracts/mcp-servers";
import type { PageQuery } from "@/lib/contracts/route";
import { noSuch, type Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import type { McpServer } from "../core/generated/client";
import { newestFirst, toPage } from "../core/paging";
import type { Secrets } from "../core/secrets";
import { requireUnused } from "./references";
import { accessAfter } from "./saved-url";

const show = (secrets: Secrets, row: McpServer) => ({
  ...row,
  headerNames: row.sealedHeaders ? Object.keys(JSON.parse(secrets.open(row.sealedHeaders))) : [],
});

export const getMcpServer = async (db: Tx, { workspaceId }: Actor, id: string) =>
  (await db.mcpServer.findUnique({ where: { id, workspaceId } })) ?? noSuch("MCP server");

export async function listMcpServers({ db, secrets }: Core, { workspaceId }: Actor, query: PageQuery) {
  const rows = await db.mcpServer.findMany(newestFirst(query, { workspaceId }));
  return toPage(
    rows.map((row) => show(secrets, row)),
    query,
  );
}

export const createMcpServer = (
  { db, secrets }: Core,
  actor: Actor,
  { headers, ...fields }: McpServerInput,
) =>
  db.$transaction(async (tx) => {
    const { trusted, sealed } = accessAfter(secrets, actor, null, headers && JSON.stringify(headers));
    const row = await tx.mcpServer.create({
      data: { ...fields, workspaceId: actor.workspaceId, trusted, sealedHeaders: sealed },
    });
    await audit(tx, actor, "mcp-server.create", row.id, fields);
    return show(secrets, row);
  });

export const updateMcpServer = (
  { db, secrets }: Core,
  actor: Actor,
  id: string,
  { headers, ...fields }: McpServerChange,
) =>
  db.$transaction(async (tx) => {
    const before = await getMcpServer(tx, actor, id);
    const { url = before.url } = fields;
    const kept = url === before.url ? { trusted: before.trusted, sealed: before.sealedHeaders } : null;
    const { trusted, sealed } = accessAfter(secrets, actor, kept, headers && JSON.stringify(headers));
    // The URL is always written with its credential, so that two saves at once cannot mix theirs.
    const data = { ...fields, url, trusted, sealedHeaders: sealed };
    const row = await tx.mcpServer.update({ where: { id }, data });
    await audit(tx, actor, "mcp-server.update", id, { ...fields, name: row.name, newCredential: !!headers });
    return show(secrets, row);
  });

export const deleteMcpServer = ({ db }: Core, actor: Actor, id: string) =>
  db.$transaction(async (tx) => {
    const server = await getMcpServer(tx, actor, id);
    await requireUnused(tx, actor.workspaceId, server);
    await tx.mcpServer.deleteMany({ where: { id } });
    await audit(tx, actor, "mcp-server.delete", id, { name: server.name });
  });
