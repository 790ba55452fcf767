import { execSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The commit of 0.1.0. */
export const release = "af79f9f";

/** The released server, built from this clone's history on first use. */
export function releasedBundle(): string {
  const folder = join(tmpdir(), `berth-${release}`);
  if (!existsSync(join(folder, "dist/.stamp"))) {
    mkdirSync(folder, { recursive: true });
    execSync(`git archive ${release} | tar -x -C "${folder}"`);
    const build =
      "const b = await import('./scripts/lib/build.mjs'); await b.generateClient(); await b.buildServer();";
    execSync(`npm ci --ignore-scripts --loglevel=error && node --input-type=module -e "${build}"`, {
      cwd: folder,
      stdio: "ignore",
    });
  }
  return join(folder, "dist/berth.js");
}
