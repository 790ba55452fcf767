/** A `berth.yaml`: the fields of the API, with handles in place of ids and variables in place of secrets. */
import { z } from "zod";
import type { JsonObject } from "../content";
import { agentSpec, connectedRuntime, modelRuntime, moduleRuntime, remoteRuntime } from "./agent-spec";
import { bearerAuth, headerAuth, oauthClient } from "./agents";
import { caseFile, casesWith } from "./cases";
import { headerName, label } from "./fields";
import { handle, handlePattern } from "./handles";
import { mcpAuth, mcpServerInput } from "./mcp-servers";
import { providerInput } from "./providers";
import { defineRoutes, verbatim } from "./route";
import { schedule, webhook } from "./triggers";

const variableName = z
  .string()
  .trim()
  .regex(/^[A-Za-z_]\w{0,199}$/, "Must be the name of an environment variable, such as OPENAI_API_KEY")
  .refine(
    (name) => !/^(BERTH_|DATABASE_URL$)/i.test(name),
    "Must not be BERTH_* or DATABASE_URL, which hold Berth's own secrets",
  );

export const variable = z
  .object({ env: variableName }, "Must name an environment variable, as { env: NAME }, and hold no secret")
  .describe("A secret, which `berth apply` takes from its own environment.");

/** The keys keep their letter case, so that an error names one as it was written. */
const byHandle = <Entry extends z.ZodType>(entry: Entry) =>
  z
    .record(z.string().max(64).regex(handlePattern.regex, handlePattern.message), entry)
    .superRefine((entries, context) => {
      const seen = new Set<string>();
      for (const key of Object.keys(entries)) {
        if (seen.has(key.toLowerCase()))
          context.addIssue({
            code: "custom",
            path: [key],
            message: "Is an earlier handle in another letter case",
          });
        seen.add(key.toLowerCase());
      }
    })
    .default({});

const name = label.optional().describe("Where absent, the handle.");

const provider = providerInput.extend({
  name,
  apiKey: variable.nullish(),
  modelPrices: providerInput.shape.modelPrices.default([]),
});

const mcpServer = mcpServerInput.extend({
  name,
  headers: z.record(headerName, variable).nullish(),
  auth: mcpAuth.extend({ clientSecret: variable }).nullish(),
});

const remoteAuth = z.discriminatedUnion("type", [
  bearerAuth.extend({ token: variable }),
  headerAuth.extend({ token: variable }),
  oauthClient.extend({ clientSecret: variable }),
]);

const delegates = z.array(handle).max(32).default([]).describe("The agents that it may call.");

const tools = z
  .array(z.object({ server: handle, name: label, needsApproval: z.boolean().default(false) }))
  .max(128)
  .default([]);

const trigger = z.discriminatedUnion("kind", [schedule, webhook.extend({ secret: variable.optional() })]);

function fileWith<Text extends z.ZodType, File extends z.ZodType>(instructions: Text, file: File) {
  const { kind, providerId, delegateAgentIds, ...modelFields } = modelRuntime.shape;
  const agent = agentSpec.extend({
    description: agentSpec.shape.description.default(""),
    runtime: z.discriminatedUnion("kind", [
      z.object({ kind, provider: handle, ...modelFields, instructions, tools, delegates }),
      remoteRuntime.extend({ auth: remoteAuth.nullish() }),
      moduleRuntime,
      connectedRuntime.omit({ delegateAgentIds: true }).extend({ delegates }),
    ]),
    models: z
      .array(z.object({ provider: handle, model: label }))
      .max(32)
      .optional(),
    triggers: z.array(trigger).max(500).default([]),
    cases: casesWith(file).default([]),
  });
  return z.object({
    providers: byHandle(provider),
    mcpServers: byHandle(mcpServer),
    agents: byHandle(agent),
  });
}

export const workspaceFile = fileWith(modelRuntime.shape.instructions, caseFile);

const included = z.object({
  file: z.string().trim().min(1).describe("A path within this file's folder."),
});

/** As people write it. `berth apply` reads the files that it names, and sends a `workspaceFile`. */
export const authoredFile = fileWith(
  z.union([z.string(), included], "Must be text, or { file: PATH }").optional(),
  z
    .strictObject({ ...caseFile.shape, file: included.shape.file.optional() })
    .refine(
      ({ text, base64, url, file }) =>
        [text, base64, url, file].filter((each) => each !== undefined).length === 1,
      "Must have exactly one of file, text, base64 and url",
    ),
);

const change = z.object({
  /** What the file lacks is kept, unless `prune` is set. */
  action: z.enum(["create", "update", "delete", "keep"]),
  kind: z.enum(["provider", "mcp-server", "agent", "trigger", "case"]),
  /** A handle. A trigger or a case has its name after its agent's handle, as in `greeter/greets`. */
  name: z.string(),
  details: z.array(z.string()),
  /** Of an inbound webhook that was created, this once. */
  url: z.string().optional(),
});

const variableUse = z.object({
  name: z.string(),
  /** Where Berth sends it. Null for a secret that only checks signatures. */
  origin: z.string().nullable(),
  /** With no value given, the secret that is stored for the same address stays, if there is one. */
  status: z.enum(["given", "stored", "missing"]),
});

const applyInput = z.object({
  file: workspaceFile,
  /** The values of the variables that the file names. The server never reads its own environment. */
  secrets: z.record(z.string(), z.string()).default({}),
  prune: z.boolean().default(false),
  dryRun: z.boolean().default(false),
});

const plan = z.object({ changes: z.array(change), variables: z.array(variableUse) });

export const workspaceFileRoutes = defineRoutes({
  exportWorkspace: {
    method: "GET",
    path: "/export",
    access: "viewer",
    summary: "The agents, providers, MCP servers, triggers and test cases as a berth.yaml, with no secret",
    produces: "application/yaml",
  },
  applyFile: {
    method: "POST",
    path: "/apply",
    access: "member",
    summary: "Make the workspace what a berth.yaml says, wholly or not at all; with dryRun, only plan it",
    body: applyInput,
    response: plan,
    warns: true,
  },
  getFileSchema: {
    method: "GET",
    path: "/berth.schema.json",
    access: "anyone",
    summary: "The JSON Schema of a berth.yaml, for editors",
    response: verbatim<JsonObject>("A JSON Schema"),
  },
});

export type WorkspaceFile = z.infer<typeof workspaceFile>;
export type ProviderEntry = WorkspaceFile["providers"][string];
export type McpServerEntry = WorkspaceFile["mcpServers"][string];
export type AgentEntry = WorkspaceFile["agents"][string];
export type Variable = z.infer<typeof variable>;
export type VariableUse = z.infer<typeof variableUse>;
export type ApplyInput = z.infer<typeof applyInput>;
export type Change = z.infer<typeof change>;
export type Plan = z.infer<typeof plan>;
