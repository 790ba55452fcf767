import { resolve } from "node:path";
import { isLoopbackHost } from "./addresses";
import { OperatorError } from "./errors";
import { settings, type Settings } from "./settings";

/** The settings under their own names, so that a refusal can name its limit, and what follows from them. */
export interface Config extends Settings {
  /** Where people reach the dashboard, with no trailing slash. */
  publicUrl: string;
  /** Where callers reach /api/a2a, with no trailing slash. */
  a2aUrl: string;
  /** Where callers reach the other ways in: /api, or what a gateway shows it as. No trailing slash. */
  callersUrl: string;
  signup: "open" | "invite";
  /** Started by `npm run dev`. */
  dev: boolean;
}

function readSettings(env: Record<string, string | undefined>): Settings {
  const given = Object.keys(settings.shape).map((name) => [name, env[name]?.trim() || undefined]);
  const { data, error } = settings.safeParse(Object.fromEntries(given));
  if (data) return data;
  const lines = error.issues.map(({ path, message }) => `${String(path[0])} ${message.replace(/^M/, "m")}`);
  throw new OperatorError(`${[...new Set(lines)].join("; ")}.`);
}

function ownUrl({ BERTH_HOST: host, PORT: port }: Settings): string {
  if (host === "0.0.0.0" || host === "::") return `http://localhost:${port}`;
  const url = `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
  if (!URL.canParse(url)) throw new OperatorError("BERTH_HOST must be a host name or an IP address.");
  return url;
}

function requireTogether(given: Settings, ...names: (keyof Settings)[]): void {
  const missing = names.filter((name) => !given[name]);
  if (missing.length === 0 || missing.length === names.length) return;
  throw new OperatorError(
    `${missing.join(" and ")} must be set too, since ${names.find((name) => given[name])} is.`,
  );
}

export function loadConfig(env: Record<string, string | undefined>, { dev = false } = {}): Config {
  const given = readSettings(env);
  const publicUrl = given.BERTH_PUBLIC_URL ?? ownUrl(given);
  const a2aUrl = given.BERTH_A2A_URL ?? `${publicUrl}/api/a2a`;
  const local = [given.BERTH_HOST, new URL(publicUrl).hostname, new URL(a2aUrl).hostname].every(
    isLoopbackHost,
  );

  requireTogether(given, "BERTH_GITHUB_CLIENT_ID", "BERTH_GITHUB_CLIENT_SECRET");
  requireTogether(given, "BERTH_OIDC_ISSUER", "BERTH_OIDC_CLIENT_ID", "BERTH_OIDC_CLIENT_SECRET");
  if (given.DATABASE_URL && !given.BERTH_SECRET) {
    throw new OperatorError(
      "BERTH_SECRET must be set with DATABASE_URL. Make one with: openssl rand -hex 32",
    );
  }
  if (!given.DATABASE_URL && given.BERTH_ROLE !== "all") {
    throw new OperatorError(
      `BERTH_ROLE=${given.BERTH_ROLE} needs DATABASE_URL: the embedded store has one process.`,
    );
  }
  if (given.BERTH_DEV_USER_HEADER && !(dev && local)) {
    throw new OperatorError("BERTH_DEV_USER_HEADER works only under `npm run dev` on a loopback address.");
  }

  return {
    ...given,
    BERTH_DATA_DIR: resolve(given.BERTH_DATA_DIR),
    publicUrl,
    a2aUrl,
    callersUrl: /^(.+\/\/.+)\/a2a$/.exec(a2aUrl)?.[1] ?? `${publicUrl}/api`,
    signup: given.BERTH_SIGNUP ?? (local ? "open" : "invite"),
    dev,
  };
}
