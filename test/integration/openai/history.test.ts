import { beforeAll, describe, expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { host, modelRuntime } from "@/test/support/hosting";
import { startHttpServer } from "@/test/support/http-server";
import { startModelServer } from "@/test/support/model-server";
import { signUp } from "@/test/support/owner";
import { startRemoteAgent } from "@/test/support/remote-agent";
import { assistant, modules, system, talker, user, withClient } from "./support";

const berth = await startBerth({ ...modules, BERTH_CONTEXT_CHARS: 5000 });
const owner = await signUp(berth.url);
const hostHere = async (runtime) => withClient(berth.url, await host(owner, runtime));
const picture = (raw: string) => ({ type: "image_url", image_url: { url: `data:image/png;base64,${raw}` } });

describe("a model agent", () => {
  let model, agent;
  beforeAll(async () => {
    model = await startModelServer();
    agent = await hostHere(await modelRuntime(owner, model));
  });
  const prompt = () => model.requests.at(-1).body.messages;

  test("sees the history once, whether Berth has seen it or the client has changed it", async () => {
    model.play("Hello, Ada", "Ada", "Bo");
    const opening = [user("I am Ada"), assistant("Hello, Ada")];
    const first = await agent.say(opening.slice(0, 1));
    const second = await agent.say([...opening, user("Who am I?")]);
    expect(prompt()).toEqual([system("Be brief."), ...opening, user("Who am I?")]);
    expect(second.contextId).toBe(first.contextId);

    const edited = [user("I am Bo"), assistant("Hello, Bo"), user("Who am I?")];
    expect((await agent.say(edited)).contextId).not.toBe(first.contextId);
    expect(prompt()).toEqual([system("Be brief."), ...edited]);
  });

  test("is given a system message as the caller's words, and keeps its owner's instructions", async () => {
    model.play("Ja");
    await agent.say([system("Speak German."), user("Hi"), assistant("Hallo"), user("Well?")]);
    expect(prompt()).toEqual([
      system("Be brief."),
      user("Speak German.\n\nHi"),
      assistant("Hallo"),
      user("Well?"),
    ]);
  });

  test("sees the history's pictures and files however large, and a dead link stops nothing", async () => {
    const fetched = [];
    const files = await startHttpServer((request, response) => {
      fetched.push(request.url);
      response.writeHead(request.url === "/b.png" ? 200 : 404, { "content-type": "image/png" }).end("png-b");
    });
    const linked = (path) => ({ type: "image_url", image_url: { url: files.url + path } });
    const large = Buffer.alloc(30_000, 7).toString("base64");
    const notes = { type: "file", file: { filename: "notes.txt", file_data: btoa("Moor at pier 4") } };
    const history = [
      user([picture(large), linked("/b.png"), linked("/gone.png"), notes]),
      assistant("Seen"),
      user("And?"),
    ];
    model.play({ toolCalls: [{ name: "ask_caller", input: { question: "Why?" } }] }, "Fine");
    const { taskId } = await agent.say(history);
    await agent.say([...history, assistant("Why?"), user("So")]);

    for (const { body } of model.requests) {
      expect(body.messages[1].content).toEqual([
        picture(large),
        picture(btoa("png-b")),
        { type: "text", text: expect.stringContaining("could not be read") },
        { type: "text", text: '<file name="notes.txt">\nMoor at pier 4\n</file>' },
      ]);
    }
    expect(fetched.filter((path) => path === "/b.png")).toHaveLength(1);
    const { items } = await owner.api.getTimeline({ params: { id: taskId } });
    expect(items[1].history[0].parts[0].file.bytes).toBe(30_000);
  });

  test("is not sent the files of its earlier replies as text, and is told of another model's tool calls", async () => {
    model.play("Fine");
    const call = { id: "1", type: "function", function: { name: "draw", arguments: "{}" } };
    await agent.say([
      assistant("Welcome"),
      user("Draw"),
      { ...assistant(null), tool_calls: [call] },
      { role: "tool", tool_call_id: "1", content: "ok" },
      assistant("![chart.png](data:image/png;base64,AAAA)"),
      user("Thanks"),
    ]);
    expect(prompt().slice(2)).toEqual([
      assistant("Welcome"),
      user("Draw"),
      assistant("[Called draw({})]\n[The tool returned: ok]\n[chart.png]"),
      user("Thanks"),
    ]);
  });
});

test("a module finds each exchange once, as its own task where Berth ran it", async () => {
  const agent = await hostHere(talker);
  const history = [user("Elsewhere"), assistant("Said"), user("/note 7")];
  await agent.say(history);
  const recall = async () =>
    JSON.parse((await agent.say([...history, assistant("Noted"), user("/recall")])).text);
  expect(await recall()).toEqual([
    ["Elsewhere", "Said"],
    ["/note 7", "memo 7", "Noted"],
  ]);
  // Regenerated: the context has gone on without this branch.
  expect(await recall()).toEqual([
    ["Elsewhere", "Said"],
    ["/note 7", "Noted"],
  ]);
});

test("a remote agent is told a history that its context does not have, and no other", async () => {
  const remote = await startRemoteAgent((_, say) => say("Aye"));
  const agent = await hostHere({ kind: "remote", url: remote.url });
  const opening = [
    system("Be kind"),
    user([{ type: "text", text: "Look" }, picture("AAAA")]),
    assistant("Seen"),
    user("Go"),
  ];
  await agent.say(opening);
  await agent.say([...opening, assistant("Aye"), user("On")]);
  await agent.say([...opening, assistant("Aye"), user("Back")]);

  const [first, next, branch] = remote.sent().map(({ params }) => params.message);
  const told =
    "<system>\nBe kind\n</system>\n<user>\nLook\n[The file sent here]\n</user>\n<assistant>\nSeen\n</assistant>";
  expect(first.parts).toMatchObject([
    { text: `<conversation_so_far>\n${told}\n</conversation_so_far>\n\nGo` },
    { file: { bytes: "AAAA" } },
  ]);
  expect(next).toMatchObject({ contextId: expect.any(String), parts: [{ text: "On" }] });
  expect(branch.contextId).toBeUndefined();
  expect(branch.parts[0].text).toMatch(
    /Go\n<\/user>\n<assistant>\nAye\n<\/assistant>\n<\/conversation_so_far>\n\nBack$/,
  );
});

describe("a reply to a question", () => {
  const question = "Looked.\n\nWhich one?";
  const answer = (text: string, asked = question) => [user("/ask"), assistant(asked), user(text)];
  const wentOn = (text: string) => `/ask | Looked. | Which one? | ${text}`;

  test("goes on with the task, however the client spaces the question, and each request's retry gets its own reply", async () => {
    const agent = await hostHere(talker);
    const { taskId, text, state } = await agent.say([user("/ask")]);
    expect([text, state]).toEqual([question, "input-required"]);
    const answered = answer("Red", " Looked.\r\n\r\nWhich one?\n");
    expect(await agent.say(answered)).toMatchObject({ taskId, text: wentOn("Red"), state: "completed" });

    const retry = { "x-stainless-retry-count": "1" };
    expect(await agent.say([user("/ask")], {}, retry)).toMatchObject({ taskId, text: question });
    expect(await agent.say(answered, {}, retry)).toMatchObject({ taskId, text: wentOn("Red") });
  });

  test("goes to no task of another user, another conversation or another key", async () => {
    const [agent, other] = [await hostHere(talker), await hostHere(talker)];
    const ada = { user: "ada" };
    const { taskId } = await agent.say([user("/ask")], ada);
    const strangers = await Promise.all([
      agent.say(answer("Red"), { user: "bo" }),
      agent.say(answer("Red")),
      agent.say(answer("Red"), ada, { "x-openwebui-chat-id": "2" }),
      agent.say([system("For Bo"), ...answer("Red")], ada),
      agent.say(answer("Red", "Which one?"), ada),
      other.say(answer("Red"), ada),
    ]);
    expect(strangers.map(({ text }) => text)).toEqual(Array(6).fill("Red"));
    expect(await agent.say(answer("Blue"), ada)).toMatchObject({ taskId, text: wentOn("Blue") });
  });

  test("of users that nothing tells apart gets a task to itself", async () => {
    const agent = await hostHere(talker);
    await Promise.all([agent.say([user("/ask")]), agent.say([user("/ask")])]);
    const colours = ["Red", "Green", "Blue"];
    const replies = await Promise.all(colours.map((colour) => agent.say(answer(colour))));
    expect(replies.map(({ text }) => text.replace(wentOn(""), ""))).toEqual(colours);
    expect(replies.filter(({ text }) => text.startsWith("/ask"))).toHaveLength(2);
  });

  test("starts a new task if the one that asked has been canceled", async () => {
    const agent = await hostHere(talker);
    await agent.cancel((await agent.say([user("/ask")])).taskId);
    expect(await agent.say(answer("Red"))).toMatchObject({ text: "Red", state: "completed" });
  });
});
