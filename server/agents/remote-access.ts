import { isDeepStrictEqual } from "node:util";
import { isSameAddress } from "@/lib/address";
import type { RuntimeSpec } from "@/lib/contracts/agent-spec";
import { describeAuth, type RemoteAuth, type RemoteInput } from "@/lib/contracts/agents";
import type { Actor } from "../accounts/actor";
import type { Tx } from "../core/database";
import type { RemoteAccess } from "../core/generated/client";
import type { Secrets } from "../core/secrets";
import type { Reach } from "./saved-url";
import { findCurrentVersion, readSpec } from "./versions";

/** A token URL has a trust of its own, since it can be changed while the agent's URLs stay. */
export type SavedAuth =
  Exclude<RemoteAuth, { type: "oauth" }> | (Extract<RemoteAuth, { type: "oauth" }> & { trusted: boolean });

type Sealed = Pick<RemoteAccess, "sealedToken" | "sealedAuth">;

export function openAuth(secrets: Secrets, access: Sealed | undefined): SavedAuth | undefined {
  if (access?.sealedToken) return { type: "bearer", token: secrets.open(access.sealedToken) };
  return access?.sealedAuth ? JSON.parse(secrets.open(access.sealedAuth)) : undefined;
}

const sealAuth = (secrets: Secrets, auth: SavedAuth | undefined): Sealed => ({
  sealedToken: auth?.type === "bearer" ? secrets.seal(auth.token) : null,
  sealedAuth: auth && auth.type !== "bearer" ? secrets.seal(JSON.stringify(auth)) : null,
});

/** As with any URL, the trust is that of whoever gave it first, whoever gives the next secret. */
function authAfter(
  actor: Actor,
  kept: SavedAuth | undefined,
  given: RemoteInput["auth"],
): SavedAuth | undefined {
  if (given === undefined) return kept;
  if (given?.type !== "oauth") return given ?? undefined;
  const isSameUrl = kept?.type === "oauth" && isSameAddress(kept.tokenUrl, given.tokenUrl);
  return { ...given, trusted: isSameUrl ? kept.trusted : actor.isAdmin };
}

interface Urls {
  url: string;
  endpoint?: string | null;
}

const isSameServer = (a: Urls, b: Urls) =>
  isSameAddress(a.url, b.url) && isSameAddress(a.endpoint, b.endpoint);

/** The one of an agent's rows that goes with a version's URLs. */
export const accessOf = (rows: RemoteAccess[], runtime: RuntimeSpec | undefined) =>
  rows.find((row) => runtime?.kind === "remote" && isSameServer(row, runtime));

type Given = Omit<RemoteInput, "kind">;

/** URLs that the agent has had before get back what was stored for them. The admin vouches for those they bring in. */
function accessAfter(
  secrets: Secrets,
  actor: Actor,
  rows: RemoteAccess[],
  current: RuntimeSpec | undefined,
  given: Given,
) {
  const stored = accessOf(rows, { ...given, kind: "remote" });
  const isCurrent = stored !== undefined && stored === accessOf(rows, current);
  return {
    stored,
    trusted: Boolean(stored?.trusted) || (actor.isAdmin && !isCurrent),
    auth: authAfter(actor, openAuth(secrets, stored), given.auth),
  };
}

/** What a remote agent would be reached with, were the actor to save these URLs. */
export async function remoteAccessFor(
  db: Tx,
  secrets: Secrets,
  actor: Actor,
  { agentId, ...given }: Given & { agentId?: string },
) {
  const current = agentId ? await findCurrentVersion(db, actor.workspaceId, agentId) : null;
  const rows = current ? await db.remoteAccess.findMany({ where: { agentId } }) : [];
  const { trusted, auth } = accessAfter(secrets, actor, rows, current?.spec.runtime, given);
  return { url: given.url, endpoint: given.endpoint ?? null, trusted, auth };
}

/** Whether the actor saved the first version with these URLs. In a rollback, the admin vouches for no others. */
export async function gaveUrls(
  db: Tx,
  actor: Actor,
  agentId: string,
  runtime: RuntimeSpec,
): Promise<boolean> {
  if (runtime.kind !== "remote") return false;
  const versions = await db.agentVersion.findMany({ where: { agentId }, orderBy: { number: "asc" } });
  const first = versions.find(({ spec }) => isDeepStrictEqual(readSpec(spec).runtime, runtime));
  return first?.authorEmail === actor.email;
}

const tokenUrlOf = (auth: RemoteInput["auth"]) => (auth?.type === "oauth" ? auth.tokenUrl : undefined);

export const urlsOf = (given: Given) => [given.url, given.endpoint, tokenUrlOf(given.auth)];

interface RemoteSave {
  agentId: string;
  current: RuntimeSpec | undefined;
  given: Given;
  isRollback: boolean;
  reach: Reach;
}

/** Returns its warnings. The caller holds the agent's lock. */
export async function saveRemoteAccess(
  tx: Tx,
  secrets: Secrets,
  actor: Actor,
  { agentId, current, given, isRollback, reach }: RemoteSave,
): Promise<string[]> {
  const { url, endpoint = null } = given;
  const rows = await tx.remoteAccess.findMany({ where: { agentId } });
  const { stored, trusted, auth } = accessAfter(secrets, actor, rows, current, given);
  const data = { agentId, url, endpoint, trusted, ...sealAuth(secrets, auth) };
  await (stored
    ? tx.remoteAccess.update({ where: { id: stored.id }, data })
    : tx.remoteAccess.create({ data }));

  const before = accessOf(rows, current);
  const authBefore = openAuth(secrets, before);
  const stays = before !== undefined && before === stored;
  const warnings = stays ? [] : [url, endpoint].flatMap((each) => reach({ url: each, trusted }));
  if (auth?.type === "oauth") {
    warnings.push(
      ...reach({ url: auth.tokenUrl, trusted: auth.trusted }, stays ? tokenUrlOf(authBefore) : null),
    );
  }
  if (auth) return warnings;

  const { host } = new URL(url);
  if (authBefore && stays) {
    warnings.push(
      `The agent loses its credentials (${describeAuth(authBefore)}), and calls ${host} with none.`,
    );
  } else if (isRollback && !stored) {
    warnings.push(
      `No credentials are stored for this version's URL. If ${host} asks for any, give them again.`,
    );
  } else if (authBefore && !stored) {
    warnings.push(
      `The agent calls ${host} with no credentials: those that it has (${describeAuth(authBefore)}) do not follow it to another address. A rollback brings them back.`,
    );
  }
  return warnings;
}
