/** The author's side of the kit, through `testModule`. */
import { describe, expect, test } from "vitest";
import { testEveryCrash, testModule, textOf, z } from "@/server/runtimes/module/api";

const moduleOf = (run) => ({ description: "Under test.", run });
const text = (text: string) => ({ type: "text", text });
const tomorrow = () => Date.now() + 86_400_000;

async function started(run, setup?) {
  const task = testModule(moduleOf(run), setup);
  await task.send("Hello");
  return task;
}

describe("once", () => {
  test("gives the same JSON on the first call and on later ones", async () => {
    const seen = [];
    const task = await started(async ({ once, sleep }) => {
      seen.push([await once("a", () => ({ at: new Date(0) })), await once("nothing", () => {})]);
      await sleep({ days: 1 });
    });
    await task.wake();
    expect(seen).toEqual(Array(2).fill([{ at: "1970-01-01T00:00:00.000Z" }, undefined]));
  });

  test("runs a name once, even at the same time, and again only after it threw", async () => {
    let runs = 0;
    const flaky = () => (++runs === 1 ? Promise.reject(new Error("Busy")) : runs);
    const task = await started(async ({ once }) => {
      await once("a", flaky).catch(() => {});
      return String(await Promise.all([once("a", flaky), once("a", flaky)]));
    });
    expect([task.text, runs]).toEqual(["2,2", 2]);
  });

  test("runs again after a crash inside it, with the same key, which no other name or task has", async () => {
    const keys = [];
    const run = async ({ once }) => {
      for (const name of ["a", "b"]) await once(name, ({ idempotencyKey }) => keys.push(idempotencyKey));
    };
    await started(run, { crashAt: 'once("b")' });
    await started(run);
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 1, 1, 3, 4]);
  });

  test("is stored before a wait beside it ends the step", async () => {
    let runs = 0;
    const slow = () => new Promise(setImmediate).then(() => ++runs);
    const task = await started(({ once, approve }) =>
      Promise.all([once("a", slow), approve("go")]).then(() => {}),
    );
    await task.approve();
    expect([task.state, runs]).toEqual(["completed", 1]);
  });

  test.each([
    ["a result that JSON would lose", ({ once }) => once("a", () => ({ all: new Map() })), "holds a Map"],
    ["no name", ({ once }) => once(() => 1), "takes a name"],
    ["a wait inside it", ({ once, ask }) => once("a", async () => await (await 0, ask("?"))), "inside once"],
  ])("refuses %s", (_, run, problem) => expect(started(run)).rejects.toThrow(problem));
});

describe("a function that is written from top to bottom", () => {
  async function* everything({ request, model, once, approve, ask, sleep, delegate }) {
    yield text(`Begun at ${performance.now()}|`);
    const first = yield* model({ prompt: request });
    const name = textOf(await ask("Who?"));
    const child = await delegate({ agentId: "helper", parts: [{ text: name }] });
    yield text(`|${textOf(child.artifacts[0].parts)}|`);
    const { approved } = await approve("send", { to: name });
    const { data } = await model({ prompt: first.text, schema: z.object({ n: z.number() }) });
    await sleep({ hours: 1 });
    yield { type: "sleep", until: await once("until", tomorrow) };
    yield text(`${approved} ${data.n}`);
  }

  test("shows everything once, and pays for everything once, with a crash at any point", async () => {
    let children = 0;
    const setup = {
      model: ["Draft", { n: 7 }],
      delegate: ({ parts }) => `Hi ${textOf(parts)} ${++children}`,
    };
    await testEveryCrash(moduleOf(everything), setup, async (task) => {
      children = 0;
      await task.send("Hello");
      expect(task.statusText).toBe("Who?");
      await task.send("Ada");
      await task.approve();
      await task.wake();
      await task.wake();
      expect(task.state).toBe("completed");
      expect(task.text).toMatch(/^Begun at [\d.]+\|Draft\|Hi Ada 1\|true 7$/);
      expect(task.modelCalls.map(({ prompt }) => prompt)).toEqual(["Hello", "Draft"]);
    });
  });

  test("is caught by testEveryCrash if it does work outside once", async () => {
    let sent = 0;
    const careless = moduleOf(async () => String(++sent));
    const scenario = async (task) => {
      sent = 0;
      await task.send("Hello");
      expect(sent).toBe(1);
    };
    await expect(testEveryCrash(careless, {}, scenario)).rejects.toThrow("while yielding text (crashAt: 0)");
  });

  test("goes on with a named artifact after a wait", async () => {
    const artifact = { artifactId: "log" };
    const task = await started(async function* ({ approve }) {
      yield { ...text("One, "), artifact };
      await approve("go");
      yield { ...text("two"), artifact };
    });
    await task.approve();
    expect(task.artifacts).toMatchObject([{ artifactId: "log", parts: [{ text: "One, two" }] }]);
  });

  test("runs no finally block at a wait", async () => {
    let cleanUps = 0;
    const task = await started(({ approve }) =>
      approve("go")
        .then(() => {})
        .finally(() => cleanUps++),
    );
    expect(cleanUps).toBe(0);
    await task.deny();
    expect(cleanUps).toBe(1);
  });

  test("asks again for an approval whose input has changed", async () => {
    let amount = 5;
    const task = await started(async ({ approve }) => void (await approve("pay", { amount })));
    amount = 500;
    await task.approve();
    expect(task.approval).toEqual({ action: "pay", input: { amount: 500 } });
  });

  test.each([
    ["says nothing twice", (turn) => turn.request, "Answer 1"],
    ["answers what is new", (turn) => turn.parts, "Answer 1Answer 2"],
  ])("%s when a message comes too late for it", async (_, promptOf, said) => {
    let calls = 0;
    async function model() {
      if (++calls === 1) await task.send("More");
      return `Answer ${calls}`;
    }
    const run = (turn) => turn.model({ prompt: promptOf(turn) });
    const task = testModule(
      moduleOf(async function* (turn) {
        yield* run(turn);
      }),
      { model },
    );
    await task.send("Hello");
    expect([task.state, task.text]).toEqual(["completed", said]);
  });
});

describe("model", () => {
  test("is known by its name where its prompt varies, and a repeat in one run is another call", async () => {
    const task = await started(
      async ({ model, sleep }) => {
        const ask = () => model({ name: "draft", prompt: `It is ${performance.now()}` });
        const replies = [await ask(), await ask()];
        await sleep({ seconds: 600 });
        return replies.map(({ text }) => text).join();
      },
      { model: ["a", "b"] },
    );
    await task.wake();
    expect(task.text).toBe("a,b");
  });

  test("fails the same way when run is called again, so a fallback is not undone", async () => {
    const task = await started(
      async ({ model, approve }) => {
        const { text } = await model({ model: "large", prompt: "Hi" }).then(null, () => model("Hi"));
        await approve("send", text);
        return text;
      },
      { model: [new Error("Overloaded"), "Small talk", "Never asked for"] },
    );
    await task.approve();
    expect([task.text, task.modelCalls.length]).toEqual(["Small talk", 1]);
  });

  test.each([
    ["an answer that breaks the schema", { prompt: "Hi", schema: z.number() }, "does not match the schema"],
    ["no prompt", {}, "Needs a prompt"],
  ])("throws for %s, from the author's line", async (_, request, problem) => {
    const error = await started(async ({ model }) => await model(request), { model: ["Hi"] }).catch((e) => e);
    expect(error.message).toContain(problem);
    expect(error.stack).toContain("kit.test.ts");
  });
});

describe("the sleep event", () => {
  test("serves a module that looks at its state, and loses none of its output", async () => {
    const task = await started(function* ({ step }) {
      yield text("Tick ");
      if (step < 3) return yield { type: "sleep", until: tomorrow() + step * 1000 };
      yield text("Done");
    });
    await task.wake();
    await task.wake();
    expect(task.text).toBe("Tick Tick Tick Done");
  });

  test("that is returned goes on after a message that the module passes over", async () => {
    const until = new Date(tomorrow());
    const task = await started(function* ({ parts }) {
      if (textOf(parts) !== "Wake") return yield { type: "sleep", until };
      yield text("Awake");
    });
    await task.send("Are you there?");
    expect(task.sleepsUntil).toEqual(until);
    await task.send("Wake");
    expect(task.text).toBe("Awake");
  });

  test("is over at once if its time has passed", async () => {
    const task = await started(function* () {
      yield { type: "sleep", until: "2020-01-01T09:00:00+09:00" };
      yield text("Awake");
    });
    expect([task.state, task.text]).toEqual(["completed", "Awake"]);
  });

  test.each([
    ["a duration", 60_000, "not a duration"],
    ["a time with no zone", "2020-01-01T09:00:00", "with its zone"],
    ["an invalid date", new Date(NaN), "Must be a Date"],
    ["a time in ten years", Date.now() + 3650 * 86_400_000, "within a year"],
  ])("refuses %s", (_, until, problem) =>
    expect(started(() => [{ type: "sleep", until }])).rejects.toThrow(problem),
  );
});

test("a module that uses no kit shows all that each call of run yields", async () => {
  const task = await started(function* ({ turn, step }) {
    yield text("Again ");
    if (turn === 1) yield step === 1 ? { type: "continue" } : { type: "ask", question: [{ text: "More?" }] };
  });
  await task.send("Yes");
  expect(task.text).toBe("Again Again Again ");
});

test("testModule reads files, checks options, and says what is out of turn", async () => {
  const reader = {
    ...moduleOf(({ parts, readText }) => readText(parts[0])),
    options: z.object({ n: z.int().optional() }),
  };
  const task = testModule(reader);
  await task.send([{ url: "data:text/plain,a%0D%0Ab" }]);
  expect(task.text).toBe("a\nb");
  await expect(task.approve()).rejects.toThrow("The task is completed, and waits for no approval.");
  await expect(testModule(reader, { options: { n: "1" } }).send("Hi")).rejects.toThrow("runtime.options.n");

  const refused = testModule(reader);
  await refused.send([{ raw: "/////w==", mediaType: "text/plain" }]);
  expect([refused.state, refused.statusText]).toEqual(["rejected", expect.stringContaining("UTF-8")]);
});
