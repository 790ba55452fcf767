import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findProgram } from "@/scripts/lib/programs.mjs";
import { adopt, tempDir } from "./cleanup";
import { eventually } from "./eventually";

/** A real nginx on loopback that runs a file of deploy/, with nothing changed but its addresses. */
export async function runNginx(file: string, port: number, addresses: Record<string, string>) {
  const folder = tempDir();
  let site = await readFile(join(import.meta.dirname, "../../deploy", file), "utf8");
  for (const [from, to] of Object.entries({ "listen 80;": `listen 127.0.0.1:${port};`, ...addresses }))
    site = site.replace(from, to);
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path ${name};`,
  );
  // Both logs are on, as in the main file that a distribution ships.
  await writeFile(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; error_log all.log notice; events {}
     http { access_log all.log; ${scratch.join(" ")}\n${site} }`,
  );

  const args = ["-p", folder, "-c", "nginx.conf", "-e", "stderr"];
  void adopt(spawn(findProgram("nginx"), args, { stdio: ["ignore", "ignore", "inherit"] }));
  const url = `http://127.0.0.1:${port}`;
  await eventually(() => fetch(url));
  return { url, logged: () => readFileSync(join(folder, "all.log"), "utf8") };
}

/** The gateway for callers. */
export const startNginx = ({ port, berthPort }: { port: number; berthPort: number }) =>
  runNginx("nginx.conf", port, { "127.0.0.1:3000": `127.0.0.1:${berthPort}` });
