import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serverBundle } from "@/scripts/lib/build.mjs";
import { launch, runBerth, startBerth, tempDir } from "@/test/support/berth";
import { fullMatrix } from "@/test/support/matrix";
import { signUp } from "@/test/support/owner";
import { embeddedTemplate } from "@/test/support/stores";

const page = readFileSync("docs/command-line.md", "utf8");

test("the manual lists every command", async () => {
  const helped = [...(await runBerth(["--help"])).stdout.matchAll(/^ {2}([a-z-]+) \[options\]/gm)];
  const listed = [...page.matchAll(/^\| `berth ([a-z-]+)/gm)];
  expect(listed.map(([, name]) => name)).toEqual(helped.map(([, name]) => name));
});

test.runIf(fullMatrix)("each of its examples runs as it is written", async () => {
  const folder = tempDir();
  for (const name of [".berth", "restored"])
    await cp(await embeddedTemplate(), join(folder, name), { recursive: true });
  symlinkSync(serverBundle, join(folder, "berth"));
  writeFileSync(join(folder, "contract.txt"), "Pay on time.");

  const berth = await startBerth({ BERTH_DATA_DIR: join(folder, ".berth") });
  const owner = await signUp(berth.url, { email: "you@example.com" });
  const { cardUrl, key } = await owner.issueKey((await owner.createAgent()).id);

  const settings = { PATH: `${folder}:${process.env.PATH}`, CARD_URL: cardUrl, BERTH_KEY: key };
  const examples = [...page.matchAll(/```sh\n([^`]*)```/g)].map(([, script]) => script);
  expect(examples.length).toBeGreaterThan(5);
  for (const script of examples) {
    if (!script.includes("CARD_URL")) await berth.stop();
    const shell = launch("sh", ["-ec", script], settings, folder);
    expect((await shell.exited).code, script + shell.output()).toBe(0);
  }
});
