import { ApiError } from "@/lib/api-client";
import type { Change, Plan, VariableUse, WorkspaceFile } from "@/lib/contracts/workspace-file";
import { OperatorError } from "../../core/errors";
import { listOf } from "../../core/warnings";
import { withApi } from "../management-client";
import { note, printResult, type OutputOptions } from "../output";
import { readWorkspaceFile } from "./read-file";

interface Options extends OutputOptions {
  dryRun?: boolean;
  prune?: boolean;
}

/** Only those that stand where a secret does. An `env` in a module's options is the module's business. */
function variablesIn({ providers, mcpServers, agents }: WorkspaceFile): string[] {
  const auths = Object.values(agents).map(({ runtime }) => runtime.kind === "remote" && runtime.auth);
  return [
    ...Object.values(providers).map(({ apiKey }) => apiKey),
    ...Object.values(mcpServers).flatMap(({ headers, auth }) => [
      ...Object.values(headers ?? {}),
      auth?.clientSecret,
    ]),
    ...auths.map((auth) => auth && (auth.type === "oauth" ? auth.clientSecret : auth.token)),
    ...Object.values(agents).flatMap(({ triggers }) =>
      triggers.map((each) => each.kind === "webhook" && each.secret),
    ),
  ].flatMap((variable) => (variable ? variable.env : []));
}

const signs = { create: "+", update: "~", delete: "-", keep: " " };
const nouns = {
  provider: "provider",
  "mcp-server": "MCP server",
  agent: "agent",
  trigger: "trigger",
  case: "case",
};

/** A webhook's URL is a secret, and a log is no place for one. */
function describeChange({ action, kind, name, details, url }: Change): string[] {
  const secret = process.stdout.isTTY
    ? `Its URL, shown this once: ${url}`
    : "Get its URL with “Replace the URL” in the dashboard.";
  const rest = action === "keep" ? " is not in the file, and stays. --prune deletes it." : "";
  return [
    `${signs[action]} ${nouns[kind]} ${name}${rest}`,
    ...[...details, ...(url ? [secret] : [])].map((line) => `    ${line.replaceAll("\n", "\\n")}`),
  ];
}

const statuses = { given: "", stored: " (not set, so the stored secret stays)", missing: " (NOT SET)" };

const describeUse = ({ name, origin, status }: VariableUse) =>
  `$${name} ${origin ? `goes to ${origin}` : "checks a webhook's signatures"}${statuses[status]}`;

function summarize({ changes }: Plan, dryRun?: boolean): string {
  const counts = (["create", "update", "delete"] as const).flatMap((action) => {
    const count = changes.filter((change) => change.action === action).length;
    return count === 0 ? [] : `${count} ${dryRun ? `to ${action}` : `${action}d`}`;
  });
  if (counts.length === 0) return "No changes.";
  return dryRun
    ? `${listOf(counts)}. This was a dry run: nothing was changed.`
    : `Applied: ${listOf(counts)}.`;
}

export async function apply(path: string, { dryRun, prune, ...output }: Options): Promise<void> {
  const { file, refuse } = await readWorkspaceFile(path);
  const given = variablesIn(file).map((name) => [name, process.env[name]]);
  const secrets = Object.fromEntries(given.filter(([, value]) => typeof value === "string"));
  const plan = await withApi((api) =>
    api.applyFile({ body: { file, secrets, dryRun, prune } }).catch((error) => {
      if (!(error instanceof ApiError) || error.errors.length === 0) throw error;
      throw refuse(
        error.errors.map(({ field, message }) => ({ field: field.replace(/^file\./, ""), message })),
      );
    }),
  );

  const sections = [
    plan.changes.flatMap(describeChange),
    plan.variables.map(describeUse),
    [summarize(plan, dryRun)],
  ];
  printResult(output, plan, sections.flatMap((lines) => lines.join("\n") || []).join("\n\n"));
  for (const warning of plan.warnings ?? []) note(`Warning: ${warning}`);
  const missing = new Set(plan.variables.flatMap(({ name, status }) => (status === "missing" ? name : [])));
  if (missing.size > 0) throw new OperatorError(`To apply this, set ${listOf([...missing])}.`);
}
