import { Cable, Globe, Puzzle, Sparkles } from "lucide-react";
import type { RuntimeSpec } from "@/lib/contracts/agent-spec";
import { Badge } from "../_ui/badge";

export const runtimeIcons = { model: Sparkles, remote: Globe, module: Puzzle, connected: Cable };

export function RuntimeBadge({ runtime }: { runtime: RuntimeSpec }) {
  const Icon = runtimeIcons[runtime.kind];
  const name =
    runtime.kind === "model"
      ? runtime.model
      : runtime.kind === "module"
        ? runtime.name
        : runtime.kind === "remote"
          ? new URL(runtime.url).host
          : "berth connect";
  return (
    <Badge>
      <Icon role="img" aria-label={runtime.kind} />
      <span className="truncate">{name}</span>
    </Badge>
  );
}
