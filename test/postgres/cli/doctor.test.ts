import { setTimeout as sleep } from "node:timers/promises";
import { AgentCard } from "@a2a-js/sdk";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { checkUrls } from "@/server/cli/doctor/check-card";
import { freePort, runBerth, startBerth } from "@/test/support/berth";
import { issueModelKey } from "@/test/support/model-agent";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { startGateway } from "./gateway";

let gateway, model, owner, key;

async function* slowly() {
  for (let count = 1; count <= 10; count++) yield await sleep(200, `${count} `);
}

beforeAll(async () => {
  const PORT = await freePort();
  gateway = await startGateway(PORT);
  model = await startModelServer(() => ({ text: slowly() }));
  owner = await signUp((await startBerth({ PORT, BERTH_A2A_URL: `${gateway.url}/share/api/a2a` })).url);
  key = await issueModelKey(owner, model);
});
beforeEach(() => void (gateway.faults = {}));

async function doctor(given = key, ...args: string[]) {
  const { code, stdout } = await runBerth(["doctor", given.cardUrl, "--json", ...args], {
    BERTH_KEY: given.key,
  });
  const { findings } = JSON.parse(stdout);
  const said = (level) =>
    findings.filter((each) => each.level === level).map((each) => `${each.check}: ${each.message}`);
  return { code, ok: said("ok"), warnings: said("warning"), problems: said("problem") };
}

test("a sound set-up passes every check", async () => {
  const { ok, ...rest } = await doctor();
  expect(rest).toEqual({ code: 0, warnings: [], problems: [] });
  expect([...new Set(ok.map((line) => line.split(":")[0]))]).toEqual([
    "card",
    "versions",
    "urls",
    "endpoint",
    "stream",
  ]);
  expect(ok.at(-1)).toContain("arrived as they happened");
});

test.each([
  ["drops the whole path", { path: () => "/" }, /^card: .*gateway drops part of the path/],
  ["forwards no Card", { path: () => undefined }, /^card: .*text\/html.*may drop the path/],
  [
    "forwards only the Card",
    { path: (path) => (path.includes("/cards/") ? path : undefined) },
    /^endpoint: .*may drop the path/,
  ],
  ["redirects", { redirect: true }, /^card: It redirects/],
  ["drops the key", { dropHeader: "authorization" }, /^endpoint: .*drops the Authorization header/],
  ["drops the version", { dropHeader: "a2a-version" }, /^endpoint: .*A2A-Version header/],
  ["buffers", { buffer: true }, /^stream: The stream is buffered/],
])("a gateway that %s is found out", async (_, faults, finding) => {
  gateway.faults = faults;
  const { code, problems } = await doctor();
  expect([code, problems[0]]).toEqual([1, expect.stringMatching(finding)]);
});

test("what touches only some callers is a warning, and --no-send starts no task", async () => {
  const agent = await owner.createAgent({ protocol: { olderVersions: false } });
  const { cardUrl, key } = await owner.issueKey(agent.id);
  expect(await doctor({ cardUrl: cardUrl.slice(0, -1), key }, "--no-send")).toMatchObject({
    code: 0,
    warnings: [expect.stringContaining("does not end in a slash"), expect.stringContaining("only A2A 1.0")],
  });
  expect((await owner.api.listTasks({ query: { agentId: agent.id } })).items).toEqual([]);
});

test.each([
  ["http://localhost:3000/api/a2a/rpc", "problem", "their own machine"],
  ["http://0.0.0.0:3000/api/a2a/rpc", "problem", "their own machine"],
  ["http://agents.example.test/api/a2a/rpc", "problem", "in the clear"],
  ["/api/a2a/rpc", "problem", "not an absolute URL"],
  ["https://other.example.test/api/a2a/rpc", "warning", "but came from"],
  ["wss://agents.example.test/api/a2a/ws", "ok", "on the host"],
])("a public Card that names %s gets: %s", (url, level, words) => {
  const card = AgentCard.fromJSON({ supportedInterfaces: [{ url, protocolBinding: "JSONRPC" }] });
  expect(checkUrls(new URL("https://agents.example.test/card/"), card)).toEqual([
    { check: "urls", level, message: expect.stringContaining(words) },
  ]);
});
