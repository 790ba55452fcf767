// The programs that the tests need, and where systems keep them.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";

/** The `bin` folder of each version that is installed under `parent`, newest first. */
const versionsIn = (parent, prefix = "") =>
  (existsSync(parent) ? readdirSync(parent) : [])
    .filter((name) => name.startsWith(prefix))
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
    .map((name) => join(parent, name, "bin"));

const inFolders = (names, folders = []) =>
  [...(process.env.PATH ?? "").split(delimiter), ...folders].flatMap((folder) =>
    names.map((name) => join(folder, name)),
  );

const candidates = {
  postgres: () =>
    inFolders(
      ["postgres"],
      [
        ...versionsIn("/usr/lib/postgresql"),
        ...versionsIn("/usr", "pgsql-"),
        ...versionsIn("/opt/homebrew/opt", "postgresql"),
        ...versionsIn("/usr/local/opt", "postgresql"),
        ...versionsIn("/Applications/Postgres.app/Contents/Versions"),
      ],
    ),
  chromium: () => [
    // The same engine without the windows around it, so tests take less time.
    ...inFolders(["chromium-headless-shell"]),
    ...inFolders(["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    createRequire(import.meta.url)("playwright-core").chromium.executablePath(),
  ],
  nginx: () => inFolders(["nginx"], ["/usr/sbin", "/usr/local/sbin"]),
  pgbouncer: () => inFolders(["pgbouncer"], ["/usr/sbin", "/usr/local/sbin"]),
};

/**
 * @param {"postgres" | "chromium" | "nginx" | "pgbouncer"} name
 * @returns {string | undefined} the program's path
 */
export function findProgram(name) {
  const path = candidates[name]().find(existsSync);
  // PostgreSQL's other programs sit beside the real file, not beside a link to it.
  return path && name === "postgres" ? realpathSync(path) : path;
}
