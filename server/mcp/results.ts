/** A task as the result of a tool call. A model never sees `_meta`, so what it can do next is said in the last item. */
import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Part } from "@/lib/content";
import { isEnded } from "@/lib/task-state";
import { refusalOf } from "../callers/http/refusal";
import { withContent } from "../callers/operations/with-content";
import type { Task } from "../tasks/task";
import { artifactsOf, berthMetadataOf } from "../tasks/view";
import { contentOf, textBlock } from "./content";
import type { Exchange } from "./exchange";
import { askToolName, cancelTool, getTool, outputSchemaOf } from "./tools";

export const metaOf = (task: Task) => ({
  berth: {
    taskId: task.origin.id,
    contextId: task.origin.contextId,
    state: task.status.state,
    ...berthMetadataOf(task),
  },
});

function nextStep({ origin, status }: Task, ask: string): string {
  const [taskId, contextId] = [`taskId "${origin.id}"`, `contextId ${JSON.stringify(origin.contextId)}`];
  if (status.state === "input-required")
    return `The agent needs an answer to that. Call ${ask} with the answer as message, and ${taskId}.`;
  if (isEnded(status.state)) return `To go on with this conversation, call ${ask} with ${contextId}.`;
  return `Call ${getTool.name} with ${taskId} for the answer, or ${cancelTool.name} to stop it. Do not ask again: that would be a second task.`;
}

/** Half an answer is never shown, since it could be taken for a whole one. */
function partsOf(task: Task): Part[] {
  const { state, message } = task.status;
  const said = message?.parts ?? [];
  const made = artifactsOf(task).flatMap(({ parts }) => parts);
  if (state === "completed" || state === "input-required") return [...made, ...said];
  if (!isEnded(state)) return [{ text: "The task is not done yet." }, ...said];
  return said.length > 0 ? said : [{ text: `The task was ${state}.` }];
}

/** `isAsk`: it is the result of the agent's own tool, which has promised the agent's output schema. */
export async function resultOf(exchange: Exchange, task: Task, isAsk: boolean): Promise<CallToolResult> {
  const { deps, call, client } = exchange;
  const { state } = task.status;
  const parts = await withContent(deps.tasks, call, partsOf(task));
  const hasSchema = !!outputSchemaOf(call.caller);

  // Some clients show only the structured content, so without a schema it is given only where it is everything.
  const isData = state === "completed" && (hasSchema || parts.length === 1);
  const answer = isData ? parts.findLast(({ data }) => data !== undefined) : undefined;
  const content = [answer ? [answer] : [], parts.filter((part) => part !== answer)].flatMap((some) =>
    contentOf(some, task.origin.id, client.revision),
  );
  if (content.length === 0) content.push(textBlock(`The task is ${state}, and the agent said nothing.`));

  const hasStopped = isEnded(state) && state !== "completed";
  return {
    content: [...content, textBlock(nextStep(task, askToolName(call.caller)))],
    ...(answer && { structuredContent: answer.data }),
    // Only an error may lack what the schema promises: clients throw any other such result away.
    isError: hasStopped || (isAsk && hasSchema && !answer),
    _meta: metaOf(task),
  };
}

/** A refusal is a result too, so that the model can read it and put its call right. */
export function refusedResult({ deps, call }: Exchange, thrown: unknown): CallToolResult {
  const { error } = refusalOf(thrown, deps.log, call.headers.get("x-request-id"));
  const { code, message, retryAfterSeconds } = error;
  return {
    content: [textBlock(message)],
    isError: true,
    _meta: { berth: { error: { code, retryAfterSeconds } } },
  };
}
