import type { ChatEvent } from "@/lib/chat";
import { needsCaller } from "@/lib/task-state";
import type { Callers } from "../callers/callers";
import { toJsonLine } from "../callers/http/json";
import { refusalOf } from "../callers/http/refusal";
import { sseResponse, type SseSource } from "../callers/http/sse";
import type { Engine } from "../tasks/engine";
import type { LoggedEvent } from "../tasks/events";
import { fold } from "../tasks/fold";
import type { Task } from "../tasks/task";
import { updateOf } from "../tasks/view";
import type { Limits } from "./limits";
import { progressOf, showArtifact, showTask } from "./view";
import type { Visit } from "./visit";
import { chatErrorOf } from "./wording";

/** Output and progress go as they come. Anything else is rare, and sends the whole task again. */
async function* eventsOf(tasks: Engine, task: Task, signal: AbortSignal): AsyncGenerator<ChatEvent, never> {
  yield { type: "task", task: await showTask(tasks, task) };
  const unfolded: LoggedEvent[] = [];
  for await (const logged of tasks.follow(task, signal)) {
    unfolded.push(logged);
    const update = updateOf(logged);
    if (update?.kind === "artifact") {
      const entry = await showArtifact(tasks, task.origin.workspaceId, update.artifact);
      if (entry) yield { type: "entry", entry, append: update.append };
    } else if (update?.status.state === "working") {
      yield { type: "progress", progress: progressOf(update.status.message) };
    } else if (update || logged.event.type === "message") {
      task = fold(task, unfolded.splice(0));
      yield { type: "task", task: await showTask(tasks, task) };
    }
  }
  throw signal.reason;
}

const frame = (event: ChatEvent) => `data: ${toJsonLine(event)}\n\n`;

/** Takes the stream's places before `getTask` can write anything, and gives them back however it ends. */
export async function streamTask(
  { tasks, waits, config, log }: Callers,
  limits: Limits,
  visit: Visit,
  getTask: () => Promise<Task>,
): Promise<Response> {
  const { signal, end } = waits.beginStream(visit.call);
  let events: AsyncGenerator<ChatEvent, never>;
  try {
    signal.throwIfAborted();
    signal.addEventListener("abort", limits.takeStream(visit));
    events = eventsOf(tasks, await getTask(), signal);
  } catch (error) {
    end();
    throw error;
  }

  const source: SseSource = {
    async next() {
      try {
        const { value: event } = await events.next();
        return { text: frame(event), final: event.type === "task" && needsCaller(event.task.state) };
      } catch (thrown) {
        return {
          text: frame({ type: "error", error: chatErrorOf(refusalOf(thrown, log).error) }),
          final: true,
        };
      }
    },
    close() {
      end();
      // It may be waiting at a `yield`, where it would go on watching the log.
      void events.return(undefined as never);
    },
  };
  return sseResponse(source, config.BERTH_HEARTBEAT_SECONDS, visit.call.replyHeaders);
}
