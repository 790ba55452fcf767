import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { freePort, tempDir } from "@/test/support/berth";
import { newAuthority } from "@/test/support/certificates";
import { query, startPostgres } from "@/test/support/postgres";
import { newPostgresStore } from "@/test/support/stores";
import { open, serveOneTask } from "./helpers";

const [authority, stranger] = [newAuthority(), newAuthority()];
const [server, client] = [authority.issue("localhost"), authority.issue("by_certificate")];
const postgres = await startPostgres({
  settings: { ssl: "on", ssl_ca_file: "root.crt", unix_socket_directories: "." },
  files: {
    "server.crt": readFileSync(server.cert),
    "server.key": readFileSync(server.key),
    "root.crt": readFileSync(authority.cert),
    "pg_hba.conf": `
      local     all berth              trust
      host      all berth          all trust
      hostssl   all tls_only       all trust
      hostnossl all plain_only     all trust
      hostssl   all by_certificate all cert
      hostssl   all by_password    all scram-sha-256\n`,
  },
});
const password = "p#s?s w%rd+&=:@é";
await query(
  postgres.url,
  `CREATE ROLE tls_only LOGIN SUPERUSER; CREATE ROLE plain_only LOGIN SUPERUSER;
   CREATE ROLE by_certificate LOGIN SUPERUSER; CREATE ROLE by_password LOGIN SUPERUSER PASSWORD '${password}'`,
);

const { port } = postgres;
const url = (rest: string, user = "berth", host = "localhost") =>
  `postgresql://${user}@${host}:${port}/postgres?${rest}`;
const ca = `sslrootcert=${authority.cert}`;
const unchecked = [expect.stringMatching(/verify-full.*sslrootcert/)];

const hasTls = async ({ db }) =>
  (await db.$queryRaw`SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()`)[0].ssl;

afterEach(() => void vi.unstubAllEnvs());

test.each([
  ["no sslmode", url(""), true, unchecked],
  ["disable", url("sslmode=disable"), false, []],
  ["allow", url("sslmode=allow"), false, []],
  ["allow, where only TLS is let in", url("sslmode=allow", "tls_only"), true, unchecked],
  ["prefer", url("sslmode=prefer"), true, unchecked],
  ["prefer, where TLS is not let in", url("sslmode=prefer", "plain_only"), false, unchecked],
  ["require", url("sslmode=require"), true, unchecked],
  ["require with the authority", url(`sslmode=require&${ca}`, "berth", "127.0.0.1"), true, []],
  ["verify-ca under another name", url(`sslmode=verify-ca&${ca}`, "berth", "127.0.0.1"), true, []],
  ["verify-full", url(`sslmode=verify-full&${ca}`), true, []],
  ["verify-full by hostaddr", url(`sslmode=verify-full&${ca}&hostaddr=127.0.0.1`), true, []],
  ["node-postgres's no-verify", url("sslmode=no-verify"), true, unchecked],
  ["ssl=true", url("ssl=true"), true, unchecked],
  [
    "a client certificate",
    url(`${ca}&sslcert=${client.cert}&sslkey=${client.key}`, "by_certificate"),
    true,
    [],
  ],
  [
    "channel binding",
    url(`${ca}&channel_binding=require`, `by_password:${encodeURIComponent(password)}`),
    true,
    [],
  ],
  [
    "channel binding that is not on offer",
    url(`${ca}&channel_binding=require`),
    true,
    [expect.stringContaining("offers none")],
  ],
  ["a password as it was typed", url(ca, `by_password:${password.replace("@", "%40")}`), true, []],
  [
    "other programs' parameters",
    url(`${ca}&pgbouncer=true&connection_limit=1&gssencmode=disable&keepalives=1`),
    true,
    [],
  ],
  [
    "a socket",
    `postgresql://berth@/postgres?host=${postgres.folder}&port=${port}&sslmode=require`,
    false,
    [],
  ],
  ["a socket as the host", url("", "berth", encodeURIComponent(postgres.folder)), false, []],
  ["a first host that is down", url(ca, "berth", `127.0.0.1:${await freePort()},localhost`), true, []],
])("%s connects as libpq does", async (_name, url, found, warnings) => {
  expect(await open(url, hasTls)).toEqual({ found, warnings });
});

test.each([
  ["another authority", url(`sslmode=require&sslrootcert=${stranger.cert}`), /certificate/],
  ["no authority", url("sslmode=verify-full"), /certificate/],
  ["the system's authorities", url("sslrootcert=system"), /certificate/],
  ["another name", url(`sslmode=verify-full&${ca}`, "berth", "127.0.0.1"), /does not match/],
  ["a missing file", url("sslmode=verify-ca&sslrootcert=/nowhere.crt"), /no file \/nowhere.crt/],
  ["an unknown mode", url("sslmode=required"), /sslmode must be/],
  [
    "a wrong password",
    url("sslmode=require", "by_password:hunter2"),
    /^(?!.*hunter2).*password authentication/,
  ],
  ["a slash in a password", url("", "by_password:hunter2/x"), /^(?!.*hunter2).*%2F/],
])("%s is refused, with the cause", (_name, url, cause) => expect(open(url)).rejects.toThrow(cause));

test("a server without TLS is used unless TLS is required", async () => {
  const { DATABASE_URL } = await newPostgresStore();
  expect(await open(DATABASE_URL, hasTls)).toEqual({ found: false, warnings: [] });
  await expect(open(`${DATABASE_URL}?sslmode=require`)).rejects.toThrow("does not support SSL");
});

test("PG* variables and a service fill in what the URL leaves out", async () => {
  const file = join(tempDir(), "services");
  writeFileSync(file, `[other]\nport=1\n\n[mine]\r\nhost=localhost\r\nport=${port}\r\n`);
  vi.stubEnv("PGSERVICEFILE", file).stubEnv("PGUSER", "by_password").stubEnv("PGPASSWORD", password);
  vi.stubEnv("PGSSLMODE", "verify-full").stubEnv("PGSSLROOTCERT", authority.cert);
  expect(await open("postgresql:///postgres?service=mine", hasTls)).toEqual({ found: true, warnings: [] });
});

test("tasks run over TLS in any time zone and date style, and the URL's options hold", async () => {
  await query(postgres.url, "ALTER DATABASE postgres SET timezone = 'America/New_York'");
  const options = encodeURIComponent("-c work_mem=7MB -c DateStyle=German");
  const { berth } = await serveOneTask(url(`sslmode=verify-full&${ca}&options=${options}`));
  expect(await berth.services.db.$queryRaw`SHOW work_mem`).toEqual([{ work_mem: "7MB" }]);
});
