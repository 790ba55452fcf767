import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { testEveryCrash, testModule } from "berth-a2a/module";
import { expect, onTestFinished, test } from "vitest";
import announce from "./announce";

const model = ["Version 2 is out."];

function newOutbox() {
  const folder = (process.env.OUTBOX = mkdtempSync(join(tmpdir(), "outbox-")));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("drafts once and publishes once, wherever it crashes", () =>
  testEveryCrash(announce, { model }, async (task) => {
    const outbox = newOutbox();
    await task.send("Announce version 2");
    expect(task.approval).toEqual({ action: "publish", input: { text: "Version 2 is out." } });
    await task.approve();
    expect(readdirSync(outbox)).toEqual([]);
    await task.wake();

    expect(task.text).toBe(`Version 2 is out.\nPublished as ${readdirSync(outbox)}.`);
    expect(task.modelCalls).toHaveLength(1);
  }));

test("a message during the delay calls it off", async () => {
  const task = testModule(announce, { model });
  await task.send("Announce version 2");
  await task.approve();
  await task.send("Stop");
  expect(task.text).toBe("Version 2 is out.\nCalled off.");
});

test("a denial rejects the task with the owner's reason", async () => {
  const task = testModule(announce, { model });
  await task.send("Announce version 2");
  await task.deny("Not yet.");
  expect([task.state, task.statusText]).toEqual(["rejected", "Not yet."]);
});
