import { spawn } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findProgram } from "@/scripts/lib/programs.mjs";
import { adopt, tempDir } from "./cleanup";
import { eventually } from "./eventually";

/** A real nginx on loopback that runs deploy/nginx.conf, with nothing changed but the two ports. */
export async function startNginx({ port, berthPort }: { port: number; berthPort: number }) {
  const folder = tempDir();
  const site = (await readFile(join(import.meta.dirname, "../../deploy/nginx.conf"), "utf8"))
    .replace("listen 80;", `listen 127.0.0.1:${port};`)
    .replace("127.0.0.1:3000", `127.0.0.1:${berthPort}`);
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path ${name};`,
  );
  await writeFile(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${scratch.join(" ")}\n${site} }`,
  );

  const args = ["-p", folder, "-c", "nginx.conf", "-e", "stderr"];
  void adopt(spawn(findProgram("nginx"), args, { stdio: ["ignore", "ignore", "inherit"] }));
  const url = `http://127.0.0.1:${port}`;
  await eventually(async () => (await fetch(url)).status === 404);
  return { url };
}
