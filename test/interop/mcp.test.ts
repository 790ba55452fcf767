import { beforeAll, describe, expect, test } from "vitest";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { host, modelRuntime } from "@/test/support/hosting";
import { mcpTransports, startMcpServer } from "@/test/support/mcp-server";
import { openSession } from "@/test/support/mcp-session";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { runScenario } from "./mcp/conformance";
import { servePython } from "./python";

let owner, model, runtime;

beforeAll(async () => {
  owner = await signUp((await startBerth()).url);
  model = await startModelServer();
  runtime = await modelRuntime(owner, model);
});

async function trial(url) {
  const { id } = await owner.api.createMcpServer({ body: { name: "Tools", url } });
  return { id, ...(await owner.api.testMcpServer({ params: { id } })) };
}

async function agentWithToolsOf(url) {
  const { id: serverId, tools, error } = await trial(url);
  expect(error).toBeUndefined();
  return host(owner, { ...runtime, tools: tools.map(({ name }) => ({ serverId, name })) });
}

/** What the model is told of one call. */
async function resultOf(agent, name, input = {}) {
  model.play({ toolCalls: [{ name, input }] }, "Done");
  expect(answerOf(await agent.send("Go"))).toBe("Done");
  return model.requests[1].body.messages.find(({ role }) => role === "tool").content;
}

async function expectWholeResults(agent) {
  expect(await resultOf(agent, "add", { a: 2, b: 40 })).toBe("42");
  expect(await resultOf(agent, "rows")).toBe('2 rows\n{"rows":["Ada","Bo"]}');
  expect(await resultOf(agent, "chart")).toContain("[File: image/png]");
}

test.each(mcpTransports)("a model agent calls the tools of the TypeScript SDK, over %s", async (speaks) => {
  await expectWholeResults(await agentWithToolsOf((await startMcpServer({ speaks })).url));
});

describe.each(["mcp-1", "mcp-2"])("a server on the Python SDK, %s", (venv) => {
  let origin;
  beforeAll(async () => (origin = await servePython(venv, "serve_mcp.py")));
  const waits = async () => (await fetch(`${origin}/waits`)).json();

  describe.each(["/mcp", "/old/sse"])("at %s", (path) => {
    let agent;
    beforeAll(async () => (agent = await agentWithToolsOf(origin + path)));

    test("gives a model agent whole results, each once", async () => {
      await expectWholeResults(agent);
      const ships = [{ name: "Ada", tons: 7 }, { name: "Bo" }];
      expect(await resultOf(agent, "names", { ships })).toBe("Ada\nBo");
    });

    test("gives the model an error when a tool asks for a person", async () => {
      expect(await resultOf(agent, "confirm")).toMatch(/error|failed/i);
    });

    test("stops a tool whose task is canceled", async () => {
      const { started } = await waits();
      model.play({ toolCalls: [{ name: "wait", input: {} }] });
      const { id } = await agent.start("Wait");
      await eventually(async () => (await waits()).started > started);
      await agent.cancel(id);
      await eventually(async () => (await waits()).canceled > started);
    });
  });

  test("that redirects has its owner given a URL that works", async () => {
    const [, better] = /It redirects to (\S+)/.exec((await trial(`${origin}/mounted`)).error);
    expect(await trial(better)).toMatchObject({ ok: true });
  });
});

describe("Berth passes the conformance suite's scenario", () => {
  /** Calls what the scenario asks for, or else each tool. */
  async function useTools({ url, toolCalls, client_id: clientId, client_secret: clientSecret }) {
    const session = await openSession(
      { url },
      { auth: clientId && { type: "oauth", clientId, clientSecret } },
    );
    const inputs = {
      add_numbers: { a: 5, b: 3 },
      json_schema_echo: { schema: session.tools[0]?.inputSchema },
    };
    for (const call of toolCalls ?? session.tools)
      await session.call(call.name, call.arguments ?? inputs[call.name]);
    session.close();
  }

  test.each([
    ["initialize", "2025-06-18"],
    ["initialize", "2025-11-25"],
    ["tools_call", "2025-06-18"],
    ["tools_call", "2025-11-25"],
    ["tools_call", "2026-07-28"],
    ["sse-retry", "2025-11-25"],
    ["request-metadata", "2026-07-28"],
    ["http-standard-headers", "2026-07-28"],
    ["http-custom-headers", "2026-07-28"],
    ["http-invalid-tool-headers", "2026-07-28"],
    ["json-schema-ref-no-deref", "2026-07-28"],
    ["json-schema-2020-12-preservation", "2025-11-25"],
    ["json-schema-2020-12-preservation", "2026-07-28"],
    ["auth/client-credentials-basic", "extension"],
  ])("%s (%s)", async (scenario, revision) => {
    const checks = await runScenario(scenario, revision === "extension" ? undefined : revision, useTools);
    expect(checks.filter(({ status }) => ["FAILURE", "WARNING"].includes(status))).toEqual([]);
    expect(checks.map(({ status }) => status)).toContain("SUCCESS");
  });
});
