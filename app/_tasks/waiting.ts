import type { Waiting } from "@/lib/contracts/tasks";
import { plural } from "../_ui/format";

/** Why no worker has a task: in a few words for a list, and with what to do about it. */
export function describeWaiting(waiting: Waiting): { title: string; detail: string } {
  switch (waiting.reason) {
    case "worker":
      return {
        title: "Waiting for a worker",
        detail:
          "It starts as soon as a replica has a slot free for its key. If that takes long, see that a worker is running, or raise BERTH_WORKER_TURNS.",
      };
    case "agent-limit":
      return {
        title: "Waiting for its agent",
        detail: `The agent runs at most ${plural(waiting.limit, "turn")} at once. The limit is in the agent's editor.`,
      };
    case "sleep":
      return {
        title: "Sleeping",
        detail: `It goes on at ${new Date(waiting.until).toLocaleString()}, or when a message comes. Until then it uses no worker.`,
      };
    case "connector":
      return {
        title: "Waiting for a connector",
        detail:
          waiting.turns === 0
            ? "None is connected. The agent's page has the command to run, and its editor how long tasks wait."
            : `The agent's connectors take ${plural(waiting.turns, "turn")} at once. Start another, or raise --turns.`,
      };
    case "back-off":
      return {
        title: "Waiting to try again",
        detail: `Its worker was lost. The next attempt is at ${new Date(waiting.until).toLocaleTimeString()}.`,
      };
  }
}
