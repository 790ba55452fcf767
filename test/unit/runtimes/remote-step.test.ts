import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { appendChunk } from "@/lib/content";
import { runOn } from "@/server/runtimes/remote/join-messages";
import { readUpdate } from "@/server/runtimes/remote/read-update";
import { RemoteError } from "@/server/runtimes/remote/remote-error";
import { remoteStep } from "@/server/runtimes/remote/remote-step";
import { waits } from "@/server/runtimes/remote/step";
import { artifact, completed, message, opened, status, taskAfter, working } from "@/test/support/remote-wire";

const hang = Symbol("says no more, and stays open");
const drop = Symbol("loses the connection");
const limits = { ...waits, firstPoll: 0, slowestPoll: 0, progressBytes: 10_000 };
const brief = { tick: 1, silence: 5, longestSilence: 50 };

const refuse = (problem) => () => {
  throw new RemoteError(problem, "Refused.");
};

/** A task of Berth's at a scripted server. It keeps what the engine would, so that a step can be cut short and run again. */
function taskAt(server: { send; get?; streaming? }) {
  const taskId = randomUUID();
  const task = {
    transcript: [],
    progress: [],
    sent: [],
    reattachable: false,
    outcome: undefined,
    run,
    say,
    answer,
  };
  const artifacts = () => task.transcript.filter(({ kind }) => kind === "artifact");
  const client = {
    streaming: server.streaming ?? true,
    versions: ["0.3"],
    mask: (text) => text,
    problem: (problem, text) => new RemoteError(problem, text),
    cancel: async () => {},
    get: async () => readUpdate((server.get ?? refuse("not-understood"))()),
    async *send(_version, outgoing, _delivery, signal) {
      task.sent.push(outgoing);
      for (const event of server.send(outgoing)) {
        if (event === hang) await once(signal, "abort");
        if (event === hang || event === drop) refuse("unreachable")();
        yield readUpdate(event);
      }
    },
  };

  function say(text, role = "ROLE_USER") {
    task.transcript.push({ kind: "message", message: { role, parts: [{ text }] } });
  }
  function answer() {
    return runOn(artifacts().flatMap(({ artifact }) => artifact.parts));
  }
  function keep(event) {
    if (event.type === "note") {
      task.transcript.push(event.note);
      task.reattachable = event.reattachable;
    } else if (event.type === "progress") task.progress.push(runOn(event.parts));
    else if (event.type === "text" || event.type === "artifact") {
      const chunk = { parts: [{ text: event.text }], ...event.artifact };
      const earlier = artifacts().find(({ artifact }) => artifact.artifactId === chunk.artifactId);
      if (!earlier) task.transcript.push({ kind: "artifact", artifact: chunk });
      else
        earlier.artifact =
          event.append || event.type === "text" ? appendChunk(earlier.artifact, chunk) : chunk;
    } else task.outcome = event;
  }
  async function run({ until = () => false, ...more } = {}) {
    const transcript = structuredClone(task.transcript);
    const input = { taskId, transcript, messages: [transcript[0].message], earlierTasks: async () => [] };
    const { signal } = new AbortController();
    for await (const event of remoteStep({
      client,
      remote: "r",
      input,
      signal,
      limits: { ...limits, ...more },
    })) {
      keep(event);
      if (until()) break;
    }
    return task;
  }
  say("Hi");
  return task;
}

const chunks = ["It", " is", " very", " very", " mild"];
const whole = chunks.join("");
const inChunks = chunks.map((text, index) => artifact(text, { append: index > 0 }));
const cumulative = chunks.map((_, index) => chunks.slice(0, index + 1).join(""));
const thought = [{ text: "Let me see.", metadata: { adk_thought: true } }];

describe.each([
  ["one working message (Microsoft Agent Framework)", [working(), working(whole), completed()]],
  [
    "working messages, and then an artifact (Strands)",
    [...chunks.map(working), artifact(whole), completed()],
  ],
  [
    "chunks, and then the whole in their place (Pydantic AI)",
    [...inChunks, artifact(whole, { lastChunk: true }), completed()],
  ],
  ["the final status (AG2)", [working(), completed(whole)]],
  ["chunks (AG2, streaming)", [...inChunks, completed()]],
  ["working messages", [...chunks.map(working), completed()]],
  ["cumulative working messages", [...cumulative.map(working), completed("")]],
  ["working messages, and then the whole in one more", [...chunks.map(working), working(whole), completed()]],
  ["working messages, and then the whole in the final status", [...chunks.map(working), completed(whole)]],
  [
    "working messages, with the last chunk in the final status",
    [...chunks.slice(0, -1).map(working), completed(" mild")],
  ],
  [
    "working messages after a report, a thought and data",
    [
      working("Thinking…"),
      working(thought),
      working([{ data: { step: 1 } }]),
      ...chunks.map(working),
      completed(),
    ],
  ],
  ["working messages beside an empty artifact", [artifact(""), ...chunks.map(working), completed()]],
  ["both an artifact and the final status", [...inChunks, completed(`${whole}\n`)]],
  [
    "chunks, and then the whole under a new id",
    [...inChunks, artifact(whole, { artifactId: "b", lastChunk: true }), completed()],
  ],
  [
    "an artifact, beside progress",
    [working("Step 1 of 2"), artifact(whole), working("Step 2 of 2"), completed()],
  ],
  ["the final status, after progress", [working("Step 1 of 2"), working("Step 2 of 2"), completed(whole)]],
])("an answer in %s is given whole and once", (_, events) => {
  const stored = () => taskAfter(events);
  function expectWhole(task) {
    expect([task.answer(), task.outcome, task.sent.length]).toEqual([
      whole,
      { type: "complete", reply: [] },
      1,
    ]);
  }

  test("by a stream alone", async () => expectWhole(await taskAt({ send: () => [opened, ...events] }).run()));

  test("by polls, whichever moments they find", async () => {
    for (const stride of [0.5, 1, 2, 99]) {
      let at = 0;
      const get = () => taskAfter(events.slice(0, (at += stride)));
      expectWhole(await taskAt({ streaming: false, send: () => [opened], get }).run());
    }
  });

  test("wherever the stream breaks", async () => {
    for (const at of events.keys())
      expectWhole(await taskAt({ send: () => [opened, ...events.slice(0, at), drop], get: stored }).run());
  });

  test("wherever the step is cut short and run again", async () => {
    for (let at = 2, isLast = false; !isLast; at++) {
      const task = taskAt({ send: () => [opened, ...events], get: stored });
      let count = 0;
      await task.run({ until: () => ++count === at });
      isLast = Boolean(task.outcome);
      expectWhole(isLast ? task : await task.run());
    }
  });
});

describe("a task with no artifact", () => {
  test("that says only that it is completed is believed", async () => {
    const task = await taskAt({ send: () => [opened, working("Saving…"), completed()] }).run();
    expect([task.answer(), task.progress, task.outcome.type]).toEqual(["", ["Saving…"], "complete"]);
  });

  test("has its answer fetched when only its store holds it, without the progress before it", async () => {
    const get = () => taskAfter([completed()], [message("Hi", "user"), message("Step 1"), message(whole)]);
    const send = () => [opened, working("Step 1"), completed()];
    expect((await taskAt({ send, get }).run()).answer()).toBe(whole);
  });

  test("keeps whole messages apart", async () => {
    const said = ["I will look it up.", "It is mild."];
    const { transcript } = await taskAt({ send: () => [opened, ...said.map(working), completed()] }).run();
    expect(transcript.find(({ artifact }) => artifact).artifact.parts).toEqual(
      said.map((text) => ({ text })),
    );
  });

  test("fails when pieces were missed and no history has them", async () => {
    const get = () => taskAfter([completed()], []);
    await expect(taskAt({ send: () => [opened, working("It is"), drop], get }).run()).rejects.toThrow(
      "broke off",
    );
  });

  test.each(["failed", "canceled"])("that ends as %s after some pieces is not completed", async (state) => {
    await expect(taskAt({ send: () => [opened, working("It is"), status(state)] }).run()).rejects.toThrow(
      state,
    );
  });

  test("has its whole answer when there is no more room for progress", async () => {
    const send = () => [opened, ...cumulative.map(working), completed()];
    const task = await taskAt({ send }).run({ progressBytes: 300 });
    expect([task.progress, task.answer()]).toEqual([["It"], whole]);
  });
});

describe("a stream that stays open and silent", () => {
  test("ends when its task is found to be over", async () => {
    const get = () => taskAfter([...inChunks, completed()]);
    expect((await taskAt({ send: () => [opened, inChunks[0], hang], get }).run(brief)).answer()).toBe(whole);
  });

  test("is over after one message", async () => {
    expect((await taskAt({ send: () => [message(whole), hang] }).run(brief)).answer()).toBe(whole);
  });

  test.each([
    ["nothing", []],
    ["some chunks as messages", [{ ...message("It"), taskId: "t1" }, message(" is")]],
    ["naming a task that its server does not keep", [opened]],
  ])("fails after %s, and is not reattachable", async (_, events) => {
    const task = taskAt({ send: () => [...events, hang] });
    await expect(task.run(brief)).rejects.toThrow("said nothing");
    expect(task.reattachable).toBe(false);
  });
});

describe("the answer to a question", () => {
  const question = status("input-required", "Which city?");
  const asMessage = ({ messageId }) => ({ ...message("", "user"), messageId });

  async function answered(events, get) {
    const send = ({ taskId }) => (taskId ? events : [opened, artifact("Draft. "), question]);
    const task = await taskAt({ send, get: () => get(task.sent.map(asMessage)) }).run();
    task.say("Which city?", "ROLE_AGENT");
    task.say("Oslo");
    return task;
  }

  test("is sent once when the step is cut short just before sending it", async () => {
    const task = await answered([working(whole), completed()], (sent) => taskAfter([question], sent));
    await task.run({ until: () => true });
    expect([task.reattachable, task.sent.length]).toEqual([true, 1]);
    await task.run();
    expect(task.sent.slice(1)).toMatchObject([{ taskId: "t1", parts: [{ text: "Oslo" }] }]);
    expect(task.answer()).toBe(`Draft. ${whole}`);
  });

  test("is not sent again when it has arrived, though the task still shows the question", async () => {
    const moments = [[question], [working(whole), completed()]];
    const task = await answered([drop], ([first, second]) =>
      taskAfter(moments.shift(), [first, question.status.message, second]),
    );
    await expect(task.run()).rejects.toThrow("cannot be reached");
    await task.run();
    expect([task.answer(), task.sent.length]).toEqual([`Draft. ${whole}`, 2]);
  });
});

test("a task that 0.1.0 left running is taken up", async () => {
  const task = taskAt({ send: () => [], get: () => taskAfter([working(whole), completed()]) });
  const value = { remote: "r", version: "0.3", taskId: "t1", contextId: "c1", sent: 1, phase: "running" };
  task.transcript.push({ kind: "memo", name: "remote-task", value });
  await task.run();
  expect([task.answer(), task.sent]).toEqual([whole, []]);
});

test("a follow-up that may have been sent as a new task is neither reattachable nor sent again", async () => {
  const replies = [[opened, completed(whole)], [drop]];
  const task = await taskAt({ send: () => replies.shift() }).run();
  task.say("More");
  await expect(task.run()).rejects.toThrow("cannot be reached");
  expect(task.reattachable).toBe(false);
  await expect(task.run()).rejects.toThrow("broke off");
  expect(task.sent).toHaveLength(2);
});
