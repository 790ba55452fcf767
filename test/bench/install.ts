import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort, launch, tempDir, untilReady } from "../support/berth";
import { compare, conclude, figure, millisecondsOf } from "./measure";
import { release } from "./release";

const run = (cwd: string, command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });

async function firstStart(side: { commit: string; clone?: string }) {
  const clone = (side.clone = tempDir());
  run(".", "git", "clone", "--quiet", ".", clone);
  run(clone, "git", "checkout", "--quiet", side.commit);
  const PORT = await freePort();
  const berth = launch("npm", ["start"], { PORT }, clone);
  const elapsed = await millisecondsOf(() => untilReady(berth, `http://127.0.0.1:${PORT}`, 900_000));
  await berth.kill();
  return elapsed / 1000;
}

function installedMegabytes(clone: string) {
  const project = tempDir();
  run(clone, "npm", "pack", "--pack-destination", project);
  const [tarball] = readdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  run(project, "npm", "install", `./${tarball}`);
  return parseInt(run(project, "du", "-sm", "node_modules"));
}

/** Of the last commit, not the working tree. The first round fills npm's cache, so that the network plays no part. */
export async function install() {
  const sides = { Berth: { commit: "HEAD" }, "Berth 0.1.0": { commit: release } };
  const title = "`npm start` in a bare clone, seconds until ready";
  const times = await compare(title, sides, firstStart, { warmUps: 1, rounds: 1 });
  conclude(`${figure(times.Berth / times["Berth 0.1.0"])}× Berth 0.1.0`);
  for (const [name, { clone }] of Object.entries(sides))
    conclude(`${name}, installed from its tarball: ${installedMegabytes(clone)} MB`);
}
