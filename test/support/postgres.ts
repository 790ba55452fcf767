import { execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chownSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { findProgram } from "@/scripts/lib/programs.mjs";
import { adopt, tempDir } from "./cleanup";
import { eventually } from "./eventually";
import { freePort } from "./ports";

/** Runs one statement on a connection of its own, and gives the rows. */
export async function query(url: string, sql: string, values: unknown[] = []) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return (await client.query(sql, values).finally(() => client.end())).rows;
}

/** Makes a database in the server at the URL, empty unless it is a copy of another, and gives its URL. */
export async function createDatabase(serverUrl: string, original = "template1") {
  const name = `berth_${randomBytes(6).toString("hex")}`;
  await query(serverUrl, `CREATE DATABASE ${name} TEMPLATE ${original}`);
  return new URL(`/${name}`, serverUrl).href;
}

/** PostgreSQL and PgBouncer refuse to run as root. */
export function unprivileged() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"]));
  return { uid: id("-u"), gid: id("-g") };
}

/** A real PostgreSQL in a temporary folder. `settings` are those of postgresql.conf, and `files` go in the folder. */
export async function startPostgres({
  fsync = false,
  settings = {} as Record<string, string | number>,
  files = {} as Record<string, string | Buffer>,
  env = {},
  folder = tempDir(),
} = {}) {
  const program = findProgram("postgres");
  if (!program) throw new Error("PostgreSQL was not found. `npm test` says how to get it.");

  const user = unprivileged();
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: { ...process.env, LC_ALL: "C", ...env } };
  const initdb = ["-D", folder, "-U", "berth", "-A", "trust", "-E", "UTF8", "--no-sync"];
  await promisify(execFile)(join(program, "../initdb"), initdb, options);
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    if (user) chownSync(join(folder, name), user.uid, user.gid);
  }

  const port = await freePort();
  const url = `postgresql://berth@127.0.0.1:${port}/postgres`;
  const flags = Object.entries({
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    max_connections: 300,
    fsync: fsync ? "on" : "off",
    ...settings,
  }).flatMap(([name, value]) => ["-c", `${name}=${value}`]);

  let end: (signal: NodeJS.Signals) => Promise<void>;
  async function start() {
    const child = spawn(program, ["-D", folder, ...flags], { ...options, stdio: "ignore" });
    const exited = adopt(child, "SIGQUIT");
    end = async (signal) => {
      child.kill(signal);
      await exited;
    };
    await eventually(() => query(url, "SELECT 1"));
  }
  await start();

  return {
    url,
    port,
    folder,
    createDatabase: () => createDatabase(url),
    /** Resolves once it takes connections again, on the same port. */
    start,
    /** A clean shutdown, which ends every connection. */
    stop: () => end("SIGINT"),
    /** Every process quits on the spot, and the next start recovers from the write-ahead log. */
    crash: () => end("SIGQUIT"),
    restart: () => end("SIGINT").then(start),
  };
}
