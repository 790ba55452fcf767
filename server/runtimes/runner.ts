import type { AgentSpec, Skill } from "@/lib/contracts/agent-spec";
import type { Runtime } from "../tasks/runtime";

/** What an agent's Card says that it takes, gives and does. */
export interface Profile {
  inputModes: string[];
  outputModes: string[];
  skills: Skill[];
}

/** One kind of runtime, set up for one agent. */
export interface Runner extends Pick<Runtime, "step">, Partial<Pick<Runtime, "abandon">> {
  /** Holds wherever the agent's spec is silent. */
  defaults: Profile;
  /** False where no step ever reports tokens, so that their prices cannot apply. */
  chargesTokens?: boolean;
  /** Throws `invalid` for what only this kind can find wrong in a spec. */
  check?(): Promise<void> | void;
}

export const anyMode = ["text/plain", "application/json", "*/*"];

export function profileOf(spec: AgentSpec, defaults: Profile): Profile {
  // A Card must list a skill, so an agent that names none is its own.
  const whole = {
    id: "general",
    name: spec.name,
    description: spec.description,
    tags: ["general"],
    examples: [],
  };
  return {
    inputModes: spec.inputModes ?? defaults.inputModes,
    outputModes: spec.outputModes ?? defaults.outputModes,
    skills: [spec.skills, defaults.skills].find((skills) => skills.length > 0) ?? [whole],
  };
}
