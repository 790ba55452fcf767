import type { JsonObject } from "@/lib/content";
import { buildCard } from "../a2a/cards/build-card";
import type { AgentVersion } from "../agents/agent-version";
import type { ApiDeps } from "./handler";

export const cardOf = (
  { config, runtimes }: ApiDeps,
  agent: Pick<AgentVersion, "number" | "spec"> & { agentId?: string },
  skillIds?: string[],
) =>
  buildCard(config, { agent, profile: runtimes.profile(agent.spec, agent.agentId), skillIds }) as JsonObject;
