import { isDeepStrictEqual } from "node:util";
import { isSameAddress } from "@/lib/address";
import type { RuntimeSpec } from "@/lib/contracts/agent-spec";
import { describeAuth, type RemoteAuth, type RemoteInput } from "@/lib/contracts/agents";
import type { Actor } from "../accounts/actor";
import type { Tx } from "../core/database";
import type { RemoteAccess } from "../core/generated/client";
import type { Secrets } from "../core/secrets";
import type { Reach } from "./saved-url";
import { findCurrentVersion, findDraft, readSpec } from "./versions";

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

export const isSameServer = (a: Urls, b: Urls) =>
  isSameAddress(a.url, b.url) && isSameAddress(a.endpoint, b.endpoint);

/** The one of an agent's rows that goes with a version's URLs. */
export const accessOf = (rows: RemoteAccess[], runtime: RuntimeSpec | undefined) =>
  rows.find((row) => runtime?.kind === "remote" && isSameServer(row, runtime));

/** The rows that a version may use. A draft's own come first, and stand in for the live ones at the same URLs. */
export const rowsFor = (rows: RemoteAccess[], isDraft: boolean) => [
  ...rows.filter((row) => isDraft && row.isDraft),
  ...rows.filter((row) => !row.isDraft),
];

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
  { agentId, forDraft, ...given }: Given & { agentId?: string; forDraft?: boolean },
) {
  const draft = agentId && forDraft ? await findDraft(db, actor.workspaceId, agentId) : null;
  const current = draft ?? (agentId ? await findCurrentVersion(db, actor.workspaceId, agentId) : null);
  const rows = current ? rowsFor(await db.remoteAccess.findMany({ where: { agentId } }), !!draft) : [];
  const { trusted, auth } = accessAfter(secrets, actor, rows, current?.spec.runtime, given);
  return { url: given.url, endpoint: given.endpoint ?? null, trusted, auth };
}

/** Whether the actor saved the first version or draft with these URLs. In a rollback, the admin vouches for no others. */
export async function gaveUrls(
  db: Tx,
  actor: Actor,
  agentId: string,
  runtime: RuntimeSpec,
): Promise<boolean> {
  if (runtime.kind !== "remote") return false;
  const versions = await db.agentVersion.findMany({
    where: { agentId },
    orderBy: [{ createdAt: "asc" }, { number: "asc" }],
  });
  const first = versions.find(({ spec }) => isDeepStrictEqual(readSpec(spec).runtime, runtime));
  return first?.authorEmail === actor.email;
}

type WithTokenUrl = { type: string; tokenUrl?: string } | null;

const tokenUrlOf = (auth?: WithTokenUrl) => auth?.tokenUrl;

export const urlsOf = (given: Urls & { auth?: WithTokenUrl }) => [
  given.url,
  given.endpoint,
  tokenUrlOf(given.auth),
];

export type SaveKind = "update" | "rollback" | "draft" | "promote";

interface RemoteSave {
  agentId: string;
  current: RuntimeSpec | undefined;
  given: Given;
  kind: SaveKind;
  reach: Reach;
}

/** Returns its warnings. The caller holds the agent's lock. */
export async function saveRemoteAccess(
  tx: Tx,
  secrets: Secrets,
  actor: Actor,
  { agentId, current, given, kind, reach }: RemoteSave,
): Promise<string[]> {
  const { url, endpoint = null } = given;
  const isDraft = kind === "draft";
  const rows = await tx.remoteAccess.findMany({ where: { agentId } });
  const usable = rowsFor(rows, isDraft || kind === "promote");
  const { stored, trusted, auth } = accessAfter(secrets, actor, usable, current, given);
  const own = rows.find((row) => row.isDraft === isDraft && isSameServer(row, given));
  const data = { agentId, url, endpoint, trusted, isDraft, ...sealAuth(secrets, auth) };
  // A draft that changes nothing keeps no copy, which its promotion would put over credentials rotated since.
  const borrows = isDraft && given.auth === undefined && trusted === stored?.trusted;
  if (own) await tx.remoteAccess.update({ where: { id: own.id }, data });
  else if (!borrows) await tx.remoteAccess.create({ data });

  const before = accessOf(rowsFor(rows, isDraft), current);
  const authBefore = openAuth(secrets, before);
  const stays = before !== undefined && isSameServer(before, given);
  const warnings = stays ? [] : [url, endpoint].flatMap((each) => reach({ url: each, trusted }));
  if (auth?.type === "oauth") {
    warnings.push(
      ...reach({ url: auth.tokenUrl, trusted: auth.trusted }, stays ? tokenUrlOf(authBefore) : null),
    );
  }
  if (auth) return warnings;

  const { host } = new URL(url);
  const subject = isDraft ? "The draft" : "The agent";
  if (authBefore && stays) {
    warnings.push(
      `${subject} loses its credentials (${describeAuth(authBefore)}), and calls ${host} with none.`,
    );
  } else if (kind === "rollback" && !stored) {
    warnings.push(
      `No credentials are stored for this version's URL. If ${host} asks for any, give them again.`,
    );
  } else if (authBefore && (!stored || (kind === "promote" && !own))) {
    warnings.push(
      `${subject} calls ${host} with no credentials: those that it has (${describeAuth(authBefore)}) do not follow it to another address.${isDraft ? "" : " A rollback brings them back."}`,
    );
  }
  return warnings;
}
