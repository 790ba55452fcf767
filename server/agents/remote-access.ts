import { isDeepStrictEqual } from "node:util";
import type { RuntimeSpec } from "@/lib/contracts/agent-spec";
import type { AgentInput, RemoteAuth, RemoteInput } from "@/lib/contracts/agents";
import type { Actor } from "../accounts/actor";
import type { Tx } from "../core/database";
import type { RemoteAccess } from "../core/generated/client";
import type { Secrets } from "../core/secrets";
import { readSpec } from "./versions";

/** A token URL has a trust of its own, since it can be changed while the agent's URLs stay. */
export type SavedAuth =
  Exclude<RemoteAuth, { type: "oauth" }> | (Extract<RemoteAuth, { type: "oauth" }> & { trusted: boolean });

type Sealed = Pick<RemoteAccess, "sealedToken" | "sealedAuth">;

export function openAuth(secrets: Secrets, access: Sealed | null): SavedAuth | undefined {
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
  const isSameUrl = kept?.type === "oauth" && kept.tokenUrl === given.tokenUrl;
  return { ...given, trusted: isSameUrl ? kept.trusted : actor.isAdmin };
}

/** What a remote agent would be reached with, were the actor to save these URLs. */
export async function remoteAccessFor(
  db: Tx,
  secrets: Secrets,
  actor: Actor,
  { agentId, url, endpoint, auth }: Omit<RemoteInput, "kind"> & { agentId?: string },
) {
  const urls = { url, endpoint: endpoint ?? null };
  const stored = agentId
    ? await db.remoteAccess.findUnique({
        where: { agentId, ...urls, agent: { workspaceId: actor.workspaceId } },
      })
    : null;
  const trusted = stored?.trusted ?? actor.isAdmin;
  return { ...urls, trusted, auth: authAfter(actor, openAuth(secrets, stored), auth) };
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

export async function saveRemoteAccess(
  tx: Tx,
  secrets: Secrets,
  actor: Actor,
  agentId: string,
  runtime: AgentInput["runtime"],
): Promise<void> {
  if (runtime.kind !== "remote") return void (await tx.remoteAccess.deleteMany({ where: { agentId } }));
  const { auth, ...urls } = await remoteAccessFor(tx, secrets, actor, { ...runtime, agentId });
  const access = { ...urls, ...sealAuth(secrets, auth) };
  await tx.remoteAccess.upsert({ where: { agentId }, create: { agentId, ...access }, update: access });
}
