/** `berth connect` as a real process, against a Berth that may dial nothing. */
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { eventually, runBerth, startBerth } from "@/test/support/berth";
import { answerOf } from "@/test/support/caller";
import { connectedAgent, moduleFile, spawnConnector } from "@/test/support/connector";
import { fullMatrix } from "@/test/support/matrix";
import { signUp } from "@/test/support/owner";

let url, owner;
beforeAll(async () => {
  ({ url } = await startBerth({ BERTH_ALLOW_NETWORKS: "", BERTH_DRAIN_SECONDS: 60 }));
  owner = await signUp(url);
});

const scenes = `import { existsSync, writeFileSync } from "node:fs";
import { greeting } from "./greeting.mjs";
export default {
  description: "Plays the scene that it is sent.",
  async run({ request: [{ text }, { text: flag } = {}], once }) {
    if (text === "throw") throw new Error("No stamp");
    if (text === "block") {
      writeFileSync(flag + ".began", "");
      while (!existsSync(flag)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    }
    if (text === "exit") {
      const first = await once("first", () => !existsSync(flag));
      if (!existsSync(flag)) writeFileSync(flag, ""), process.exit(3);
      return String(first);
    }
    return greeting;
  },
};`;

test("a watched module outlives a broken edit, a blocked thread and an exit, and stops on SIGTERM", async () => {
  const file = await moduleFile(scenes);
  const beside = (name: string) => join(dirname(file), name);
  const greet = (source: string) => writeFile(beside("greeting.mjs"), `export const greeting = ${source};`);
  await greet('"Hello"');
  const agent = await connectedAgent(owner, {}, { onCrash: "resume" });
  const connector = await spawnConnector(`${url}/api/v1/`, ` ${agent.token}\r\n`, [file, "--watch"]);
  const status = async () => (await agent.connectors())[0];
  const play = (scene: string) => agent.start("", { parts: [{ text: scene }, { text: beside(scene) }] });
  const first = await status();
  expect([answerOf(await agent.send("Hi")), first.source]).toEqual(["Hello", "agent.mjs"]);

  const thrown = await agent.send("throw");
  expect((await agent.inspect(thrown.id)).cause).toBe("No stamp (at agent.mjs:6)");
  await eventually(() => connector.output().includes("No stamp (at agent.mjs:6)"));

  await greet("undefined.length");
  await eventually(async () => (await status()).loadError?.includes("greeting.mjs:1") ?? false);
  expect(answerOf(await agent.send("Hi"))).toBe("Hello");

  const blocked = await play("block");
  await eventually(() => existsSync(beside("block.began")));
  await greet('"Ahoy"');
  await eventually(async () => (await status()).codeVersion !== first.codeVersion);
  expect([answerOf(await agent.send("Hi")), (await status()).loadError]).toEqual(["Ahoy", null]);

  // The stored result is what the first call saw, before the flag was there.
  expect(answerOf(await agent.until((await play("exit")).id, "COMPLETED"))).toBe("true");

  connector.child.kill("SIGTERM");
  await eventually(async () => (await status()).state === "leaving");
  await writeFile(beside("block"), "");
  expect(answerOf(await agent.until(blocked.id, "COMPLETED"))).toBe("Hello");
  expect([(await connector.exited).code, connector.connections()]).toEqual([0, 1]);
  expect(connector.output()).not.toContain(agent.token);
});

test.runIf(fullMatrix)("what keeps it from starting is said in a line", async () => {
  const file = await moduleFile('export default { description: "", run() {} };');
  const settings = { BERTH_URL: url, BERTH_CONNECTOR_TOKEN: "berth_connector_0123456789abcdef" };
  for (const [args, changed, said] of [
    [[file], { BERTH_CONNECTOR_TOKEN: "" }, "BERTH_CONNECTOR_TOKEN must be set"],
    [[file], {}, "wrong, or has been revoked"],
    [[file, "--turns", "0"], {}, "--turns must be"],
    [[`${file}x`], {}, "no such file"],
    [[await moduleFile("export default {};")], {}, "description"],
  ] as const) {
    const { code, stderr } = await runBerth(["connect", ...args], { ...settings, ...changed });
    expect([code, stderr]).toEqual([1, expect.stringContaining(said)]);
  }
});

test.runIf(fullMatrix)("code that blocks its thread for several leases loses nothing", async () => {
  const berth = await startBerth({ BERTH_LEASE_SECONDS: 2 });
  const agent = await connectedAgent(await signUp(berth.url));
  const block = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 8000)";
  const file = await moduleFile(`export default { description: "", run: async () => ${block} };`);
  const connector = await spawnConnector(berth.url, agent.token, [file]);
  expect([answerOf(await agent.send("Block")), connector.connections()]).toEqual(["timed-out", 1]);
});
