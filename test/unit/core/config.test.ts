import { expect, test } from "vitest";
import { loadConfig } from "@/server/core/config";

const secret = "s".repeat(32);

test("with nothing set, Berth is on loopback, open to sign-up, and reaches no private network", () => {
  expect(loadConfig({})).toMatchObject({
    publicUrl: "http://127.0.0.1:3000",
    a2aUrl: "http://127.0.0.1:3000/api/a2a",
    signup: "open",
    BERTH_ALLOW_NETWORKS: [],
    BERTH_DEV_USER_HEADER: false,
  });
});

const exposed = [
  { BERTH_HOST: "0.0.0.0" },
  { BERTH_HOST: "::" },
  { BERTH_PUBLIC_URL: "https://berth.example.test" },
  { BERTH_A2A_URL: "https://gateway.example.test/share/api/a2a" },
];

test.each(exposed)("sign-up is by invitation once others can reach it, as with %o", (env) => {
  expect(loadConfig(env).signup).toBe("invite");
  expect(loadConfig({ ...env, BERTH_SIGNUP: "open" }).signup).toBe("open");
});

test("X-Dev-User can be switched on only in development, on loopback", () => {
  const on = { BERTH_DEV_USER_HEADER: "on" };
  expect(loadConfig(on, { dev: true }).BERTH_DEV_USER_HEADER).toBe(true);
  expect(() => loadConfig(on)).toThrow("BERTH_DEV_USER_HEADER works only under");
  for (const env of exposed)
    expect(() => loadConfig({ ...on, ...env }, { dev: true })).toThrow(
      "BERTH_DEV_USER_HEADER works only under",
    );
});

test("stray spaces, line ends, capitals, trailing slashes and empty values change nothing", () => {
  const typed = loadConfig({
    PORT: " 8080\r",
    BERTH_SIGNUP: "Invite ",
    BERTH_PUBLIC_URL: "HTTPS://Berth.Example.test//",
    BERTH_ALLOW_NETWORKS: " 10.0.0.0/8 , fd00::/8,",
    BERTH_SECRET: `\uFEFF${secret}\r\n`,
    DATABASE_URL: "",
  });
  const clean = loadConfig({
    PORT: "8080",
    BERTH_SIGNUP: "invite",
    BERTH_PUBLIC_URL: "https://berth.example.test",
    BERTH_ALLOW_NETWORKS: "10.0.0.0/8,fd00::/8",
    BERTH_SECRET: secret,
  });
  expect(typed).toEqual(clean);
});

test.each([
  [{ PORT: "http" }, "PORT must be a whole number"],
  [{ BERTH_HOST: "two words" }, "BERTH_HOST"],
  [{ BERTH_PUBLIC_URL: "berth.example.test" }, "BERTH_PUBLIC_URL must be a URL"],
  [{ BERTH_A2A_URL: "https://example.test/a2a?x=1" }, "BERTH_A2A_URL must have no query"],
  [{ BERTH_ALLOW_NETWORKS: "10.0.0.0/8,intranet" }, 'BERTH_ALLOW_NETWORKS has "intranet"'],
  [{ BERTH_LEASE_SECONDS: "0" }, "BERTH_LEASE_SECONDS must be a number above 0"],
  [{ DATABASE_URL: "postgresql://db.example.test/berth" }, "BERTH_SECRET must be set with DATABASE_URL"],
  [{ BERTH_ROLE: "worker" }, "needs DATABASE_URL"],
  [{ BERTH_GITHUB_CLIENT_ID: "id" }, "BERTH_GITHUB_CLIENT_SECRET must be set too"],
])("%o stops the start with one line that names it", (env, message) => {
  expect(() => loadConfig(env)).toThrow(message);
  expect(() => loadConfig(env)).toThrow(/^[^\n]+$/);
});

test.each([
  { BERTH_SECRET: "hunter2" },
  { DATABASE_URL: "mysql://berth:hunter2@db.example.test/berth", BERTH_SECRET: secret },
  { BERTH_PUBLIC_URL: "https://user:hunter2@example.test" },
])("the refusal of %o does not repeat the secret in it", (env) => {
  expect(() => loadConfig(env)).toThrow(/^(?!.*hunter2)(BERTH_|DATABASE_URL)/);
});
