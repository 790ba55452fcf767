/** What a replica knows of connectors. server/connect/ holds their sockets, and keeps this up to date. */
import { EventEmitter } from "node:events";
import type { Json } from "@/lib/content";
import type { Db } from "../../core/database";
import type { Task } from "../../tasks/task";
import type { Run, RunStart } from "../module/protocol";
import type { Profile } from "../runner";
import type { Code } from "./protocol";

/** The line from one turn to its connector. */
export interface Relay {
  readonly code: Code;
  /** As last committed. */
  task(): Task;
  /** Starts the step's run, or takes it up. Either way its messages come from the first. */
  open(start: RunStart): Run<unknown>;
}

export class Connectors extends EventEmitter<{
  revoked: [tokenId: string];
  abandoned: [agentId: string, remoteTask: Json];
}> {
  /** By task. */
  readonly relays = new Map<string, Relay>();
  /** By agent. They are kept here, since a message is admitted without a query. */
  private readonly profiles = new Map<string, { profile: Profile; declaredAt: number }>();

  profileOf = (agentId: string) => this.profiles.get(agentId)?.profile;

  async loadProfiles(db: Db): Promise<void> {
    const all = await db.connectedAgent.findMany({ select: { agentId: true, declaredAt: true } });
    const changed = all.filter(
      (row) => this.profiles.get(row.agentId)?.declaredAt !== row.declaredAt.getTime(),
    );
    if (changed.length === 0) return;
    const rows = await db.connectedAgent.findMany({
      where: { agentId: { in: changed.map((row) => row.agentId) } },
    });
    for (const { agentId, profile, declaredAt } of rows)
      this.profiles.set(agentId, { profile: JSON.parse(profile), declaredAt: declaredAt.getTime() });
  }
}
