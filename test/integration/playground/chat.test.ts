/** The playground's client, against a real Berth and through a network that the test can break. */
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createA2aClient } from "@/app/_playground/a2a";
import { Chat } from "@/app/_playground/chat";
import { shelfIn } from "@/app/_playground/shelf";
import { textOf } from "@/lib/content";
import { eventually, startBerth } from "@/test/support/berth";
import { filePart, modelRuntime } from "@/test/support/hosting";
import { gate, startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";

const berth = await startBerth();
const owner = await signUp(berth.url);
const model = await startModelServer();
const runtime = await modelRuntime(owner, model);

/** While it is `deaf`, requests arrive and their replies are lost. */
const network = {
  deaf: false,
  links: new Set<Socket>(),
  cut: () => network.links.forEach((link) => link.destroy()),
};
const proxy = createServer((client) => {
  const upstream = connect(Number(new URL(berth.url).port), "127.0.0.1");
  network.links.add(client);
  client
    .on("error", () => {})
    .on("close", () => upstream.destroy())
    .pipe(upstream);
  upstream
    .on("error", () => {})
    .on("data", (chunk) => (network.deaf ? client.destroy() : client.write(chunk)));
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
afterAll(() => void proxy.close());

async function playground(fields = {}) {
  const { id } = await owner.createAgent(fields);
  const getToken = async () => (await owner.api.openPlayground({ params: { id } })).token;
  const a2a = createA2aClient(`http://127.0.0.1:${proxy.address().port}/api/a2a/rpc`, getToken);
  const stored = new Map();
  const storage = { getItem: (name) => stored.get(name), setItem: (name, text) => stored.set(name, text) };
  let chat: Chat;
  onTestFinished(() => chat.leave());
  return {
    stored,
    tasks: async () => (await owner.api.listTasks({ query: { agentId: id } })).items,
    load() {
      chat?.leave();
      chat = new Chat(a2a, shelfIn(storage, "chat"));
      chat.resume();
      return chat;
    },
  };
}

const said = ({ state: { conversation } }) => [
  ...conversation.bubbles.map((bubble) => bubble.state ?? textOf((bubble.artifact ?? bubble).parts)),
  conversation.task?.state,
];
const comesTo = (chat, expected) => eventually(() => expect(said(chat)).toEqual(expected));
const hello = [{ text: "Hello" }];

test("a double click makes one task", async () => {
  const { load, tasks } = await playground();
  const chat = load();
  expect(await Promise.all([chat.send(hello), chat.send(hello)])).toEqual([true, false]);
  await comesTo(chat, ["Hello", "Hello", "completed"]);
  expect(await tasks()).toHaveLength(1);
});

test("a reload keeps the conversation, in a question and in the middle of an answer", async () => {
  const held = gate();
  model.play(
    { toolCalls: [{ name: "ask_caller", input: { question: "Where?" } }] },
    { text: ["To", held, " Oslo."] },
  );
  const { load, tasks } = await playground({ runtime });
  let chat = load();
  await chat.send(hello);
  await comesTo(chat, ["Hello", "Where?", "input-required"]);

  chat = load();
  await chat.send([{ text: "North" }]);
  await comesTo(chat, ["Hello", "Where?", "North", "To", "working"]);
  chat = load();
  held.open();
  await comesTo(chat, ["Hello", "Where?", "North", "To Oslo.", "completed"]);
  expect(await tasks()).toHaveLength(1);

  chat.reset();
  expect(load().state.conversation).toEqual({ bubbles: [] });
});

test("a broken stream is taken up again, though its task has ended meanwhile", async () => {
  const held = gate();
  model.play({ text: ["To", held, " Oslo."] });
  const { load, tasks } = await playground({ runtime });
  const chat = load();
  await chat.send(hello);
  await comesTo(chat, ["Hello", "To", "working"]);

  network.deaf = true;
  network.cut();
  await eventually(() => chat.state.reconnecting === true);
  held.open();
  await eventually(async () => (await tasks())[0].state === "completed");
  network.deaf = false;
  await comesTo(chat, ["Hello", "To Oslo.", "completed"]);
  expect(chat.state).toMatchObject({ reconnecting: false, error: undefined });
});

test.each(["sent again", "reloaded"])(
  "a message whose reply was lost makes one task when %s",
  async (how) => {
    const { load, tasks } = await playground();
    let chat = load();
    network.deaf = true;
    expect(await chat.send(hello)).toBe(false);
    network.deaf = false;
    expect([chat.state.error, (await tasks()).length]).toEqual([
      expect.stringContaining("could not be reached"),
      1,
    ]);

    if (how === "reloaded") chat = load();
    else await chat.send(hello);
    await comesTo(chat, ["Hello", "Hello", "completed"]);
    expect(await tasks()).toHaveLength(1);
  },
);

test("a task that is out of reach is given up, and the next message starts another", async () => {
  const { load, stored } = await playground();
  stored.set(
    "chat",
    JSON.stringify({ conversation: { bubbles: [], task: { id: crypto.randomUUID(), state: "working" } } }),
  );
  const chat = load();
  await eventually(() => expect(chat.state.error).toMatch(/task/i));
  expect(await chat.send(hello)).toBe(true);
});

test("a large file is kept by its name alone", async () => {
  const { load, stored } = await playground();
  const chat = load();
  await chat.send([filePart("x".repeat(200_000), { filename: "big.txt", mediaType: "text/plain" })]);
  await eventually(() => chat.state.conversation.task.state === "completed");
  expect(load().state.conversation.bubbles[0].parts).toEqual([
    { filename: "big.txt", mediaType: "text/plain" },
  ]);
  expect(stored.get("chat").length).toBeLessThan(2000);
});
