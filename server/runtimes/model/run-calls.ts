import type { Outcome, RuntimeEvent, ToolResult } from "../../tasks/runtime";
import { startCall } from "../tracing";
import { memo, type Call, type Conversation } from "./conversation";
import { refusal, type Plan, type Tool } from "./tool";

type Tools = ReadonlyMap<string, Tool>;

function planFor(call: Call, tools: Tools): Plan {
  const { callId, tool: name, input, approval } = call;
  // A call may have been stored before its tool's leading digit was given an underscore.
  const tool = tools.get(name) ?? tools.get(`_${name}`);
  if (call.started) return refusal("The call was interrupted, and may or may not have taken effect.");
  if (approval?.approved === false)
    return refusal(`The owner denied this call. ${approval.reason ?? ""}`.trim());
  if (!tool) return refusal(`There is no tool named ${name}.`);

  const plan = tool.plan(input);
  const mustWait = "run" in plan && tool.needsApproval && !approval;
  return mustWait ? { outcome: { type: "await-approval", call: { callId, tool: name, input } } } : plan;
}

/** Calls are taken in the model's order, so the first open one says whether the task can go on. */
export function nextOutcome(conversation: Conversation, tools: Tools): Outcome | undefined {
  const [first] = conversation.openCalls;
  const plan = first && planFor(first, tools);
  return plan && "outcome" in plan ? plan.outcome : undefined;
}

async function runTraced({ tool, callId }: Call, plan: Extract<Plan, { run: unknown }>): Promise<ToolResult> {
  const { span, headers, fail } = startCall(`execute_tool ${tool}`, {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": tool,
    "gen_ai.tool.call.id": callId,
  });
  try {
    const result = await plan.run(headers, callId);
    if (result.isError) fail("The tool returned an error.");
    return result;
  } finally {
    span.end();
  }
}

/** Runs the open calls, up to the first that needs somebody's word. It yields only notes and checkpoints. */
export async function* runCalls(conversation: Conversation, tools: Tools): AsyncGenerator<RuntimeEvent> {
  for (const call of conversation.openCalls) {
    const plan = planFor(call, tools);
    if ("outcome" in plan) return;
    yield { type: "checkpoint" };
    // Stored first, so that a turn which follows a crash does not run the call a second time.
    if ("run" in plan && !plan.isIdempotent) yield { ...memo("tool-started", call.callId), durable: true };

    const result = "run" in plan ? await runTraced(call, plan) : plan.result;
    const note = { kind: "tool-result", callId: call.callId, tool: call.tool, ...result } as const;
    conversation.add(note);
    yield { type: "note", note, durable: true };
  }
}
