/** A real process with a small heap, whose callers send what its limits allow. */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { beforeAll, expect, test } from "vitest";
import { eventually, freePort, spawnBerth, startBerth } from "@/test/support/berth";
import { answerOf, caller, collect, officialClient, userMessage } from "@/test/support/caller";
import { fullMatrix } from "@/test/support/matrix";
import { signUp } from "@/test/support/owner";
import { query } from "@/test/support/postgres";
import { openSocket } from "@/test/support/protocol/socket";
import { startReceiver } from "@/test/support/receiver";

const MB = 1e6;
let berth, owner, agent;

beforeAll(async () => {
  berth = await spawnBerth({ NODE_OPTIONS: "--max-old-space-size=384", BERTH_GRPC_PORT: await freePort() });
  owner = await signUp(berth.url);
  agent = await owner.createAgent();
});

const newFile = (bytes) => ({ raw: randomBytes(bytes).toString("base64"), filename: "scan.bin" });
const send = (client, parts, configuration?) =>
  client.call("SendMessage", { message: userMessage("", { parts }), configuration });
const isEcho = (task, { raw }) => task.artifacts[0].parts[0].raw === raw;

test.runIf(fullMatrix)(
  "ten 10 MB requests at once all wait their turn and complete, beside another's small task",
  async () => {
    const [client, other] = [caller(await owner.issueKey(agent.id)), caller(await owner.issueKey(agent.id))];
    const files = Array.from({ length: 10 }, () => newFile(7.5 * MB));
    let done = 0;
    const sends = files.map((file) => send(client, [file]).then(({ task }) => (done++, isEcho(task, file))));
    expect(answerOf(await other.send("Small"))).toBe("Small");
    expect(done).toBeLessThan(10);
    expect(await Promise.all(sends)).toEqual(files.map(() => true));

    expect(await owner.api.getStorage()).toMatchObject({ files: 10, usedBytes: 75 * MB, limitBytes: null });
    const [{ size }] = await query(
      berth.settings.DATABASE_URL,
      "SELECT pg_database_size(current_database())::float8 AS size",
    );
    expect(size).toBeLessThan(1.5 * 75 * MB);
    expect((await owner.api.listRecoveries()).items).toEqual([]);
  },
);

test("a list of fifty tasks with a large file each is one small page without them, and many with them", async () => {
  const client = caller(await owner.issueKey(agent.id));
  const file = newFile(2.5 * MB);
  await send(client, [file]);
  // Sending each would only take longer: the list cannot tell that they share their file.
  await query(
    berth.settings.DATABASE_URL,
    `INSERT INTO tasks SELECT (jsonb_populate_record(NULL::tasks, to_jsonb(t) || jsonb_build_object('id', gen_random_uuid()))).*
     FROM (SELECT * FROM tasks ORDER BY id DESC LIMIT 1) t, generate_series(2, 50)`,
  );
  expect(await client.call("ListTasks", { historyLength: 0 })).toMatchObject({
    tasks: { length: 50 },
    nextPageToken: "",
  });

  const first = await client.call("ListTasks", {});
  const second = await client.call("ListTasks", { pageToken: first.nextPageToken });
  const tasks = [...first.tasks, ...second.tasks];
  expect(new Set(tasks.map(({ id }) => id)).size).toBe(4);
  expect(tasks.every(({ history }) => history[0].parts[0].raw === file.raw)).toBe(true);
});

test("a page of tasks that hold their files themselves, as 0.1.0 stored them, is bounded too", async () => {
  const key = await owner.issueKey(agent.id);
  for (let count = 0; count < 3; count++) await send(caller(key), [{ raw: "AAAA" }]);
  const inline = `UPDATE tasks SET snapshot = replace(snapshot, '"AAAA"', '"' || repeat('A', 2500000) || '"') WHERE key_id = $1`;
  await query(berth.settings.DATABASE_URL, inline, [key.id]);
  const { tasks, nextPageToken } = await caller(key).call("ListTasks", { historyLength: 0 });
  expect([tasks.length, nextPageToken !== ""]).toEqual([1, true]);
});

test("every binding, a stream, a webhook and the owner get the same bytes", async () => {
  const [key, hook, file] = [await owner.issueKey(agent.id), await startReceiver(), newFile(MB)];
  const client = caller(key);
  const message = userMessage("", { parts: [file] });
  const configuration = { taskPushNotificationConfig: { url: hook.url } };
  const events = await collect(client.stream("SendStreamingMessage", { message, configuration }));
  const { id } = events[0].task;
  const raws = [events.find(({ artifactUpdate }) => artifactUpdate).artifactUpdate.artifact.parts[0].raw];

  raws.push((await (await client.request(`/rest/tasks/${id}`)).json()).artifacts[0].parts[0].raw);
  raws.push(
    (await client.call("tasks/get", { id }, { "a2a-version": "0.3" })).history[0].parts[0].file.bytes,
  );
  const again = { message: userMessage("", { parts: [file] }) };
  raws.push((await (await openSocket(key)).call("SendMessage", again)).task.artifacts[0].parts[0].raw);
  const overGrpc = await (await officialClient(key, "GRPC")).getTask({ tenant: "", id });
  raws.push(Buffer.from(overGrpc.artifacts[0].parts[0].content.value).toString("base64"));
  const pushed = await eventually(
    () => hook.requests.find(({ body }) => body.includes("artifactUpdate")) ?? false,
  );
  raws.push(JSON.parse(pushed.body).artifactUpdate.artifact.parts[0].raw);

  const [shown] = (await owner.api.getTask({ params: { id } })).artifacts[0].parts;
  expect(shown).toEqual({ filename: "scan.bin", file: { id: expect.any(String), bytes: MB } });
  const url = owner.api.urlOf("downloadFile", { params: { id, fileId: shown.file.id } });
  const download = await fetch(url, { headers: { authorization: `Bearer ${owner.token}` } });
  raws.push(Buffer.from(await download.arrayBuffer()).toString("base64"));
  expect(raws.map((raw) => raw === file.raw)).toEqual(Array(7).fill(true));
});

test("past its share a key is told to retry, before its body is read, and others are not", async () => {
  const small = await startBerth({ BERTH_MAX_BYTES_IN_FLIGHT: 2 * MB, BERTH_MAX_REQUEST_SECONDS: 6 });
  const owner = await signUp(small.url);
  const { id } = await owner.createAgent();
  const [hog, other] = [await owner.issueKey(id), await owner.issueKey(id)];
  /** It says how much is coming, and sends none of it. */
  function announce() {
    const headers = {
      authorization: `Bearer ${hog.key}`,
      "content-type": "application/json",
      "content-length": MB,
    };
    const pending = request(`${small.url}/api/a2a/rpc`, { method: "POST", headers }).on("error", () => {});
    pending.flushHeaders();
    return pending;
  }
  const requests = [announce(), announce()];
  const [refusal] = await Promise.race(requests.map((each) => once(each, "response")));
  expect([refusal.statusCode, refusal.headers["retry-after"]]).toEqual([429, "5"]);

  const file = newFile(0.3 * MB);
  expect(isEcho((await send(caller(other), [file])).task, file)).toBe(true);
  for (const each of requests) each.destroy();
  expect(isEcho((await send(caller(hog), [file])).task, file)).toBe(true);
});
