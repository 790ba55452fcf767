import { z } from "zod";
import { httpUrl, id, label, microUsd } from "./fields";
import { word } from "./route";

const mediaType = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^(\*|[\w.+-]+)\/(\*|[\w.+-]+)$/, "Must be a media type, such as text/plain or image/*");

export const skill = z.object({
  id: label,
  name: label,
  description: z.string().max(2000).default(""),
  tags: z.array(label).max(20).default([]),
  examples: z.array(z.string().max(2000)).max(20).default([]),
});

const tokenPrice = microUsd.max(1e11, "Must be at most $100,000").default(0);

export const price = z.strictObject({
  perTask: microUsd.default(0),
  perMillionInputTokens: tokenPrice,
  perMillionOutputTokens: tokenPrice,
});

export const reasoningEfforts = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

export const modelRuntime = z.object({
  kind: z.literal("model"),
  providerId: id,
  model: label,
  instructions: z.string().max(100_000).default(""),
  temperature: z.number().min(0).max(2).optional(),
  /** How hard a reasoning model thinks. Where absent, as hard as its provider likes. */
  reasoningEffort: word(reasoningEfforts).optional(),
  /** The model's window. Where absent, it is learnt from the provider's refusal. */
  contextTokens: z.int().min(256).max(100_000_000).optional(),
  /** Offers the model `ask_caller`. */
  askCaller: z.boolean().default(true),
  /** Offers the model `reject_task`. */
  mayReject: z.boolean().default(false),
  /** The most model calls in one turn. */
  maxSteps: z.int().min(1).max(100).default(10),
  tools: z
    .array(z.object({ serverId: id, name: label, needsApproval: z.boolean().default(false) }))
    .max(128)
    .default([]),
  /** Agents of the same workspace that the model may call. */
  delegateAgentIds: z.array(id).max(32).default([]),
  /** A JSON Schema. With it, the answer is a validated data artifact. */
  outputSchema: z.record(z.string(), z.json()).optional(),
});

export const remoteRuntime = z.object({
  kind: z.literal("remote"),
  url: httpUrl,
  /** Used in place of the endpoint that the remote Card names. */
  endpoint: httpUrl.optional(),
  /** False asks for the whole answer, though the remote Card offers a stream. */
  streaming: z.boolean().optional(),
});

export const moduleRuntime = z.object({
  kind: z.literal("module"),
  name: label,
  /** Checked by the module itself. */
  options: z.record(z.string(), z.json()).optional(),
});

const allowedModels = z
  .array(z.object({ providerId: id, model: label }))
  .max(32)
  .refine(
    (models) => new Set(models.map(({ model }) => model)).size === models.length,
    "Must name each model once, since the agent asks for it by name",
  );

export const connectedRuntime = z.object({
  kind: z.literal("connected"),
  /** Checked by the connector's module, when it runs. */
  options: z.record(z.string(), z.json()).optional(),
  /** Agents of the same workspace that it may call. */
  delegateAgentIds: z.array(id).max(32).default([]),
  /** How long a task waits while no connector is there. Then it fails, at no charge. */
  maxWaitSeconds: z.int().min(0).max(2_592_000).default(600),
});

/** One version of an agent. It never holds a credential. */
export const agentSpec = z.object({
  name: label,
  description: z.string().max(4000),
  runtime: z.discriminatedUnion("kind", [modelRuntime, remoteRuntime, moduleRuntime, connectedRuntime]),
  skills: z.array(skill).max(100).default([]),
  priceMicroUsd: price.prefault({}),
  maxOutputTokens: z.int().min(1).max(1_000_000).default(4096),
  /** What a module or a remote agent may call, at the agent's token prices. The first is the default. */
  models: allowedModels.optional(),
  /** What becomes of a turn whose worker dies: it fails and is refunded, or goes on from its last paid step. */
  onCrash: word(["fail", "resume"]).default("fail"),
  /** On all replicas together. Further tasks wait. */
  maxConcurrentTurns: z.int().min(1).max(100_000).nullish(),
  /** How long its ended tasks are kept. Where absent, for BERTH_RETENTION_DAYS. */
  retentionDays: z.number().positive("Must be more than 0").max(36_500).nullish(),
  /** The media types that it takes and gives. Where absent, those of its runtime. */
  inputModes: z.array(mediaType).min(1).max(50).optional(),
  outputModes: z.array(mediaType).min(1).max(50).optional(),
  protocol: z
    .object({
      /** Also speaks A2A 0.3 and the first-generation methods. */
      olderVersions: z.boolean().default(true),
      replyWith: z.enum(["task", "message"]).default("task"),
      /** A repeated `messageId` with the same content gets the first task. */
      deduplicateMessageIds: z.boolean().default(true),
    })
    .prefault({}),
});

export type AgentSpec = z.infer<typeof agentSpec>;
export type Skill = z.infer<typeof skill>;
export type Price = z.infer<typeof price>;
export type RuntimeSpec = AgentSpec["runtime"];
export type ModelRuntimeSpec = z.infer<typeof modelRuntime>;
export type RemoteRuntimeSpec = z.infer<typeof remoteRuntime>;
export type ConnectedRuntimeSpec = z.infer<typeof connectedRuntime>;
export type ModuleRuntimeSpec = z.infer<typeof moduleRuntime>;
