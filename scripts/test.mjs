// `npm test`: gets what the tests need, runs them, and sums up. Arguments go to vitest.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { generateClient, installed } from "./lib/build.mjs";
import { install } from "./lib/install.mjs";
import { findProgram } from "./lib/programs.mjs";
import { root, run } from "./lib/steps.mjs";

const needs = [
  {
    program: "postgres",
    apt: "postgresql",
    project: "postgres",
    skipped: "every test on PostgreSQL",
    how: "apt install postgresql, or brew install postgresql",
  },
  {
    program: "chromium",
    apt: "chromium-headless-shell",
    download: () => run(process.execPath, [installed("playwright-core/cli.js"), "install", "chromium"]),
    project: "browser",
    skipped: "the browser tests",
    how: "apt install chromium-headless-shell, or npx playwright-core install chromium",
  },
  {
    program: "nginx",
    apt: "nginx",
    skipped: "the gateway tests",
    how: "apt install nginx, or brew install nginx",
  },
  {
    program: "pgbouncer",
    apt: "pgbouncer",
    skipped: "the pooler tests",
    how: "apt install pgbouncer, or brew install pgbouncer",
  },
];

const missing = () => needs.filter(({ program }) => !findProgram(program));

async function getPrograms() {
  if (missing().length > 0 && process.getuid?.() === 0 && existsSync("/usr/bin/apt-get")) {
    const apt = (...args) =>
      run("apt-get", ["-qq", "-y", ...args], { env: { DEBIAN_FRONTEND: "noninteractive" } });
    await apt("update");
    for (const need of missing()) {
      console.error(`Installing ${need.apt} with apt…`);
      await apt("install", "--no-install-recommends", need.apt);
    }
  }
  for (const need of missing()) await need.download?.();
}

async function runTests(args) {
  const report = join(root, "test-results/vitest.json");
  rmSync(report, { force: true });
  const reporters = ["--reporter=default", "--reporter=json", `--outputFile.json=${report}`];
  const code = await run(process.execPath, [installed("vitest/vitest.mjs"), "run", ...reporters, ...args], {
    env: { NODE_ENV: "test" },
  });

  const results = existsSync(report) ? JSON.parse(readFileSync(report, "utf8")) : { testResults: [] };
  const {
    numPassedTests: passed = 0,
    numFailedTests = 0,
    numPendingTests: skipped = 0,
    testResults,
  } = results;
  // A file that could not load, or a run that broke, has no failed test to show for it.
  const brokenFiles = testResults.filter(
    (file) => file.status === "failed" && file.assertionResults.every((test) => test.status !== "failed"),
  );
  return { passed, skipped, failed: Math.max(numFailedTests + brokenFiles.length, code === 0 ? 0 : 1) };
}

await install();
await generateClient();
await getPrograms();

const absent = missing();
const leftOut = absent.flatMap(({ project }) => (project ? `--project=!${project}` : []));
const { passed, skipped, failed } = await runTests([...leftOut, ...process.argv.slice(2)]);

const strict = process.env.CI === "true";
for (const need of absent) {
  console.log(`!!! SKIPPED ${need.skipped}: ${need.program} was not found. Get it with: ${need.how}`);
}
if (strict && absent.length > 0) console.log("!!! Under CI=true, each of these counts as a failure.");

const failures = failed + (strict ? absent.length : 0);
console.log(`${passed} passed, ${failures} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`);
process.exitCode = failures > 0 ? 1 : 0;
