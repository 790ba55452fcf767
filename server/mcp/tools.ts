/** The tools that a key has: its agent, described from its Card, and two for a task that outlasts a call. */
import type { Tool } from "@modelcontextprotocol/server";
import { buildCard, type Card } from "../a2a/cards/build-card";
import type { Caller } from "../callers/auth/authenticator";
import type { Exchange } from "./exchange";

/** Model APIs take only these characters in a tool's name, and clients put the server's name in front of it. */
export function askToolName({ agent }: Caller): string {
  const plain = agent.spec.name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return `ask_${
    plain
      .match(/[a-z0-9]+/g)
      ?.join("_")
      .slice(0, 32) ?? "agent"
  }`;
}

export const outputSchemaOf = ({ agent: { spec } }: Caller) =>
  spec.runtime.kind === "model" ? spec.runtime.outputSchema : undefined;

const text = (description: string) => ({ type: "string", description });

const byTaskId: Tool["inputSchema"] = {
  type: "object",
  properties: { taskId: text("The id that an earlier call gave.") },
  required: ["taskId"],
};

export const getTool = {
  name: "get_task",
  title: "Get a task",
  description:
    "Gets the answer of a task that the agent was still working on. It waits a while, and says so if the task is still not done. It costs nothing.",
  inputSchema: byTaskId,
  annotations: { readOnlyHint: true, openWorldHint: false },
} satisfies Tool;

export const cancelTool = {
  name: "cancel_task",
  title: "Cancel a task",
  description: "Stops a task that the agent is working on, or that waits for an answer.",
  inputSchema: byTaskId,
  annotations: { idempotentHint: true, openWorldHint: false },
} satisfies Tool;

function describe({ description, skills }: Card): string {
  const lines = skills.flatMap(({ name, description: what, examples = [] }) => {
    // An agent that names no skill is its own.
    if (what === description && examples.length === 0) return [];
    const samples = examples.map((example) => JSON.stringify(example)).join(", ");
    return `- ${name}: ${what}${samples && ` For example: ${samples}`}`;
  });
  return lines.length > 0 ? `${description}\n\nSkills:\n${lines.join("\n")}` : description;
}

const askSchema = ({ defaultInputModes }: Card): Tool["inputSchema"] => ({
  type: "object",
  properties: {
    message: text("What to ask or tell the agent. It sees nothing else of your conversation."),
    contextId: text(
      "To go on with a conversation: the contextId of an earlier result. Otherwise leave it out.",
    ),
    taskId: text(
      "To answer a question of the agent's: the taskId that came with it. Otherwise leave it out.",
    ),
    files: {
      type: "array",
      description: `Files for the agent, each with one of text, base64 and url. It takes ${defaultInputModes.join(", ")}.`,
      items: {
        type: "object",
        properties: {
          name: text("Such as report.pdf."),
          mimeType: text("Such as application/pdf."),
          text: text("The content of a text file."),
          base64: text("The content of any file."),
          url: text("Where the file can be fetched."),
        },
      },
    },
    data: { type: "object", description: "Structured input, if the agent asks for any." },
  },
  required: ["message"],
});

export function listTools({ deps, call: { caller } }: Exchange): Tool[] {
  const { agent, skillIds } = caller;
  const card = buildCard(deps.config, {
    agent,
    skillIds,
    profile: deps.runtimes.profile(agent.spec, agent.agentId),
  });
  const outputSchema = outputSchemaOf(caller);
  const ask = {
    name: askToolName(caller),
    title: card.name,
    description: describe(card),
    inputSchema: askSchema(card),
    ...(outputSchema && { outputSchema }),
  };
  return [ask, getTool, cancelTool];
}
