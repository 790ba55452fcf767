import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { Conversation } from "@/app/_chat/conversation";
import { eventually, startBerth } from "@/test/support/berth";
import { modelRuntime, tokenPrices } from "@/test/support/hosting";
import { startModelServer } from "@/test/support/model-server";
import { createGate, protocolSettings, readUntil, scriptedAgent } from "@/test/support/protocol/scripted";
import { answerIn, untilEnd, visitor } from "@/test/support/visitor";

const berth = await startBerth({
  ...(await protocolSettings()),
  BERTH_CHAT_VISITOR_MESSAGES: 5,
  BERTH_CHAT_ADDRESS_MESSAGES: 8,
});
const { owner, newKey, keyToVariant } = await scriptedAgent(berth.url);
const linkTo = async (key?) => owner.api.createChatLink({ params: key ?? (await newKey()) });
const failure = (call: Promise<unknown>) =>
  call.then(
    () => expect.unreachable("It was not refused"),
    ({ status, code, message }) => ({ status, code, message }),
  );
const file = (name, content) => ({ name, base64: Buffer.from(content).toString("base64") });
const post = (url, body, headers = {}) =>
  fetch(`${url}/conversations/first/messages`, {
    method: "POST",
    headers: { "berth-visitor": randomUUID(), "content-type": "application/json", ...headers },
    body: JSON.stringify({ id: "1", text: "Hello", ...body }),
  });

describe("visitors share nothing but the key", () => {
  test("another's task is as missing as one that never was, to every call", async () => {
    const { url } = await linkTo();
    const [ada, bob] = [visitor(url), visitor(url)];
    const asked = await ada.say("/ask", { files: [file("mine.txt", "Private")] });
    const fileId = asked.entries[0].parts[1].file.id;
    const reach = (taskId) =>
      Promise.all(
        [
          bob.follow(taskId),
          bob.stop(taskId),
          bob.file(taskId, fileId),
          bob.start("That one", { taskId }),
        ].map(failure),
      );

    const refusals = await reach(asked.id);
    expect(refusals.map(({ status }) => status)).toEqual([404, 404, 404, 404]);
    expect(refusals).toEqual(await reach(randomUUID()));
    expect((await bob.history()).tasks).toEqual([]);
    expect((await ada.history()).tasks).toEqual([asked]);
  });

  test("the agent remembers one conversation of one visitor, and a message's id is a retry only there", async () => {
    const { url } = await linkTo();
    const ada = visitor(url);
    const first = await ada.say("/recall", { id: "same" });
    const others = [visitor(url), visitor(url, { secret: ada.secret, conversation: "second" })];
    for (const other of others) {
      const task = await other.say("/recall", { id: "same" });
      expect([task.id === first.id, answerIn(task)]).toEqual([false, "0 earlier"]);
    }
    expect((await ada.say("/recall", { id: "same" })).id).toBe(first.id);
    expect(answerIn(await ada.say("/recall"))).toBe("1 earlier");
  });

  test.each(["contextId", "referenceTaskIds", "metadata"])("a message cannot have a %s", async (field) => {
    const response = await post((await linkTo()).url, { [field]: "x" });
    expect([response.status, (await response.json()).error.message]).toEqual([
      400,
      expect.stringContaining(field),
    ]);
  });

  test("nothing that a visitor made up is stored as an id", async () => {
    const link = await linkTo();
    const [secret, id, trace] = [randomUUID(), randomUUID(), "ab".repeat(16)];
    const headers = { "berth-visitor": secret, traceparent: `00-${trace}-${"cd".repeat(8)}-01` };
    await (await post(link.url, { id }, headers)).text();
    const [listed] = (await owner.api.listTasks({ query: { keyId: link.id } })).items;
    const task = await berth.services.tasks.get({ keyId: link.id }, listed.id);
    expect(task.origin.via).toBe("chat");
    expect(JSON.stringify(task)).not.toMatch(new RegExp([secret, id, trace].join("|")));
  });

  test("a short secret is refused, since it could be guessed", async () => {
    expect(await failure(visitor((await linkTo()).url, { secret: "1234" }).history())).toMatchObject({
      status: 400,
    });
  });
});

describe("a visitor is told nothing of the owner's money or faults", () => {
  const closed = "This chat is not taking messages at the moment. Please try again later.";

  test("no reply has a receipt, a sum or a cause", async () => {
    const ada = visitor((await linkTo(await newKey({ budgetMicroUsd: 150 }))).url);
    expect((await ada.say("/throw")).notice).toBe("Something went wrong while answering. Please try again.");
    expect(answerIn(await ada.say("/reject"))).toBe("Not today.");
    await ada.say("Hello");
    expect(await ada.say("Again")).toMatchObject({ state: "rejected", notice: closed });
    expect(JSON.stringify(await ada.history())).not.toMatch(/budget|\$|charge|cost|receipt|cause/i);
  });

  test("nor has the refusal of an answer that the budget no longer covers", async () => {
    const model = await startModelServer(() => ({
      toolCalls: [{ name: "ask_caller", input: { question: "Which?" } }],
    }));
    const key = await keyToVariant({ runtime: await modelRuntime(owner, model), priceMicroUsd: tokenPrices });
    const ada = visitor((await linkTo(key)).url);
    const asked = await ada.say("Book one");
    expect(asked.state).toBe("input-required");
    await owner.api.updateKey({ params: key, body: { budgetMicroUsd: 5000 } });
    expect(await failure(ada.start("That", { taskId: asked.id }))).toEqual({
      status: 403,
      code: "refused",
      message: closed,
    });
  });
});

test("a file that the agent does not take is refused in words about the file", async () => {
  const files = [{ ...file("song.mp3", "ID3"), mediaType: "audio/mpeg" }];
  const { message } = await failure(visitor((await linkTo()).url).start("", { files }));
  expect(message).toBe("This chat cannot read “song.mp3”. It takes text, JSON or BIN files.");
});

test("large text is shown whole, and a large file is named, and fetched only on request", async () => {
  const ada = visitor((await linkTo()).url);
  const [text, content] = ["word ".repeat(10_000), "a,b\n".repeat(10_000)];
  const task = await ada.say(text, { files: [file("table.csv", content)] });
  const { parts } = task.entries[1];
  expect(parts).toEqual([
    { text },
    { file: { id: expect.any(String), name: "table.csv", bytes: 40_000, mediaType: "text/csv" } },
  ]);
  const fetched = await ada.file(task.id, parts[1].file.id);
  expect([fetched.type, await fetched.text()]).toEqual(["application/octet-stream", content]);
});

test("a stream waits through an approval, of which the visitor sees only that it is awaited", async () => {
  const events = await visitor((await linkTo()).url).start("/approve");
  const { task } = (await readUntil(events, (event) => event.task?.state === "auth-required")).at(-1);
  expect(answerIn(task)).toBe("");
  await owner.api.decideApproval({ params: task, body: { callId: "call-1", approved: true } });
  expect(answerIn(await untilEnd(events, task))).toBe("Approved");
});

describe("limits", () => {
  const statuses = async (count, send) => {
    const seen = [];
    while (seen.length < count) {
      const response = await send(seen.length);
      await response.text();
      seen.push(response.status);
    }
    return seen;
  };

  test("a visitor who is over theirs takes nothing from the others, or from the key's rate", async () => {
    const { url } = await linkTo(await newKey({ requestsPerMinute: 6 }));
    const headers = { "berth-visitor": randomUUID() };
    expect(await statuses(9, () => post(url, {}, headers))).toEqual([
      200, 200, 200, 200, 200, 429, 429, 429, 429,
    ]);
    expect(answerIn(await visitor(url).say("Hello"))).toBe("Hello");
  });

  test("new secrets and forged headers do not get round an address's", async () => {
    const { url } = await linkTo();
    const from = (address, n) =>
      post(url, {}, { "x-forwarded-for": `198.51.100.${n}, ${address}`, "x-berth-client-address": `${n}` });
    expect(await statuses(9, (n) => from("203.0.113.7", n))).toEqual([...Array(8).fill(200), 429]);
    expect((await from("203.0.113.7", 0)).headers.get("retry-after")).toMatch(/^\d+$/);
    expect(await statuses(1, (n) => from("203.0.113.8", n))).toEqual([200]);
  });

  test("a stream gives its place back, whether it ends, is left or is refused", async () => {
    const ada = visitor((await linkTo()).url);
    const gate = await createGate();
    const held = await ada.start(gate.text);
    const { task } = (await held.next()).value;
    await held.return();
    await eventually(() => berth.services.waits.openStreams() === 0);
    await ada.stop(task.id);
    for (let n = 0; n < 9; n++) {
      expect((await untilEnd(await ada.follow(task.id))).notice).toBe("Stopped.");
      expect(await failure(ada.follow(randomUUID()))).toMatchObject({ status: 404 });
    }
  });
});

describe("the page's conversation", () => {
  test("takes a broken stream up again, and has each word once", async () => {
    const ada = visitor((await linkTo()).url);
    const gate = await createGate();
    async function* cutAfterText(events) {
      for await (const event of events) {
        yield event;
        if (event.type === "entry" || answerIn(event.task ?? { entries: [] })) return;
      }
    }
    const send = async (message) => cutAfterText(await ada.send(message));
    const conversation = new Conversation({ ...ada, send }, async () => gate.open());
    expect(await conversation.send({ id: "1", text: gate.text })).toBe(true);
    await eventually(() => conversation.state.tasks[0].state === "completed");
    expect([answerIn(conversation.state.tasks[0]), conversation.state.reconnecting]).toEqual([
      "Hello world",
      false,
    ]);
  });

  test("lets go of a question that was closed in the meantime", async () => {
    const ada = visitor((await linkTo()).url);
    const asked = await ada.say("/ask");
    const conversation = new Conversation(ada);
    await conversation.load();
    expect(conversation.asking.id).toBe(asked.id);
    await owner.api.cancelTask({ params: asked });
    expect(await conversation.send({ id: "1", text: "That", taskId: asked.id })).toBe(false);
    expect([conversation.asking, conversation.state.problem.code]).toEqual([undefined, "task-ended"]);
  });
});
