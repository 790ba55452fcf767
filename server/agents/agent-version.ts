// Apart from its queries, since the types of `berth-a2a/module` reach it. With Prisma's among them, they take minutes to write.
import type { AgentSpec } from "@/lib/contracts/agent-spec";

export interface AgentVersion {
  agentId: string;
  workspaceId: string;
  /** Negative for a draft: see `revisionOf`. */
  number: number;
  spec: AgentSpec;
  /** Of a draft: the live version that it was begun from. */
  fromVersion?: number;
}
