/** Two workspaces that are set up alike give the same text, so that it can be diffed. */
import { isDeepStrictEqual } from "node:util";
import { Document, Scalar, visit } from "yaml";
import { z } from "zod";
import { workspaceFile, type Variable } from "@/lib/contracts/workspace-file";
import { isJsonObject } from "@/lib/json";
import { fieldSchemas, itemSchemas, type Schema } from "../../core/schema-forms";
import { sortedBy, type Section, type Stored, type Workspace } from "./read-workspace";

const mapValues = <Value, Result>(
  entries: Iterable<[string, Value]>,
  map: (value: Value, key: string) => Result,
) => Object.fromEntries([...entries].map(([key, value]) => [key, map(value, key)]));

/** Names each secret's variable after its place, such as PROVIDER_OPENAI_API_KEY. */
function variableNamer() {
  const taken = new Set<string>();
  return (...words: string[]): Variable => {
    const stem = words
      .join("_")
      .toUpperCase()
      .replace(/[^A-Z\d]+/g, "_")
      .slice(0, 190);
    let env = stem;
    for (let number = 2; taken.has(env); number++) env = `${stem}_${number}`;
    taken.add(env);
    return { env };
  };
}

function toFile(workspace: Workspace) {
  const variable = variableNamer();
  const handleOf = (section: Section, id: string) =>
    [...workspace[section].values()].find((each) => each.id === id)?.handle ?? id;

  function runtimeOf({ handle, spec: { runtime }, auth }: Stored<"agents">) {
    if (runtime.kind === "module") return runtime;
    if (runtime.kind === "remote") {
      const field = auth?.type === "oauth" ? "clientSecret" : "token";
      const words = field === "token" ? "token" : "client secret";
      return { ...runtime, auth: auth && { ...auth, [field]: variable("agent", handle, words) } };
    }
    const delegates = runtime.delegateAgentIds.map((id) => handleOf("agents", id));
    if (runtime.kind === "connected") return { ...runtime, delegates };
    const tools = runtime.tools.map((tool) => ({ ...tool, server: handleOf("mcpServers", tool.serverId) }));
    return { ...runtime, provider: handleOf("providers", runtime.providerId), tools, delegates };
  }

  // Parsing leaves out the ids and all else that a file does not hold, and puts the fields in order.
  return workspaceFile.parse({
    providers: mapValues(workspace.providers, (provider, handle) => ({
      ...provider,
      apiKey: provider.apiKey ? variable("provider", handle, "api key") : null,
    })),
    mcpServers: mapValues(workspace.mcpServers, ({ headers, auth, ...server }, handle) => {
      const given = sortedBy(Object.entries(headers), ([name]) => name).filter(([, value]) => value);
      return {
        ...server,
        headers: given.length > 0 ? mapValues(given, (_, name) => variable("mcp", handle, name)) : null,
        auth: auth && { ...auth, clientSecret: variable("mcp", handle, "client secret") },
      };
    }),
    agents: mapValues(workspace.agents, (agent, handle) => ({
      ...agent.spec,
      runtime: runtimeOf(agent),
      models: agent.spec.models?.map(({ providerId, model }) => ({
        provider: handleOf("providers", providerId),
        model,
      })),
      triggers: sortedBy(agent.triggers, ({ definition }) => definition.name).map(
        ({ definition, secret }) => ({
          ...definition,
          secret: secret ? variable("trigger", handle, definition.name, "secret") : undefined,
        }),
      ),
      cases: agent.cases.map(({ definition }) => definition),
    })),
  });
}

/** Leaving it out says the same. A null is the absence of a setting, but data that is null is data. */
function isDefault(schema: Schema, value: unknown): boolean {
  const absent = z.safeParse(schema, undefined);
  if (!absent.success) return false;
  return isDeepStrictEqual(absent.data, value) || (value === null && !z.safeParse(schema, [[]]).success);
}

function withoutDefaults(schemas: Schema[], value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutDefaults(itemSchemas(schemas), item));
  if (!isJsonObject(value)) return value;
  const said = Object.entries(value).filter(
    ([name, inner]) => !fieldSchemas(schemas, name).some((schema) => isDefault(schema, inner)),
  );
  return mapValues(said, (inner, name) => withoutDefaults(fieldSchemas(schemas, name), inner));
}

/** Blocks are for ordinary text. Quotes keep what a block would lose, and keep `<<` from being read as a merge. */
const needsQuotes = (text: string) =>
  text === "<<" || /^\s|[^\S\n](\n|$)|\n\n$|[\u2028\u2029\ufeff]/.test(text);

export function exportWorkspace(workspace: Workspace): string {
  const document = new Document(withoutDefaults([workspaceFile], toFile(workspace)), {
    aliasDuplicateObjects: false,
  });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "string" && needsQuotes(node.value)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0, blockQuote: "literal", doubleQuotedAsJSON: true });
}
