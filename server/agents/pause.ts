import type { Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import type { Core } from "../core/core";
import { named, type Warn } from "../core/warnings";
import { requireAgent } from "./read-agents";
import { agentsUsing } from "./references";

/** Pausing a paused agent changes nothing, as does resuming one that runs. */
export const pauseAgent = ({ db }: Core, actor: Actor, id: string, warn: Warn) =>
  db.$transaction(async (tx) => {
    const { name } = await requireAgent(tx, actor, id);
    const { count } = await tx.agent.updateMany({
      where: { id, pausedAt: null },
      data: { pausedAt: new Date() },
    });
    if (count === 0) return;
    const parents = await agentsUsing(tx, actor.workspaceId, id);
    if (parents.length > 0)
      warn([`While ${name} is paused, ${named("agent", parents)} cannot delegate to it.`]);
    await audit(tx, actor, "agent.pause", id, { name });
  });

export const resumeAgent = ({ db }: Core, actor: Actor, id: string) =>
  db.$transaction(async (tx) => {
    const { name } = await requireAgent(tx, actor, id);
    const { count } = await tx.agent.updateMany({
      where: { id, pausedAt: { not: null } },
      data: { pausedAt: null },
    });
    if (count > 0) await audit(tx, actor, "agent.resume", id, { name });
  });
