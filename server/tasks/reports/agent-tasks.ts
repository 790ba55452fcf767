/** An agent's tasks, as a change to the agent would find them. */
import { endedStates, type TaskState } from "@/lib/task-state";
import type { Via } from "@/lib/via";
import type { AgentVersion } from "../../agents/agent-version";
import { revisionOf } from "../../agents/versions";
import type { Tx } from "../../core/database";

const isOpen = { state: { notIn: [...endedStates] } };

/** Tasks go with their key, and a child task has its parent's. */
export const countDoomedTasks = async (db: Tx, agentId: string) => ({
  tasks: await db.task.count({ where: { agentId } }),
  openTasks: await db.task.count({ where: { agentId, ...isOpen } }),
  keptTasks: await db.task.count({ where: { agentId, key: { agentId: { not: agentId } } } }),
  childTasks: await db.task.count({ where: { agentId: { not: agentId }, key: { agentId } } }),
});

export const countEndedBefore = (db: Tx, agentId: string, before: Date) =>
  db.task.count({ where: { agentId, state: { in: [...endedStates] }, statusAt: { lt: before } } });

/** Whether any of the key's tasks came by another way in than these. */
export const hasTasksBesides = async (db: Tx, keyId: string, ways: Via[]) =>
  (await db.task.count({ where: { keyId, via: { notIn: ways } }, take: 1 })) > 0;

/** Those of the draft, or those of the live version. */
export const countTasksIn = (db: Tx, { agentId, number }: AgentVersion, states: TaskState[]) =>
  db.task.count({
    where: { agentId, state: { in: states }, draftRevision: revisionOf(number) ? { not: null } : null },
  });
