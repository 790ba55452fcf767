import type { Tx } from "../core/database";
import type { Warn } from "../core/warnings";

export type HandleKind = "agent" | "provider" | "mcp-server";

/** Whoever gives out a workspace's handles does so alone, until the transaction ends. */
export const lockHandles = (tx: Tx, workspaceId: string) =>
  tx.$executeRaw`SELECT FROM workspaces WHERE id = ${workspaceId}::uuid FOR NO KEY UPDATE`;

/** "Café Help (EU)" gives `cafe-help-eu`. Empty for a name with no Latin letter or digit. */
const fromName = (name: string) =>
  (
    name
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? []
  ).join("-");

async function takenHandles(tx: Tx, kind: HandleKind, workspaceId: string, startsWith: string) {
  const query = { where: { workspaceId, handle: { startsWith } }, select: { handle: true } } as const;
  const rows = await (kind === "agent"
    ? tx.agent.findMany(query)
    : kind === "provider"
      ? tx.provider.findMany(query)
      : tx.mcpServer.findMany(query));
  return new Set(rows.map(({ handle }) => handle));
}

/** A handle that is taken is no error, since a script may copy a thing by posting what it got. */
export async function newHandle(
  tx: Tx,
  kind: HandleKind,
  workspaceId: string,
  { name, handle: wished }: { name: string; handle?: string },
  warn: Warn,
): Promise<string> {
  const stem = (wished ?? fromName(name)).slice(0, 48).replace(/-$/, "") || kind;
  await lockHandles(tx, workspaceId);
  const taken = await takenHandles(tx, kind, workspaceId, stem);
  let handle = wished ?? stem;
  for (let number = 2; taken.has(handle); number++) handle = `${stem}-${number}`;
  if (wished && handle !== wished) warn([`The handle ${wished} is taken, so ${name} has ${handle}.`]);
  return handle;
}
