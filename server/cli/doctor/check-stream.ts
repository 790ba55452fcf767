import { randomUUID } from "node:crypto";
import { SendMessageRequest, TaskState, type AgentCard } from "@a2a-js/sdk";
import { describeError } from "../../core/errors";
import { clientFor } from "../agent-client";
import { findingsOf, type Finding } from "./finding";

const { ok, warning, problem } = findingsOf("stream");

const cure = "Turn off the gateway's buffering and compression for this path.";

/** A task that is over sooner than this looks the same, buffered or not. */
const tellableMs = 300;

const spread = (times: number[]) => (times.at(-1) ?? 0) - (times[0] ?? 0);

/** Runs one task, and compares when its events arrived with when the agent says that they happened. */
export async function checkStream(card: AgentCard, text: string): Promise<Finding> {
  if (!card.capabilities?.streaming)
    return warning("The agent does not stream, so callers wait for the whole answer.");

  let headers = new Headers();
  const client = await clientFor(card, (response) => (headers = response.headers));
  const request = SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] },
  });
  const arrived: number[] = [];
  const happened: number[] = [];
  let waitingId: string | undefined;
  try {
    for await (const { payload } of client.sendMessageStream(request, {
      signal: AbortSignal.timeout(120_000),
    })) {
      arrived.push(Date.now());
      if (payload?.$case !== "task" && payload?.$case !== "statusUpdate") continue;
      const { state, timestamp } = payload.value.status ?? {};
      if (timestamp) happened.push(Date.parse(timestamp));
      if (state !== TaskState.TASK_STATE_INPUT_REQUIRED && state !== TaskState.TASK_STATE_AUTH_REQUIRED)
        continue;
      waitingId = payload.$case === "task" ? payload.value.id : payload.value.taskId;
      break;
    }
  } catch (error) {
    return problem(`The stream failed after ${arrived.length} events: ${describeError(error)}`);
  }
  const { "content-length": length, "content-encoding": encoding } = Object.fromEntries(headers);
  // Nobody is going to answer it. An agent that cannot cancel is left to expire it.
  if (waitingId) await client.cancelTask({ tenant: "", id: waitingId, metadata: undefined }).catch(() => {});

  const [took, cameIn] = [spread(happened), spread(arrived)];
  if (length) return problem(`The stream came with a Content-Length, so it was buffered whole. ${cure}`);
  if (took >= tellableMs && cameIn < took / 4) {
    return problem(`The stream is buffered: ${took} ms of events arrived within ${cameIn} ms. ${cure}`);
  }
  if (encoding)
    return warning(`The stream is compressed (${encoding}), which tends to hold events back. ${cure}`);
  if (cameIn >= tellableMs / 4)
    return ok(`${arrived.length} events arrived as they happened, over ${cameIn} ms.`);
  return ok(
    `${arrived.length} events arrived, too quickly to show buffering. A --message that takes longer can tell.`,
  );
}
