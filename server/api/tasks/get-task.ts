import type { PageQuery } from "@/lib/contracts/route";
import { noSuch, type Actor } from "../../accounts/actor";
import { findVersion } from "../../agents/versions";
import { heldBy } from "../../billing/account";
import { allButRaw } from "../../files/refs";
import { findFamily } from "../../tasks/reports/summaries";
import { artifactsOf, historyOf, receiptOf } from "../../tasks/view";
import type { ApiDeps } from "../handler";
import { withNames } from "../names";
import { withoutBytes } from "./files";
import { listTasks } from "./list-tasks";

export async function getTask({ db, tasks }: ApiDeps, { workspaceId }: Actor, id: string) {
  const task = await tasks.get({ workspaceId }, id);
  const family = await withNames(db, await findFamily(db, id));
  const receipt = receiptOf(task);
  const { state, at } = task.status;
  const { message, history, artifacts, awaitedCall } = await tasks.files.withContent(
    workspaceId,
    {
      message: task.status.message,
      history: historyOf(task),
      artifacts: artifactsOf(task),
      awaitedCall: task.awaitedCall,
    },
    { only: allButRaw },
  );
  return {
    ...(family.find((each) => each.id === id) ?? noSuch("task")),
    // The row was read later, and may have moved on.
    state,
    statusAt: new Date(at),
    seq: task.seq,
    agentVersion: (await findVersion(db, task.origin.agentId, task.version))?.fromVersion ?? task.version,
    statusMessage: message ? withoutBytes(message) : null,
    history: history.map(withoutBytes),
    artifacts: artifacts.map(withoutBytes),
    reason: task.stop?.reason ?? null,
    cause: task.stop?.cause ?? null,
    receipt,
    totalCostMicroUsd: receipt.costMicroUsd,
    heldMicroUsd: heldBy(task.account),
    awaitedCall,
    identity: task.identity,
    children: family.filter(({ parentId }) => parentId === id),
  };
}

export async function listApprovals({ db, tasks }: ApiDeps, actor: Actor, query: PageQuery) {
  const waiting = await listTasks(db, actor, { ...query, state: ["auth-required"] });
  const items = [];
  for (const task of waiting.items) {
    const { awaitedCall: call } = await tasks.get({ workspaceId: actor.workspaceId }, task.id);
    if (call) items.push({ task, call: await tasks.files.withContent(actor.workspaceId, call) });
  }
  return { ...waiting, items };
}
