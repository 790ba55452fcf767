/** An agent as the editor holds it: the fields of every kind of runtime at once, and null for what is unset. */
import type { JsonObject } from "@/lib/content";
import {
  agentSpec,
  connectedRuntime,
  modelRuntime,
  type AgentSpec,
  type ModelRuntimeSpec,
  type RuntimeSpec,
} from "@/lib/contracts/agent-spec";
import type { Agent, AgentInput, RemoteAuth } from "@/lib/contracts/agents";

/** The fields of every type of credential at once. */
export interface AuthForm {
  type: RemoteAuth["type"];
  name: string;
  token: string;
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope: string;
  forget: boolean;
}

export interface AgentForm extends Omit<AgentSpec, "runtime" | "inputModes" | "outputModes"> {
  runtime: Omit<
    ModelRuntimeSpec,
    "kind" | "temperature" | "reasoningEffort" | "contextTokens" | "outputSchema"
  > & {
    kind: RuntimeSpec["kind"];
    temperature: number | null;
    reasoningEffort: NonNullable<ModelRuntimeSpec["reasoningEffort"]> | null;
    contextTokens: number | null;
    /** Not JsonObject, whose recursion is too deep for the form library's path types. */
    outputSchema: object | null;
    url: string;
    endpoint: string | null;
    streaming: boolean;
    auth: AuthForm;
    name: string;
    options: object | null;
    maxWaitSeconds: number;
  };
  inputModes: string[] | null;
  outputModes: string[] | null;
}

export type FormStart = Partial<Omit<AgentForm, "runtime">> & {
  runtime?: Partial<Omit<AgentForm["runtime"], "auth">>;
};

const specDefaults = agentSpec.pick({
  skills: true,
  priceMicroUsd: true,
  maxOutputTokens: true,
  onCrash: true,
  protocol: true,
});
const modelDefaults = modelRuntime.omit({ kind: true, providerId: true, model: true });

export const noAuth: AuthForm = {
  type: "bearer",
  name: "",
  token: "",
  tokenUrl: "",
  clientId: "",
  clientSecret: "",
  scope: "",
  forget: false,
};

export const formOf = ({ runtime, ...start }: FormStart = {}, stored?: Agent["remoteAuth"]): AgentForm => ({
  name: "",
  description: "",
  inputModes: null,
  outputModes: null,
  models: [],
  ...specDefaults.parse({}),
  ...start,
  runtime: {
    kind: "module",
    ...modelDefaults.parse({}),
    providerId: "",
    model: "",
    temperature: null,
    reasoningEffort: null,
    contextTokens: null,
    outputSchema: null,
    url: "",
    endpoint: null,
    streaming: true,
    auth: { ...noAuth, ...stored },
    name: "echo",
    options: null,
    maxWaitSeconds: connectedRuntime.shape.maxWaitSeconds.parse(undefined),
    ...runtime,
  },
});

/** A field that was emptied is left out, so that the module's own default applies. */
const jsonOf = (value: object | null): JsonObject | undefined =>
  value === null ? undefined : JSON.parse(JSON.stringify(value, (_, inner) => inner ?? undefined));

/** Without a secret, what is stored stays, unless it is to be forgotten. */
function authOf({ type, name, token, tokenUrl, clientId, clientSecret, scope, forget }: AuthForm) {
  if (!(type === "oauth" ? clientSecret : token).trim()) return forget ? null : undefined;
  if (type === "oauth") return { type, tokenUrl, clientId, clientSecret, scope: scope.trim() || undefined };
  return type === "header" ? { type, name, token } : { type, token };
}

export const remoteOf = ({ url, endpoint, streaming, auth }: AgentForm["runtime"]) => ({
  url,
  endpoint: endpoint ?? undefined,
  streaming: streaming ? undefined : false,
  auth: authOf(auth),
});

function runtimeOf(runtime: AgentForm["runtime"]): AgentInput["runtime"] {
  const {
    kind,
    name,
    options,
    url,
    endpoint,
    streaming,
    auth,
    temperature,
    outputSchema,
    maxWaitSeconds,
    ...model
  } = runtime;
  switch (kind) {
    case "module":
      return { kind, name, options: jsonOf(options) };
    case "connected":
      return { kind, options: jsonOf(options), delegateAgentIds: model.delegateAgentIds, maxWaitSeconds };
    case "remote":
      return { kind, ...remoteOf(runtime) };
    case "model":
      return {
        kind,
        ...model,
        temperature: temperature ?? undefined,
        reasoningEffort: model.reasoningEffort || undefined,
        contextTokens: model.contextTokens ?? undefined,
        outputSchema: (outputSchema ?? undefined) as JsonObject | undefined,
      };
  }
}

export const inputOf = ({ runtime, inputModes, outputModes, models, ...rest }: AgentForm): AgentInput => ({
  ...rest,
  runtime: runtimeOf(runtime),
  models: runtime.kind !== "model" && models?.length ? models : undefined,
  inputModes: inputModes ?? undefined,
  outputModes: outputModes ?? undefined,
});
