import dns from "node:dns";
import { afterEach, expect, test, vi } from "vitest";
import { backUp } from "@/test/support/backups";
import { eventually, startBerth } from "@/test/support/berth";
import { answerOf, caller, userMessage } from "@/test/support/caller";
import { issueModelKey } from "@/test/support/model-agent";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { createDatabase, query } from "@/test/support/postgres";
import { startDatabaseProxy } from "@/test/support/tcp-proxy";
import { at, nameOf, open } from "./helpers";

const serverUrl = process.env.TEST_POSTGRES_URL;
const database = await createDatabase(serverUrl);
const alter = (change: string) => query(serverUrl, `ALTER DATABASE ${nameOf(database)} ${change}`);
const network = await startDatabaseProxy(database);
const berth = await startBerth({
  ...at(network.url.replace("127.0.0.1", "localhost")),
  BERTH_LEASE_SECONDS: 120,
});
const model = await startModelServer();
const owner = await signUp(berth.url);
const calls = caller(await issueModelKey(owner, model));

const readiness = async (url = berth.url) => (await fetch(`${url}/api/ready`)).status;

const failLookUps = (code: string) => () =>
  vi.spyOn(dns, "lookup").mockImplementation((hostname, _options, callback) => {
    const error = Object.assign(new Error(`getaddrinfo ${code} ${hostname}`), {
      code,
      syscall: "getaddrinfo",
      errno: -1,
    });
    setImmediate(callback, error);
  });

afterEach(() => void vi.restoreAllMocks());

test.each([
  ["EAI_AGAIN", failLookUps("EAI_AGAIN"), vi.restoreAllMocks],
  ["ENOTFOUND", failLookUps("ENOTFOUND"), vi.restoreAllMocks],
  ["EHOSTUNREACH", failLookUps("EHOSTUNREACH"), vi.restoreAllMocks],
  ["a read-only database", () => alter("SET default_transaction_read_only = on"), () => alter("RESET ALL")],
  [
    "a database that lets nobody in",
    () => alter("ALLOW_CONNECTIONS false"),
    () => alter("ALLOW_CONNECTIONS true"),
  ],
])("%s is an outage: callers get 503, readiness is off, and a turn waits", async (_name, begin, end) => {
  const held = gate();
  model.play({ text: ["Begun.", held, " Ended."] });
  const { id } = await calls.start("Go");
  await eventually(async () => answerOf(await calls.getTask(id)) === "Begun.");

  await begin();
  network.cut();
  held.open();
  const refused = await calls.post("SendMessage", { message: userMessage("Go") });
  expect([refused.status, refused.headers.has("retry-after")]).toEqual([503, true]);
  await expect(owner.createAgent()).rejects.toMatchObject({ status: 503 });
  expect(await readiness()).toBe(503);

  await end();
  await eventually(async () => (await calls.getTask(id)).status.state === "TASK_STATE_COMPLETED");
  expect([answerOf(await calls.getTask(id)), await readiness()]).toEqual(["Begun. Ended.", 200]);
});

test("when its connections turn read-only, Berth leaves them all for the primary", async () => {
  const web = await startBerth({ ...at(await createDatabase(serverUrl)), BERTH_ROLE: "web" });
  const { db } = web.services;
  const backends = async () =>
    (await db.$queryRaw`SELECT pid FROM pg_stat_activity WHERE datname = current_database()`).map(
      ({ pid }) => pid,
    );
  // Each holds its connection until all three have one.
  const fenced = [];
  const fence = () =>
    db.$transaction(async (tx) => {
      const [{ pid }] =
        await tx.$queryRaw`SELECT pg_backend_pid() AS pid, set_config('default_transaction_read_only', 'on', false)`;
      fenced.push(pid);
      await eventually(() => fenced.length === 3);
    });
  await Promise.all([fence(), fence(), fence()]);

  await expect(signUp(web.url)).rejects.toMatchObject({ status: 503 });
  await eventually(async () => (await backends()).every((pid) => !fenced.includes(pid)));
  expect((await signUp(web.url)).isAdmin).toBe(true);
});

test("of several hosts Berth uses the one that works, and moves when that changes", async () => {
  const url = await createDatabase(serverUrl);
  const [first, second] = [await startDatabaseProxy(url), await startDatabaseProxy(url)];
  const hosts = [first, second].map(({ url }) => new URL(url).host).join();
  const moving = await startBerth(
    at(`postgresql://berth@${hosts}/${nameOf(url)}?target_session_attrs=read-write`),
  );
  await eventually(() => first.listening().length === 1);
  first.refuse();
  await eventually(async () => second.listening().length === 1 && (await readiness(moving.url)) === 200);
  expect((await signUp(moving.url)).isAdmin).toBe(true);
});

test("a read-only database does not start Berth, but can be backed up", async () => {
  const standby = `${database}?options=-c+default_transaction_read_only%3Don`;
  await expect(open(standby)).rejects.toThrow("it is read-only");
  await expect(backUp(at(standby))).resolves.toMatch(/\.backup$/);
});
