import { isDeepStrictEqual } from "node:util";
import type { RuntimeSpec } from "@/lib/contracts/agent-spec";
import type { AgentInput, RemoteInput } from "@/lib/contracts/agents";
import type { Actor } from "../accounts/actor";
import type { Tx } from "../core/database";
import type { Secrets } from "../core/secrets";
import { accessAfter } from "./saved-url";
import { readSpec } from "./versions";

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
  const kept = stored && { trusted: stored.trusted, sealed: stored.sealedToken };
  const { trusted, sealed } = accessAfter(secrets, actor, kept, auth && auth.token);
  return { ...urls, trusted, sealedToken: sealed };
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
  const access = await remoteAccessFor(tx, secrets, actor, { ...runtime, agentId });
  await tx.remoteAccess.upsert({ where: { agentId }, create: { agentId, ...access }, update: access });
}
