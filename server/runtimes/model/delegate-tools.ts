import { z } from "zod";
import type { Part } from "@/lib/content";
import { findCurrentVersion } from "../../agents/versions";
import type { Core } from "../../core/core";
import { throughOutage } from "../../core/outage";
import { describeTask } from "./describe-task";
import { withInput, type Tool, type ToolUser } from "./tool";

const delegation = z.object({
  message: z.string().min(1).describe("The whole request: the agent sees nothing of this conversation."),
  taskId: z
    .string()
    .nullish()
    .describe("Only to answer the question of a task that came back as input-required."),
  attachFiles: z.boolean().nullish().describe("Whether to pass on the files that the caller sent."),
});

/** One tool for each agent that this one may call. An agent that has been deleted is not offered. */
export async function delegateTools(
  { db }: Core,
  { workspaceId, delegate }: ToolUser,
  agentIds: readonly string[],
  files: Part[],
  signal: AbortSignal,
): Promise<Tool[]> {
  const versions = await Promise.all(
    agentIds.map((id) => throughOutage(() => findCurrentVersion(db, workspaceId, id), signal)),
  );
  return versions
    .filter((version) => version !== null)
    .map(({ agentId, spec }) => ({
      name: `agent_${
        spec.name
          .toLowerCase()
          .match(/[a-z\d]+/g)
          ?.join("_") ?? agentId.slice(-8)
      }`,
      description: [
        `Gives a task to the agent "${spec.name}", and waits for its result or its question.`,
        spec.description,
        ...spec.skills.map(({ name, description }) => `- ${name}: ${description}`),
      ].join("\n"),
      ...withInput(delegation, ({ message, taskId, attachFiles }) => ({
        isIdempotent: true,
        async run(_traceHeaders, callId) {
          const parts = [{ text: message }, ...(attachFiles ? files : [])];
          const result = await delegate({ agentId, parts, taskId: taskId || undefined }, callId);
          if ("error" in result) return { output: result, isError: true };
          const isError = result.state !== "completed" && result.state !== "input-required";
          return { output: describeTask(result), isError };
        },
      })),
    }));
}
