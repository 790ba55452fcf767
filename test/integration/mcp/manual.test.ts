import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { launch, startBerth } from "@/test/support/berth";
import { connectMcp, mcpUrlOf } from "@/test/support/mcp-client";
import { signUp } from "@/test/support/owner";

const berth = await startBerth();
const owner = await signUp(berth.url);
const issued = await owner.issueKey((await owner.createAgent()).id);

const snippet = (language) =>
  readFileSync("docs/mcp.md", "utf8").split(`\`\`\`${language}\n`)[1].split("```")[0];

async function run(command, ...args) {
  const { exited, output } = launch(command, args, {
    BERTH_MCP_URL: mcpUrlOf(issued),
    BERTH_KEY: issued.key,
  });
  await exited;
  return output();
}

test("the documented settings connect a client", async () => {
  const settings = snippet("json")
    .replace("http://127.0.0.1:3000", berth.url)
    .replace("YOUR_KEY", issued.key);
  const { url, headers } = JSON.parse(settings).mcpServers.berth;
  const { ask } = await connectMcp("2026-07-28", issued, { url, headers });
  expect((await ask("Hello")).content[0].text).toBe("Hello");
});

test("the documented TypeScript client prints the answer", async () => {
  expect(await run(process.execPath, "--input-type=module", "--eval", snippet("js"))).toBe("Hello\n");
});

test("the documented curl gets the answer", async () => {
  const [, reply] = /^data: (.+)$/m.exec(await run("sh", "-c", snippet("sh")));
  expect(JSON.parse(reply).result.content[0].text).toBe("Hello");
});
