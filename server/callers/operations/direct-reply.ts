/** An agent that answers with a Message. Its task is run and billed like any other, but is never shown. */
import { textOf } from "@/lib/content";
import { needsCaller } from "@/lib/task-state";
import { BerthError } from "../../core/errors";
import type { Engine } from "../../tasks/engine";
import type { Task } from "../../tasks/task";
import { artifactsOf, berthMetadataOf } from "../../tasks/view";
import type { StreamEvent } from "./shown";
import { withContent, type Reader } from "./with-content";

export async function directReply(
  tasks: Engine,
  call: Reader,
  sent: Task,
  signal: AbortSignal,
): Promise<StreamEvent> {
  const task = await tasks.until(sent, needsCaller, signal);
  const { state, message } = task.status;
  const isAnswer = state !== "rejected" && state !== "failed" && state !== "canceled";
  const { artifacts, said } = await withContent(tasks, call, {
    artifacts: isAnswer ? artifactsOf(task) : [],
    said: message?.parts ?? [],
  });
  // A Message has no state, so only an error can say that there is no answer.
  if (!isAnswer) {
    throw new BerthError(
      state === "failed" ? "upstream" : "forbidden",
      textOf(said) || `The work was ${state}.`,
    );
  }
  const parts = [...artifacts.flatMap((artifact) => artifact.parts), ...said];
  const { receipt, recovery } = berthMetadataOf(task) ?? {};
  return {
    kind: "message",
    contextId: task.origin.contextId,
    message: {
      messageId: task.origin.id,
      role: "ROLE_AGENT",
      parts: parts.length > 0 ? parts : [{ text: "" }],
      metadata: { berth: { ...(receipt && { receipt: { ...receipt } }), ...(recovery && { recovery }) } },
    },
    seq: task.seq,
    final: true,
    aliased: false,
  };
}
