import { useFormContext } from "react-hook-form";
import { runtimeIcons } from "../_agents/runtime-badge";
import type { AgentForm } from "./agent-form";

const kinds = [
  ["module", "Module", "Code that runs inside Berth."],
  ["model", "Model", "A language model, with tools."],
  ["remote", "Remote", "Another A2A server."],
  ["connected", "Connected", "Your code, wherever it runs."],
] as const;

export function KindField() {
  const { register } = useFormContext<AgentForm>();
  return (
    <div role="radiogroup" aria-label="Runtime" className="grid gap-2 sm:grid-cols-2">
      {kinds.map(([kind, title, detail]) => {
        const Icon = runtimeIcons[kind];
        return (
          <label
            key={kind}
            className="border-edge hover:bg-sunken has-checked:border-accent has-checked:bg-accent-wash cursor-pointer rounded-lg border p-3"
          >
            <span className="flex items-center gap-2 font-medium">
              <Icon className="text-accent" />
              {title}
              <input
                type="radio"
                value={kind}
                {...register("runtime.kind")}
                className="accent-accent ml-auto size-4"
              />
            </span>
            <span className="text-soft mt-1 block text-xs">{detail}</span>
          </label>
        );
      })}
    </div>
  );
}
