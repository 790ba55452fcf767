// Berth as a process, with its store on a real small file system.
import { randomBytes } from "node:crypto";
import { cp, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { serverBundle } from "@/scripts/lib/build.mjs";
import { eventually, freePort, launch, runBerth, spawnBerth, startBerth } from "@/test/support/berth";
import { answerOf, userMessage } from "@/test/support/caller";
import { host, modelRuntime } from "@/test/support/hosting";
import { fullMatrix } from "@/test/support/matrix";
import { startModelServer } from "@/test/support/model-server";
import { refusal, signUp } from "@/test/support/owner";
import { query, startPostgres } from "@/test/support/postgres";
import { canMount, megabyte, smallDisk } from "@/test/support/small-disk";
import { embeddedTemplate, newPostgresStore } from "@/test/support/stores";

const echo = { kind: "module", name: "echo" };
const saysFull = expect.stringContaining("disk of Berth's database is full");

const untilProbeSays = (url: string, status: string) =>
  eventually(async () => expect(await (await fetch(`${url}/api/ready`)).json()).toEqual({ status }));

async function expectRefusal(agent) {
  const response = await agent.post("SendMessage", { message: userMessage("One more") });
  expect([
    response.status,
    response.headers.get("retry-after"),
    (await response.json()).error?.message,
  ]).toEqual([503, expect.stringMatching(/^\d+$/), saysFull]);
}

describe.runIf(canMount())("a full disk", () => {
  test("under the embedded store is an outage that Berth names, serves reads through, and comes back from", async () => {
    const disk = await smallDisk(140);
    const BERTH_DATA_DIR = join(disk.folder, "data");
    await cp(await embeddedTemplate(), BERTH_DATA_DIR, { recursive: true });
    const berth = await spawnBerth({ BERTH_DATA_DIR, PORT: await freePort() });
    const owner = await signUp(berth.url);
    const [agent, doomed] = [await host(owner, echo), await host(owner, echo)];
    const early = await agent.send("Early");
    await doomed.send("Soon gone");

    let onFilled;
    const filled = new Promise((resolve) => (onFilled = resolve));
    const rest = randomBytes(50_000).toString("hex");
    async function* slowly() {
      yield "Begun ";
      await filled;
      yield rest;
    }
    const slow = await host(
      owner,
      await modelRuntime(owner, await startModelServer(() => ({ text: slowly() }))),
    );
    const running = await slow.start("Take your time");
    await eventually(async () => answerOf(await slow.getTask(running.id)) === "Begun ");

    disk.fill();
    onFilled();
    await expectRefusal(agent);
    await untilProbeSays(berth.url, "disk-full");
    await eventually(() => berth.output().includes(`The disk of ${BERTH_DATA_DIR} is full`));
    expect(await refusal(owner.createAgent())).toMatchObject({ status: 503, message: saysFull });
    const doctor = await runBerth(["doctor", agent.access.cardUrl, "--no-send"]);
    expect(doctor).toMatchObject({ code: 1, stdout: saysFull });

    await eventually(async () => (await slow.getTask(running.id)).status.state === "TASK_STATE_COMPLETED");
    await owner.api.deleteAgent({ params: { id: doomed.agent.id } });
    disk.fill();
    await berth.kill();
    expect(await berth.exited).toEqual({ code: 0, signal: null });

    // Its log is now on the full disk too.
    disk.fill();
    const command = ['exec "$0" "$1" start > "$2"', process.execPath, serverBundle, join(disk.folder, "log")];
    launch("sh", ["-c", ...command], berth.settings);
    await untilProbeSays(berth.url, "disk-full");
    expect(answerOf(await agent.getTask(early.id))).toBe("Early");
    expect(answerOf(await slow.getTask(running.id))).toBe(`Begun ${rest}`);

    disk.empty();
    await untilProbeSays(berth.url, "ready");
    expect(answerOf(await agent.send("Again"))).toBe("Again");
  });

  test.runIf(fullMatrix)(
    "under PostgreSQL is named too, whether it refuses a write or crashes for want of its log",
    async () => {
      const disk = await smallDisk(100);
      const folder = join(disk.folder, "data");
      await mkdir(folder);
      const postgres = await startPostgres({ folder });
      const settings = await newPostgresStore(postgres.url);
      const berth = await startBerth({ ...settings, BERTH_LOG_LEVEL: "silent" });
      const agent = await host(await signUp(berth.url), echo);
      const early = await agent.send("Early");
      const sendLarge = () => agent.start(randomBytes(megabyte / 8).toString("hex"));

      disk.fill();
      await expect(sendLarge()).rejects.toMatchObject({ status: 503, message: saysFull });
      await expectRefusal(agent);
      await untilProbeSays(berth.url, "disk-full");
      expect(answerOf(await agent.getTask(early.id))).toBe("Early");
      disk.empty();
      await untilProbeSays(berth.url, "ready");

      // The tables have room now, but the log's next file has none, and the next write needs it.
      disk.fill(12 * megabyte);
      await query(postgres.url, "SELECT pg_switch_wal()");
      await expect(agent.start("The last straw")).rejects.toMatchObject({ status: 503 });
      await untilProbeSays(berth.url, "disk-full");
      await eventually(() => expectRefusal(agent));

      await postgres.crash();
      disk.empty();
      await postgres.start();
      await untilProbeSays(berth.url, "ready");
      expect(answerOf(await agent.getTask(early.id))).toBe("Early");
      expect(answerOf(await agent.send("Again"))).toBe("Again");
    },
  );
});
