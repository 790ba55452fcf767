import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { launch, tempDir } from "@/test/support/berth";
import { startHttpServer } from "@/test/support/http-server";
import { installAside } from "@/test/support/install-aside";

/** A prerelease, for its scenarios of the revision 2026-07-28. */
const suite = "@modelcontextprotocol/conformance@0.2.0-alpha.12";
const here = (name: string) => join(import.meta.dirname, name);

/** Runs the suite's command for one scenario, and gives its checks. */
async function checksOf(args: string[], revision: string | undefined) {
  const folder = await installAside(suite);
  const results = tempDir();
  const { exited, output } = launch(
    process.execPath,
    [
      ...["--import", here("on-node-20.mjs")],
      join(folder, "node_modules/@modelcontextprotocol/conformance/dist/index.js"),
      ...[...args, "--output-dir", results, "--timeout", "120000"],
      ...(revision ? ["--spec-version", revision] : []),
    ],
    {},
    import.meta.dirname,
  );
  const { code } = await exited;
  const file = readdirSync(results, { recursive: true }).find((file) => file.endsWith("checks.json"));
  if (!file) throw new Error(output());
  return { code, output, checks: JSON.parse(readFileSync(join(results, file), "utf8")) };
}

/** Runs a client scenario, and gives its checks. `act` is the client: it gets the server's `url`, and the context. */
export async function runScenario(scenario: string, revision: string | undefined, act) {
  const relay = await startHttpServer(async (_, response, given) => {
    await act(given);
    response.end();
  });
  const args = ["client", "--scenario", scenario, "--command", `node relay.mjs ${relay.url}`];
  const { code, output, checks } = await checksOf(args, revision);
  if (code !== 0) throw new Error(output());
  return checks;
}

/** Runs a scenario against the server at `url`, and gives its checks. */
export const runServerScenario = async (scenario: string, revision: string | undefined, url: string) =>
  (await checksOf(["server", "--scenario", scenario, "--url", url], revision)).checks;
