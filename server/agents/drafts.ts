/** An agent's one draft: a version that only the keys which use drafts talk to. */
import type { AgentSpec } from "@/lib/contracts/agent-spec";
import type { Preconditions } from "@/lib/contracts/drafts";
import type { Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError } from "../core/errors";
import type { Warn } from "../core/warnings";
import { requireAgent } from "./read-agents";
import { resolveReferences } from "./references";
import { goLive, hasNewCredential, lockAgent, prepare, specOf, type Save } from "./save-agent";
import { isSameSpec, specChanges } from "./spec-changes";
import type { AgentVersion } from "./agent-version";
import { findDraft } from "./versions";

interface Ending extends Preconditions {
  /** The warnings for putting `spec` in the place of `replaced`. */
  consequences(tx: Tx, spec: AgentSpec, replaced: AgentVersion): Promise<string[]>;
  warn: Warn;
}

/** Not through Prisma, which would move the live agent's `updatedAt`. */
const setRevision = (tx: Tx, agentId: string, revision: number | null) =>
  tx.$executeRaw`UPDATE agents SET draft_revision = ${revision}::int WHERE id = ${agentId}::uuid`;

/** Its revisions stay, since tasks name them and a turn may still be running on one. */
async function endDraft(tx: Tx, agentId: string): Promise<void> {
  await setRevision(tx, agentId, null);
  await tx.remoteAccess.deleteMany({ where: { agentId, isDraft: true } });
}

async function nextRevision(tx: Tx, agentId: string): Promise<number> {
  const { _min } = await tx.agentVersion.aggregate({
    where: { agentId, number: { lt: 0 } },
    _min: { number: true },
  });
  return 1 - (_min.number ?? 0);
}

export async function requireDraft(db: Tx, actor: Actor, id: string): Promise<AgentVersion> {
  const { name } = await requireAgent(db, actor, id);
  const draft = await findDraft(db, actor.workspaceId, id);
  if (!draft)
    throw new BerthError("conflict", `${name} has no draft. It may have been promoted or discarded.`);
  return draft;
}

/** Saving what the draft already is makes no revision. */
export async function saveDraft(core: Core, actor: Actor, id: string, save: Save): Promise<void> {
  const { input } = save;
  // A first draft replaces nothing, so no key or task of the live version is touched.
  const consequences: Save["consequences"] = (tx, spec, before) =>
    save.consequences(tx, spec, before?.fromVersion ? before : undefined);
  const finish = await prepare(core, actor, { ...save, consequences }, "draft");
  await core.db.$transaction(async (tx) => {
    const { current, draft } = await lockAgent(tx, actor, id, input);
    const before = draft ?? current;
    const resolved = await resolveReferences(tx, actor.workspaceId, specOf(input), before.spec);
    const { spec } = resolved;
    // Whoever names the live version has seen it, so the draft no longer lags behind it.
    const fromVersion = input.baseVersion ?? draft?.fromVersion ?? current.number;
    const setsAuth = input.runtime.kind === "remote" && input.runtime.auth !== undefined;
    if (setsAuth || fromVersion !== draft?.fromVersion || !isSameSpec(spec, draft.spec)) {
      const revision = await nextRevision(tx, id);
      await tx.agentVersion.create({
        data: {
          agentId: id,
          number: -revision,
          spec: JSON.stringify(spec),
          fromVersion,
          authorEmail: actor.email,
        },
      });
      await setRevision(tx, id, revision);
      await audit(tx, actor, "agent.save-draft", id, {
        name: current.spec.name,
        revision,
        newCredential: hasNewCredential(input) || undefined,
        changes: specChanges(before.spec, spec),
      });
    }
    await finish(tx, id, resolved, before);
  });
}

/** Discarding a draft that is not there changes nothing. */
export const discardDraft = ({ db }: Core, actor: Actor, id: string, ending: Ending) =>
  db.$transaction(async (tx) => {
    const { current, draft } = await lockAgent(tx, actor, id, ending);
    if (!draft) return;
    await endDraft(tx, id);
    await audit(tx, actor, "agent.discard-draft", id, { name: current.spec.name, revision: -draft.number });
    ending.warn(await ending.consequences(tx, current.spec, draft));
  });

/** A save of the draft's fields, with its credentials, that also ends the draft. */
export async function promoteDraft(
  core: Core,
  actor: Actor,
  draft: AgentVersion,
  { baseVersion, baseRevision, ...save }: Preconditions & Omit<Save, "input">,
): Promise<void> {
  const { agentId: id, fromVersion } = draft;
  const revision = -draft.number;
  // The draft's URLs have the trust of whoever gave them. An admin who promotes them does not vouch for them.
  const finish = await prepare(core, { ...actor, isAdmin: false }, { ...save, input: draft.spec }, "promote");
  await core.db.$transaction(async (tx) => {
    const { current, draft: locked } = await lockAgent(tx, actor, id, { baseVersion, baseRevision });
    if (locked?.number !== draft.number)
      throw new BerthError("conflict", "Someone changed the draft while it was being checked. Try again.");
    const { spec, warnings } = await resolveReferences(tx, actor.workspaceId, draft.spec, draft.spec);
    const version = await goLive(tx, actor, current, spec);
    if (fromVersion !== current.number && version !== current.number) {
      warnings.push(
        `The draft was begun from version ${fromVersion}, and replaces version ${current.number}, which was saved since. Changes that it does not share are undone.`,
      );
    }
    await audit(tx, actor, "agent.promote", id, {
      name: spec.name,
      revision,
      version,
      changes: specChanges(current.spec, spec),
    });
    await finish(tx, id, { spec, warnings }, current);
    await endDraft(tx, id);
  });
}
