import { Pause, Play } from "lucide-react";
import type { Agent } from "@/lib/contracts/agents";
import { useAction, useApi } from "../_data/api";
import { Button } from "../_ui/button";
import { Callout } from "../_ui/callout";
import { formatMoment } from "../_ui/format";

export function PauseButton({ agent: { id, pausedAt } }: { agent: Agent }) {
  const api = useApi();
  const toggle = useAction(() => api[pausedAt ? "resumeAgent" : "pauseAgent"]({ params: { id } }));
  return (
    <Button
      icon={pausedAt ? Play : Pause}
      variant={pausedAt ? "primary" : "secondary"}
      busy={toggle.isPending}
      onClick={() => toggle.mutate()}
    >
      {pausedAt ? "Resume" : "Pause"}
    </Button>
  );
}

export function PausedNotice({ since }: { since: string }) {
  return (
    <Callout tone="warn" title={`Paused since ${formatMoment(since)}`}>
      New tasks are refused. Open tasks go on, and callers can still read and answer theirs.
    </Callout>
  );
}
