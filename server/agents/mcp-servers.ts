import { isSameAddress } from "@/lib/address";
import type { McpAuth, McpServerChange, McpServerInput } from "@/lib/contracts/mcp-servers";
import type { PageQuery } from "@/lib/contracts/route";
import { noSuch, type Actor } from "../accounts/actor";
import { audit, changesOf } from "../accounts/audit";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import type { McpServer } from "../core/generated/client";
import { newestFirst, toPage } from "../core/paging";
import type { Secrets } from "../core/secrets";
import { listOf, type Warn } from "../core/warnings";
import { newHandle } from "./handles";
import { requireUnused, usedBy } from "./references";
import { accessAfter, checkReach } from "./saved-url";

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

const hasName = (names: string[], name: string) =>
  names.some((each) => each.toLowerCase() === name.toLowerCase());

function headersAfter(stored: Record<string, string>, { headers, keepHeaders }: McpServerChange) {
  if (!keepHeaders) return headers;
  const kept = Object.entries(stored).filter(
    ([name]) => hasName(keepHeaders, name) && !hasName(Object.keys(headers ?? {}), name),
  );
  return { ...Object.fromEntries(kept), ...headers };
}

/** The columns that belong to one address. `kept` is null when the address is new. */
function accessColumns(secrets: Secrets, actor: Actor, kept: McpServer | null, given: McpServerChange) {
  const { auth } = given;
  const headers = headersAfter(kept ? headersOf(secrets, kept) : {}, given);
  const before = kept && { trusted: kept.trusted, sealed: kept.sealedHeaders };
  const { trusted, sealed } = accessAfter(secrets, actor, before, headers && JSON.stringify(headers));
  if (auth === undefined) return { trusted, sealedHeaders: sealed, sealedAuth: kept?.sealedAuth ?? null };

  const old = kept && authOf(secrets, kept);
  const isTrusted = old && isSameAddress(old.tokenUrl, auth?.tokenUrl) ? old.trusted : actor.isAdmin;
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

export async function createMcpServer(
  core: Core,
  actor: Actor,
  input: McpServerInput & { handle?: string },
  warn: Warn,
) {
  const { headers, auth, ...fields } = input;
  const reach = await checkReach(core, actor, [fields.url, auth?.tokenUrl]);
  warn([...reach({ url: fields.url }), ...reach({ url: auth?.tokenUrl })]);
  return core.db.$transaction(async (tx) => {
    const access = accessColumns(core.secrets, actor, null, { headers, auth });
    const { workspaceId } = actor;
    const handle = await newHandle(tx, "mcp-server", workspaceId, fields, warn);
    const row = await tx.mcpServer.create({ data: { ...fields, ...access, workspaceId, handle } });
    await audit(tx, actor, "mcp-server.create", row.id, { ...fields, ...audited(auth) });
    return show(core.secrets, row);
  });
}

type Shown = ReturnType<typeof show>;

const lostCredentials = (before: Shown, after: Shown) => [
  ...before.headerNames.flatMap((name) => (hasName(after.headerNames, name) ? [] : `its header ${name}`)),
  ...(before.auth && !after.auth ? ["its OAuth client"] : []),
];

const settingsOf = ({ name, url, headerNames, auth }: Shown) => ({
  name,
  url,
  headerNames,
  clientId: auth?.clientId ?? null,
  tokenUrl: auth?.tokenUrl ?? null,
  scope: auth?.scope ?? null,
});

export async function updateMcpServer(
  core: Core,
  actor: Actor,
  id: string,
  change: McpServerChange,
  warn: Warn,
) {
  const { db, secrets } = core;
  const { headers, keepHeaders, auth, ...fields } = change;
  const reach = await checkReach(core, actor, [fields.url, auth?.tokenUrl]);
  return db.$transaction(async (tx) => {
    const before = show(secrets, await getMcpServer(tx, actor, id));
    const { url = before.url } = fields;
    const hasMoved = !isSameAddress(url, before.url);
    const access = accessColumns(secrets, actor, hasMoved ? null : before, change);
    // The URL is always written with its credential, so that two saves at once cannot mix theirs.
    const after = show(
      secrets,
      await tx.mcpServer.update({ where: { id }, data: { ...fields, url, ...access } }),
    );

    const warnings = [
      ...reach(after, before.url),
      ...reach({ url: auth?.tokenUrl }, hasMoved ? null : before.auth?.tokenUrl),
    ];
    const lost = listOf(lostCredentials(before, after));
    if (lost) {
      const why = hasMoved ? ": credentials do not follow it to another address" : "";
      warnings.push(`${before.name} loses ${lost}${why}.${await usedBy(tx, actor.workspaceId, id)}`);
    }
    warn(warnings);

    await audit(tx, actor, "mcp-server.update", id, {
      ...fields,
      ...audited(auth),
      name: after.name,
      newCredential: !!(headers || auth),
      changes: changesOf(settingsOf(before), settingsOf(after)),
    });
    return after;
  });
}

export const deleteMcpServer = ({ db }: Core, actor: Actor, id: string, warn: Warn) =>
  db.$transaction(async (tx) => {
    const { name } = await getMcpServer(tx, actor, id);
    const versions = await requireUnused(tx, actor.workspaceId, { id, name });
    if (versions) warn([`A rollback to ${versions} will be without the tools of ${name}.`]);
    await tx.mcpServer.deleteMany({ where: { id } });
    await audit(tx, actor, "mcp-server.delete", id, { name });
  });
