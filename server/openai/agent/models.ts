/** `/models`: a key has one, which is its agent. */
import type { AgentVersion } from "../../agents/agent-version";
import { OpenAiError } from "../errors";

export function modelOf({ agentId, spec: { name, description } }: AgentVersion) {
  const words = name.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu);
  // An id begins with the milliseconds at which it was made.
  const created = Math.floor(parseInt(agentId.slice(0, 13).replace("-", ""), 16) / 1000);
  return { id: words?.join("-") ?? agentId, object: "model", created, owned_by: "berth", name, description };
}

export function findModel(agent: AgentVersion, id: string) {
  const model = modelOf(agent);
  const wanted = id.trim().toLowerCase();
  if ([model.id, model.name.toLowerCase(), agent.agentId].includes(wanted)) return model;
  throw new OpenAiError(404, "model_not_found", `This key has one model, ${model.id}.`);
}
