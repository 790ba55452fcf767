/**
 * Berth as a server, in MCP's conformance suite. The scenarios left out are of what it does not offer: resources,
 * prompts, completion, logging, sampling, roots, and forms or tools of the suite's own design.
 */
import { join } from "node:path";
import { expect, test } from "vitest";
import { freePort, startBerth } from "@/test/support/berth";
import { signUp } from "@/test/support/owner";
import { startAdapter } from "./mcp/adapter";
import { runServerScenario } from "./mcp/conformance";

const port = await freePort();
const berth = await startBerth({
  BERTH_MODULES_DIR: join(import.meta.dirname, "mcp/modules"),
  BERTH_A2A_URL: `http://127.0.0.1:${port}/api/a2a`,
});
const owner = await signUp(berth.url);
const agent = await owner.createAgent({ name: "Fixtures", runtime: { kind: "module", name: "fixtures" } });
await startAdapter(port, berth.url, (await owner.issueKey(agent.id)).key);

const named = (prefix: string, names: string) => names.split(" ").map((name) => prefix + name);

const everywhere = [
  "tools-list",
  ...named("tools-call-", "simple-text image audio embedded-resource mixed-content error with-progress"),
];
const withSessions = ["server-initialize", "server-session-lifecycle", "ping", "tools-call-elicitation"];
const recent = ["server-sse-multiple-streams", "dns-rebinding-protection"];

const scenarios = {
  "2025-06-18": [...everywhere, ...withSessions],
  "2025-11-25": [...everywhere, ...withSessions, ...recent, "server-sse-polling"],
  "2026-07-28": [
    ...[...everywhere, ...recent, "server-stateless", "caching", "http-header-validation"],
    ...named(
      "input-required-result-",
      "request-state multi-round missing-input-response result-type unsupported-methods tampered-state validate-input",
    ),
  ],
  extension: named(
    "tasks-",
    "lifecycle capability-negotiation wire-fields request-state-removal mrtr-input request-headers dispatch-and-envelope",
  ),
};

/** The checks within those scenarios that need what no agent is. */
const inapplicable = {
  // A tool that needs sampling.
  "server-stateless": [
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
  ],
  // Prompts and resources.
  caching: ["prompts-list", "resources-list", "resources-templates-list"].map(
    (name) => `sep-2549-${name}-caching-hints`,
  ),
  // A tool that ends in an error of the protocol, rather than in a result that says that it failed.
  "tasks-lifecycle": ["sep-2663-tasks-get-status-failed"],
  // A tool with two questions open at once.
  "tasks-mrtr-input": ["tasks-mrtr-partial-fulfillment"],
};

test.each(Object.entries(scenarios).flatMap(([revision, names]) => names.map((name) => [name, revision])))(
  "Berth passes the scenario %s (%s)",
  async (scenario, revision) => {
    const url = `http://127.0.0.1:${port}/api/mcp`;
    const checks = await runServerScenario(scenario, revision === "extension" ? undefined : revision, url);
    const unmet = checks.filter(({ status }) => ["FAILURE", "WARNING"].includes(status));
    expect(unmet).toMatchObject((inapplicable[scenario] ?? []).map((id) => ({ id })));
    expect(checks.map(({ status }) => status)).toContain("SUCCESS");
  },
);
