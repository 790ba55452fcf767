/** Berth as an MCP server, to the official clients. */
import { beforeAll, describe, expect, test } from "vitest";
import { findProgram } from "@/scripts/lib/programs.mjs";
import { eventually, freePort, startBerth } from "@/test/support/berth";
import { connectMcp, mcpRevisions, mcpUrlOf } from "@/test/support/mcp-client";
import { startNginx } from "@/test/support/nginx";
import { createGate, protocolSettings, scriptedAgent } from "@/test/support/protocol/scripted";
import { runPython } from "./python";

describe.each(["directly", ...(findProgram("nginx") ? ["behind the gateway"] : [])])("%s", (route) => {
  let access;

  beforeAll(async () => {
    const port = route !== "directly" && (await freePort());
    const gateway = port && { BERTH_A2A_URL: `http://127.0.0.1:${port}/share/api/a2a` };
    const berth = await startBerth({ ...(await protocolSettings()), ...gateway });
    if (port) await startNginx({ port, berthPort: Number(berth.settings.PORT) });
    access = await (await scriptedAgent(berth.url)).newKey();
  });

  test.each(mcpRevisions)(
    "the TypeScript client of %s gets a form, and progress before the answer",
    async (revision) => {
      const [gate, told] = [await createGate(), []];
      const onForm = () => ({ action: "accept", content: { answer: gate.text } });
      const { ask } = await connectMcp(revision, access, { onForm });
      const result = ask("/ask", { onprogress: ({ message }) => told.push(message) });
      await eventually(() => told.includes("Hello"));
      gate.open();
      expect((await result).content[0].text).toBe("Hello world");
    },
  );

  test.each([
    ["mcp-1", "legacy", "2025-11-25"],
    ["mcp-2", "legacy", "2025-11-25"],
    ["mcp-2", "auto", "2026-07-28"],
  ])("the Python client of %s, in the mode %s, speaks %s", async (venv, mode, revision) => {
    const gate = await createGate();
    gate.open();
    expect(await runPython(venv, "call_with_mcp.py", mcpUrlOf(access), access.key, mode, gate.text)).toEqual({
      revision,
      text: "Grüße\u2028港",
      file: "AP8=",
      answered: "The red one",
      questions: ["Which one?"],
      slow: "Hello world",
      progress: expect.arrayContaining(["The task is working."]),
    });
  });

  test("the manual's Python client prints the answer", async () => {
    expect(await runPython("mcp-2", "run_mcp_manual.py", mcpUrlOf(access), access.key)).toBe("Hello\n");
  });
});
