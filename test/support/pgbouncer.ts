import { spawn } from "node:child_process";
import { chownSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "@/scripts/lib/programs.mjs";
import { adopt, tempDir } from "./cleanup";
import { eventually } from "./eventually";
import { freePort } from "./ports";
import { query, unprivileged } from "./postgres";

/** A real PgBouncer in front of the database's server, with its defaults but for `settings`. */
export async function startPgBouncer(databaseUrl: string, settings: Record<string, string | number>) {
  const url = new URL(databaseUrl);
  const folder = tempDir();
  const user = unprivileged();
  if (user) chownSync(folder, user.uid, user.gid);

  const port = await freePort();
  const lines = Object.entries({
    listen_addr: "127.0.0.1",
    listen_port: port,
    unix_socket_dir: "",
    auth_type: "trust",
    auth_file: "users",
    admin_users: url.username,
    ...settings,
  }).map((pair) => pair.join(" = "));
  writeFileSync(join(folder, "users"), `"${url.username}" ""\n`);
  writeFileSync(
    join(folder, "pgbouncer.ini"),
    ["[databases]", `* = host=127.0.0.1 port=${url.port}`, "[pgbouncer]", ...lines, ""].join("\n"),
  );
  void adopt(spawn(findProgram("pgbouncer"), ["pgbouncer.ini"], { ...user, cwd: folder, stdio: "ignore" }));

  url.port = String(port);
  const admin = (command: string) => query(new URL("/pgbouncer", url).href, command);
  await eventually(() => admin("SHOW VERSION"));
  return { url: url.href, admin };
}
