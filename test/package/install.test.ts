// Each way of getting Berth, outside this checkout. They start from the last commit, not from the working tree.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { SendMessageRequest } from "@a2a-js/sdk";
import { expect, test } from "vitest";
import { installed } from "@/scripts/lib/build.mjs";
import { root } from "@/scripts/lib/steps.mjs";
import { eventually, freePort, launch, tempDir, untilReady } from "@/test/support/berth";
import { answerOf, collect, officialClient, userMessage } from "@/test/support/caller";
import { connectedAgent } from "@/test/support/connector";
import { docx, paragraph, pdf, xlsx } from "@/test/support/documents";
import { filePart, host } from "@/test/support/hosting";
import { startNginx } from "@/test/support/nginx";
import { signUp } from "@/test/support/owner";

/** An empty cache shows up anything that would be downloaded other than packages. */
const machine = { XDG_CACHE_HOME: tempDir() };
const clone = join(tempDir(), "berth");

async function run(cwd: string, command: string, ...args: string[]) {
  const { exited, output, text } = launch(command, args, machine, cwd);
  expect((await exited).code, output()).toBe(0);
  return text.stdout;
}

async function start(cwd: string, command: string, args: string[], settings = {}) {
  const PORT = await freePort();
  const url = `http://127.0.0.1:${PORT}`;
  const berth = launch(command, args, { ...machine, PORT, ...settings }, cwd);
  await untilReady(berth, url, 15 * 60_000);
  return { ...berth, url };
}

/** The dashboard is served, an owner makes an agent and a key, and the official client streams a task. */
async function doTheMainJob(url: string, name = "echo") {
  const page = await (await fetch(`${url}/signup`)).text();
  const assets = [...page.matchAll(/"(\/_next\/static\/[^"\\]+)"/g)].map(([, path]) => path);
  expect(assets.some((path) => path.includes(".css"))).toBe(true);
  for (const path of assets) expect([path, (await fetch(url + path)).status]).toEqual([path, 200]);

  const owner = await signUp(url);
  const key = await owner.issueKey((await owner.createAgent({ runtime: { kind: "module", name } })).id);
  const request = SendMessageRequest.fromJSON({ message: userMessage("Ahoy") });
  const events = await collect((await officialClient(key)).sendMessageStream(request));
  expect(JSON.stringify(events.filter(({ payload }) => payload.$case === "artifactUpdate"))).toContain(
    "Ahoy",
  );
  expect((await owner.api.listTasks()).items).toMatchObject([{ state: "completed" }]);
  await readDocuments(owner);

  const link = await owner.api.createChatLink({ params: { id: key.id } });
  for (const path of ["", "/assets/chat.js", "/assets/chat.css"])
    expect([path, (await fetch(link.url + path)).status]).toEqual([path, 200]);
}

/** Documents are read by a second program, with files of its own, which each kind of install must find. */
async function readDocuments(owner) {
  const reviewer = await host(owner, { kind: "module", name: "contract-review" });
  const { artifacts } = await reviewer.sendParts([
    filePart(docx(paragraph("A penalty is due.")), { filename: "a.docx" }),
    filePart(xlsx({ Terms: { A1: "Non-refundable" } }), { filename: "a.xlsx" }),
    filePart(pdf("乙方应赔偿一切损失。"), { filename: "a.pdf" }),
  ]);
  const risks = artifacts[0].parts[0].data.findings.filter(({ status }) => status === "risky");
  expect(risks.map(({ document }) => document).sort()).toEqual([1, 2, 3]);
}

test("npm start takes a bare clone to a running Berth, and does no set-up the second time", async () => {
  await run(root, "git", "clone", "--quiet", ".", clone);
  const first = await start(clone, "npm", ["start"], { NODE_ENV: "production" });
  await doTheMainJob(first.url);
  await first.kill("SIGTERM");
  expect(first.output()).toMatch(/Berth is ready at[^]*Berth has stopped/);
  expect(await run(clone, "git", "status", "--porcelain")).toBe("");

  const second = await start(clone, "npm", ["start"]);
  await second.kill("SIGTERM");
  expect(second.output()).not.toMatch(/Installing|Generating|Building|Creating/);
});

test("npm run dev serves the same, and leaves the clone as it was", async () => {
  const dev = await start(clone, "npm", ["run", "dev"], { BERTH_DATA_DIR: tempDir() });
  await doTheMainJob(dev.url);
  await dev.kill("SIGTERM");
  expect(await run(clone, "git", "status", "--porcelain")).toBe("");
});

test("the packed tarball gives the command, and the types that an agent module is checked against", async () => {
  const project = tempDir();
  await run(clone, "npm", "pack", "--pack-destination", project);
  const [tarball] = readdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  await run(project, "npm", "install", `./${tarball}`);

  mkdirSync(join(project, "agents"));
  writeFileSync(
    join(project, "agents/parrot.ts"),
    `import { defineModule, textOf, z } from "berth-a2a/module";
     export default defineModule({
       description: "Repeats itself.",
       options: z.object({ times: z.number().default(2) }),
       *run({ parts, options }) {
         // @ts-expect-error The options are typed.
         options.nonsense;
         yield { type: "text", text: textOf(parts).repeat(options.times) };
       },
     });`,
  );
  const strictly = ["--noEmit", "--strict", "--module", "nodenext", "agents/parrot.ts"];
  await run(project, process.execPath, installed("typescript/bin/tsc"), ...strictly);
  await run(
    project,
    process.execPath,
    "--input-type=module",
    "-e",
    'import { defineModule } from "berth-a2a/module"',
  );

  const berth = await start(project, join(project, "node_modules/.bin/berth"), ["start"], {
    BERTH_MODULES_DIR: "agents",
  });
  await doTheMainJob(berth.url, "parrot");

  // The same file through `berth connect` and the gateway. This Berth is allowed no network.
  const gateway = await startNginx({ port: await freePort(), berthPort: Number(new URL(berth.url).port) });
  const agent = await connectedAgent(await signUp(berth.url));
  const settings = { BERTH_URL: gateway.url, BERTH_CONNECTOR_TOKEN: agent.token };
  const connector = launch(
    join(project, "node_modules/.bin/berth"),
    ["connect", "agents/parrot.ts"],
    settings,
    project,
  );
  await eventually(() => connector.output().includes("/share/api/connect as"));
  expect(answerOf(await agent.send("Ahoy"))).toBe("AhoyAhoy");
  await connector.kill();
  await berth.kill();
});

test("a global install of the tarball gives the command, for any folder", async () => {
  const prefix = tempDir();
  await run(clone, "npm", "pack", "--pack-destination", prefix);
  await run(prefix, "npm", "install", "--global", "--prefix", prefix, `./${readdirSync(prefix)[0]}`);

  const berth = await start(tempDir(), join(prefix, "bin/berth"), ["start"]);
  await doTheMainJob(berth.url);
  await berth.kill();
});

test("so does an install from a git URL", async () => {
  const project = tempDir();
  writeFileSync(join(project, "package.json"), "{}");
  await run(project, "npm", "install", `git+${pathToFileURL(clone)}`);

  const berth = await start(project, join(project, "node_modules/.bin/berth"), ["start"]);
  await doTheMainJob(berth.url);
  await berth.kill();
});
