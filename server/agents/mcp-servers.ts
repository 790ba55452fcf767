import type { McpAuth, McpServerChange, McpServerInput } from "@/lib/contracts/mcp-servers";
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

/** `trusted` says that the admin gave its `tokenUrl`. A member may set one beside the admin's URL. */
export type SavedAuth = McpAuth & { trusted: boolean };

export const headersOf = (secrets: Secrets, row: Pick<McpServer, "sealedHeaders">): Record<string, string> =>
  row.sealedHeaders ? JSON.parse(secrets.open(row.sealedHeaders)) : {};

export const authOf = (secrets: Secrets, row: Pick<McpServer, "sealedAuth">): SavedAuth | null =>
  row.sealedAuth ? JSON.parse(secrets.open(row.sealedAuth)) : null;

function show(secrets: Secrets, row: McpServer) {
  const auth = authOf(secrets, row);
  return {
    ...row,
    headerNames: Object.keys(headersOf(secrets, row)),
    auth: auth && { type: auth.type, clientId: auth.clientId, tokenUrl: auth.tokenUrl, scope: auth.scope },
  };
}

/** The columns that belong to one URL. `kept` is null when the URL is new. */
function accessColumns(secrets: Secrets, actor: Actor, kept: McpServer | null, given: McpServerChange) {
  const { headers, auth } = given;
  const before = kept && { trusted: kept.trusted, sealed: kept.sealedHeaders };
  const { trusted, sealed } = accessAfter(secrets, actor, before, headers && JSON.stringify(headers));
  if (auth === undefined) return { trusted, sealedHeaders: sealed, sealedAuth: kept?.sealedAuth ?? null };

  const old = kept && authOf(secrets, kept);
  const isTrusted = old && old.tokenUrl === auth?.tokenUrl ? old.trusted : actor.isAdmin;
  const sealedAuth =
    auth && secrets.seal(JSON.stringify({ ...auth, trusted: isTrusted } satisfies SavedAuth));
  return { trusted, sealedHeaders: sealed, sealedAuth };
}

const audited = (auth: McpServerChange["auth"]) =>
  auth === undefined ? {} : { clientId: auth?.clientId ?? null, tokenUrl: auth?.tokenUrl ?? null };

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
  { headers, auth, ...fields }: McpServerInput,
) =>
  db.$transaction(async (tx) => {
    const access = accessColumns(secrets, actor, null, { headers, auth });
    const row = await tx.mcpServer.create({ data: { ...fields, ...access, workspaceId: actor.workspaceId } });
    await audit(tx, actor, "mcp-server.create", row.id, { ...fields, ...audited(auth) });
    return show(secrets, row);
  });

export const updateMcpServer = (
  { db, secrets }: Core,
  actor: Actor,
  id: string,
  { headers, auth, ...fields }: McpServerChange,
) =>
  db.$transaction(async (tx) => {
    const before = await getMcpServer(tx, actor, id);
    const { url = before.url } = fields;
    const access = accessColumns(secrets, actor, url === before.url ? before : null, { headers, auth });
    // The URL is always written with its credential, so that two saves at once cannot mix theirs.
    const row = await tx.mcpServer.update({ where: { id }, data: { ...fields, url, ...access } });
    await audit(tx, actor, "mcp-server.update", id, {
      ...fields,
      ...audited(auth),
      name: row.name,
      newCredential: !!(headers || auth),
    });
    return show(secrets, row);
  });

export const deleteMcpServer = ({ db }: Core, actor: Actor, id: string) =>
  db.$transaction(async (tx) => {
    const server = await getMcpServer(tx, actor, id);
    await requireUnused(tx, actor.workspaceId, server);
    await tx.mcpServer.deleteMany({ where: { id } });
    await audit(tx, actor, "mcp-server.delete", id, { name: server.name });
  });
