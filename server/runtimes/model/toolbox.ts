import { z } from "zod";
import type { Part } from "@/lib/content";
import type { ModelSettings } from "@/lib/contracts/providers";
import { isJsonObject } from "@/lib/json";
import type { Core } from "../../core/core";
import { throughOutage } from "../../core/outage";
import { absentMcp, connectMcp, type McpSession } from "../mcp/session";
import { askCaller, questionInput } from "./conversation";
import { delegateTools } from "./delegate-tools";
import { plainName, refusal, withInput, type Tool, type ToolUser } from "./tool";
import { portableInput } from "./tool-schema";

const askTool: Tool = {
  name: askCaller,
  description: "Asks the caller for something that you need in order to go on, and returns the answer.",
  ...withInput(questionInput, ({ question }) => ({
    outcome: { type: "ask", question: [{ text: question }] },
  })),
};

const rejectTool: Tool = {
  name: "reject_task",
  description: "Declines a task that you cannot or must not do. The caller is shown the reason.",
  ...withInput(z.object({ reason: z.string().min(1) }), ({ reason }) => ({
    outcome: { type: "reject", reason },
  })),
};

function mcpTool(session: McpSession, { name, needsApproval }: ModelSettings["tools"][number]): Tool {
  const listed = session.tools.find((tool) => tool.name === name);
  if (!listed) throw new Error(`The agent uses the tool ${name}, which its MCP server does not have.`);
  const { inputSchema, restore } = portableInput(listed.inputSchema);
  return {
    name,
    description: listed.description ?? "",
    inputSchema,
    needsApproval,
    plan: (input) =>
      isJsonObject(input)
        ? { run: (traceHeaders) => session.call(name, restore(input), traceHeaders) }
        : refusal("The arguments must be a JSON object."),
  };
}

/** Gives each tool a plain name of its own. */
function byName(tools: Tool[]): Map<string, Tool> {
  const named = new Map<string, Tool>();
  for (const tool of tools) {
    const plain = plainName(tool.name);
    let name = plain;
    // The name of `ask_caller` is kept for it even while it is off, since a transcript is read by it.
    const isTaken = () => named.has(name) || (name === askCaller && tool !== askTool);
    for (let count = 2; isTaken(); count++) name = `${plain}_${count}`;
    named.set(name, { ...tool, name });
  }
  return named;
}

/** The tools of one step, by the name that the model calls them. */
export async function openToolbox(
  core: Core,
  spec: ModelSettings,
  user: ToolUser,
  files: Part[],
  signal: AbortSignal,
) {
  const sessions = new Map<string, McpSession>();
  const close = () => sessions.forEach((session) => session.close());

  async function sessionWith(id: string): Promise<McpSession> {
    const open = sessions.get(id);
    if (open) return open;
    const row = await throughOutage(
      () => core.db.mcpServer.findFirst({ where: { id, workspaceId: user.workspaceId } }),
      signal,
    );
    if (!row) throw new Error("An MCP server that the agent uses has been deleted.");
    const session = await connectMcp(core, row, signal).catch((error) => {
      if (!user.isMidTurn || signal.aborted) throw error;
      const names = spec.tools.map(({ name }) => name);
      return absentMcp(error, names);
    });
    sessions.set(id, session);
    return session;
  }

  try {
    const tools = [...(spec.askCaller ? [askTool] : []), ...(spec.mayReject ? [rejectTool] : [])];
    for (const chosen of spec.tools) tools.push(mcpTool(await sessionWith(chosen.serverId), chosen));
    tools.push(...(await delegateTools(core, user, spec.delegateAgentIds, files, signal)));
    return { tools: byName(tools), close };
  } catch (error) {
    close();
    throw error;
  }
}
