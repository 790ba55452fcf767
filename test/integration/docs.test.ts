import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually, freePort, launch, startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";
import { statusWith } from "@/test/support/probes";

const berth = await startBerth();
const owner = await signUp(berth.url);
const issued = await owner.issueKey((await owner.createAgent()).id);
const env = {
  BERTH_A2A_URL: `${berth.url}/api/a2a`,
  BERTH_CARD_URL: issued.cardUrl,
  BERTH_KEY_ID: issued.id,
  BERTH_KEY: issued.key,
  BERTH_WEBHOOK_SECRET: issued.webhookSecret,
  PORT: await freePort(),
};

const snippet = (page, language) =>
  readFileSync(`docs/${page}.md`, "utf8").split(`\`\`\`${language}\n`)[1].split("```")[0];
const runJs = (page) => launch(process.execPath, ["--input-type=module", "--eval", snippet(page, "js")], env);

test("the documented token request gives a token that works", async () => {
  const { exited, text } = launch("sh", ["-c", snippet("authentication", "sh")], env);
  await exited;
  expect(await statusWith(berth.url, JSON.parse(text.stdout).access_token)).toBe(200);
});

test("the documented check verifies a Card", async () => {
  const { exited, output } = runJs("authentication");
  await exited;
  expect(output()).toBe("Echo is genuine\n");
});

test("the documented receiver takes the documented send's webhooks, and no unsigned request", async () => {
  const receiver = runJs("webhooks");
  await eventually(() => expect(receiver.output()).toContain("Listening"));
  const params = JSON.parse(snippet("webhooks", "json"));
  const url = (params.configuration.taskPushNotificationConfig.url = `http://127.0.0.1:${env.PORT}`);
  await caller(issued).call("SendMessage", params);
  await eventually(() => expect(receiver.output()).toContain("TASK_STATE_COMPLETED"));
  expect((await fetch(url, { method: "POST", body: "{}" })).status).toBe(401);
});

test("the documented send gets its answer, and the same task when it is repeated", async () => {
  const send = async () => {
    const { exited, text } = launch("sh", ["-c", snippet("calling", "sh")], env);
    await exited;
    return JSON.parse(text.stdout).result.task;
  };
  const first = await send();
  expect(first.artifacts[0].parts).toEqual([{ text: "Hello" }]);
  expect((await send()).id).toBe(first.id);
});

test("the documented stream prints the answer", async () => {
  const { exited, output } = runJs("calling");
  await exited;
  expect(output()).toBe("Hello");
});

test("the documented WebSocket client follows a task to its end", async () => {
  const { exited, output } = runJs("protocol");
  await exited;
  expect(output().trim().split("\n").at(-1)).toContain("TASK_STATE_COMPLETED");
});
