/** What a caller can rely on, whatever its binding and version. */
import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { answerOf, caller, collect, streamedText, userMessage } from "../caller";
import { eventually } from "../eventually";
import { drivers, type Driver } from "./drivers";
import { startReceiver } from "../receiver";
import { createGate, readUntil, stateOf, type Scripted } from "./scripted";

const sendVia =
  (driver: Driver) =>
  async (text: string, extra = {}, configuration?: object) =>
    (await driver.call("SendMessage", { message: userMessage(text, extra), configuration })).task;

const failure = (attempt: Promise<unknown>) =>
  attempt.then(
    (result) => expect.unreachable(`Answered with ${JSON.stringify(result)}`),
    (error) => error,
  );

export function behaviourSuite(scripted: () => Scripted, over = drivers) {
  describe.each(over)("over $name $version", ({ connect, version, dropsAppend }) => {
    let access: Awaited<ReturnType<Scripted["newKey"]>>;
    let driver: Driver;
    let send: ReturnType<typeof sendVia>;
    const stream = (text: string, extra = {}) =>
      driver.stream("SendStreamingMessage", { message: userMessage(text, extra) });

    beforeAll(async () => {
      access = await scripted().newKey();
      driver = await connect(access);
      send = sendVia(driver);
    });

    test("a send waits for the answer, which comes in an artifact, with a receipt", async () => {
      const task = await send("Hello");
      expect([stateOf(task), answerOf(task)]).toEqual(["COMPLETED", "Hello"]);
      expect(task.history).toMatchObject([{ role: "ROLE_USER", taskId: task.id, contextId: task.contextId }]);
      expect(task.metadata.berth.receipt.costMicroUsd).toBe(100);
      expect(await driver.call("GetTask", { id: task.id })).toEqual(task);
    });

    test("text, file and data parts come back as they were sent", async () => {
      const parts = [
        { text: "nul \u0000, lines \u2028\u2029\u0085\r\n, 中文 😀" },
        { raw: Buffer.from([0, 255, 254, 10]).toString("base64"), mediaType: "application/octet-stream" },
        { url: "http://127.0.0.1:9/notes.txt", mediaType: "text/plain" },
        { data: { list: [1, null, { "\u0000": false }], text_key: "" } },
      ];
      expect((await send("", { parts })).artifacts[0].parts).toEqual(parts);
      const events = await collect(stream("", { parts }));
      expect(events.find((event) => event.artifactUpdate).artifactUpdate.artifact.parts).toEqual(parts);
    });

    test("a stream starts with the task, brings each chunk as it is made, and closes at the end", async () => {
      const gate = await createGate();
      const events = stream(gate.text);
      const early = await readUntil(events, (event) => event.artifactUpdate);
      gate.open();
      const all = [...early, ...(await collect(events))];

      const chunks = all.flatMap((event) => event.artifactUpdate ?? []);
      expect(all[0].task.id).toBe(chunks[0].taskId);
      if (!dropsAppend) expect(chunks.map(({ append }) => !!append)).toEqual([false, true]);
      expect(new Set(chunks.map(({ artifact }) => artifact.artifactId)).size).toBe(1);
      expect([streamedText(early), streamedText(all), stateOf(all.at(-1))]).toEqual([
        "Hello",
        "Hello world",
        "COMPLETED",
      ]);
      expect(all.at(-1).statusUpdate.metadata.berth.receipt.costMicroUsd).toBe(100);
    });

    test("a task outlives its stream, and a subscription picks it up with no gap", async () => {
      const gate = await createGate();
      const events = stream(gate.text);
      const [{ task }] = await readUntil(events, (event) => event.artifactUpdate);
      await events.return(undefined);

      const again = driver.stream("SubscribeToTask", { id: task.id });
      const first = await readUntil(again, (event) => event.task);
      gate.open();
      const all = [...first, ...(await collect(again))];
      expect([streamedText(first), streamedText(all), stateOf(all.at(-1))]).toEqual([
        "Hello",
        "Hello world",
        "COMPLETED",
      ]);
    });

    test("Last-Event-ID replays what was missed, even after the task has ended", async () => {
      const gate = await createGate();
      const events = caller(access).sendStreaming(gate.text);
      const seen = await readUntil(events, (event) => event.artifactUpdate);
      gate.open();
      await collect(events);

      const headers = { "Last-Event-ID": seen.at(-1).id };
      const replay = await collect(driver.stream("SubscribeToTask", { id: seen[0].task.id }, headers));
      expect([stateOf(replay[0]), answerOf(replay[0].task)]).toEqual(["WORKING", "Hello"]);
      expect([streamedText(replay), stateOf(replay.at(-1))]).toEqual(["Hello world", "COMPLETED"]);
    });

    test("a question closes a send's stream but not a subscription, and the answer resumes the task", async () => {
      const events = await collect(stream("/ask"));
      const { taskId, status } = events.at(-1).statusUpdate;
      expect(status).toMatchObject({
        state: "TASK_STATE_INPUT_REQUIRED",
        message: { parts: [{ text: "Which one?" }] },
      });

      const watching = driver.stream("SubscribeToTask", { id: taskId });
      expect(stateOf((await watching.next()).value)).toBe("INPUT_REQUIRED");
      const task = await send("The blue one", { taskId });
      expect([task.id, stateOf(task), answerOf(task)]).toEqual([taskId, "COMPLETED", "The blue one"]);
      expect(task.history.map(({ role }) => role)).toEqual(["ROLE_USER", "ROLE_AGENT", "ROLE_USER"]);
      expect(stateOf((await collect(watching)).at(-1))).toBe("COMPLETED");

      const { history } = await driver.call("GetTask", { id: taskId, historyLength: 1 });
      expect(history).toMatchObject([{ parts: [{ text: "The blue one" }] }]);
      expect((await driver.call("GetTask", { id: taskId, historyLength: 0 })).history ?? []).toEqual([]);
    });

    test("a context's later task knows its earlier ones, but not another key's", async () => {
      const { contextId } = await send("/ask");
      expect(answerOf(await send("/recall", { contextId }))).toBe("1 earlier");
      const other = sendVia(await connect(await scripted().newKey()));
      expect(answerOf(await other("/recall", { contextId }))).toBe("0 earlier");
    });

    test("a task that was not waited for can be canceled at once, and again", async () => {
      const task = await send((await createGate()).text, {}, { returnImmediately: true });
      expect(stateOf(task)).toMatch(/SUBMITTED|WORKING/);
      const canceled = await driver.call("CancelTask", { id: task.id });
      expect(stateOf(canceled)).toBe("CANCELED");
      expect(await driver.call("CancelTask", { id: task.id })).toEqual(canceled);
    });

    test("an agent that throws gives a failed task with a safe reason, and its stream still starts with the task", async () => {
      const events = await collect(stream("/throw"));
      expect(events.at(-1).statusUpdate).toMatchObject({
        taskId: events[0].task.id,
        status: { state: "TASK_STATE_FAILED" },
      });
      expect(JSON.stringify(events)).toContain("The agent failed");
      expect(JSON.stringify(events)).not.toContain("secret cause");
    });

    test("the client raises each refusal as its own error, also in place of a stream", async () => {
      const { id } = await send("Hello");
      const paused = await send("/ask");
      const image = [{ raw: "AAAA", mediaType: "image/png" }];
      const codeOf = async (attempt) => (await failure(attempt)).code;
      expect({
        getMissing: await codeOf(driver.call("GetTask", { id: randomUUID() })),
        sendToMissing: await codeOf(send("Hi", { taskId: "no-such-task" })),
        streamToMissing: await codeOf(collect(stream("Hi", { taskId: randomUUID() }))),
        cancelEnded: await codeOf(driver.call("CancelTask", { id })),
        sendToEnded: await codeOf(send("Hi", { taskId: id })),
        subscribeToEnded: await codeOf(collect(driver.stream("SubscribeToTask", { id }))),
        image: await codeOf(send("", { parts: image })),
        otherContext: await codeOf(send("Hi", { taskId: paused.id, contextId: "another" })),
        noParts: await codeOf(send("", { parts: [] })),
      }).toEqual({
        getMissing: -32001,
        sendToMissing: -32001,
        streamToMissing: -32001,
        cancelEnded: -32002,
        sendToEnded: -32004,
        subscribeToEnded: -32004,
        image: -32005,
        otherContext: -32602,
        noParts: -32602,
      });
    });

    test("a retry gets the first task, by its messageId or by its Idempotency-Key", async () => {
      const messageId = randomUUID();
      const first = await send("Once", { messageId });
      expect((await send("Once", { messageId })).id).toBe(first.id);
      expect((await collect(stream("Once", { messageId }))).map(({ task }) => task)).toEqual([first]);

      const headers = { "Idempotency-Key": randomUUID() };
      const keyed = (text) => driver.call("SendMessage", { message: userMessage(text) }, headers);
      expect((await keyed("Twice")).task.id).toBe((await keyed("Twice")).task.id);
      expect((await failure(keyed("Other"))).message).toContain("Idempotency-Key");
    });

    test("a task that would cost more than the caller's cap is rejected", async () => {
      const capped = (maxCostMicroUsd) => send("Hi", { metadata: { berth: { maxCostMicroUsd } } });
      expect([stateOf(await capped(99)), stateOf(await capped(100))]).toEqual(["REJECTED", "COMPLETED"]);
      expect((await failure(capped(-1))).message).toContain("message.metadata.berth.maxCostMicroUsd");
    });

    test("push configs are created, read, listed and deleted, and their secrets never come back", async () => {
      const { id: taskId } = await send("/ask");
      const url = `${(await startReceiver()).url}/hook`;
      const secrets = {
        token: "the-token",
        authentication: { scheme: "Bearer", credentials: "the-credentials" },
      };
      const created = await driver.call("CreateTaskPushNotificationConfig", {
        taskId,
        id: "one",
        url,
        ...secrets,
      });
      expect(created).toMatchObject({ taskId, id: "one", url });
      expect(JSON.stringify(created)).not.toMatch(/the-token|the-credentials/);
      expect(await driver.call("GetTaskPushNotificationConfig", { taskId, id: "one" })).toEqual(created);
      expect((await driver.call("ListTaskPushNotificationConfigs", { taskId })).configs).toEqual([created]);

      await driver.call("DeleteTaskPushNotificationConfig", { taskId, id: "one" });
      await driver.call("DeleteTaskPushNotificationConfig", { taskId, id: "one" });
      expect((await driver.call("ListTaskPushNotificationConfigs", { taskId })).configs ?? []).toEqual([]);
      expect((await failure(driver.call("GetTaskPushNotificationConfig", { taskId, id: "one" }))).code).toBe(
        -32001,
      );
    });

    test("a webhook inside a send hears the end: as a StreamResponse in 1.0, and as a whole Task in 0.3", async () => {
      const { url, requests } = await startReceiver();
      const authentication = { scheme: "Bearer", credentials: "sesame" };
      const { id } = await send("Hello", {}, { taskPushNotificationConfig: { url, authentication } });
      const end =
        version === "1.0"
          ? { statusUpdate: { taskId: id, status: { state: "TASK_STATE_COMPLETED" } } }
          : {
              kind: "task",
              id,
              status: { state: "completed" },
              artifacts: [{ parts: [{ kind: "text", text: "Hello" }] }],
            };
      await eventually(() => expect(JSON.parse(requests.at(-1).body)).toMatchObject(end));
      expect(requests.at(-1).headers.authorization).toBe("Bearer sesame");
    });

    test("an agent that answers directly gives one Message, sent or streamed", async () => {
      const direct = await connect(await scripted().keyToVariant({ protocol: { replyWith: "message" } }));
      const expected = { message: { role: "ROLE_AGENT", parts: [{ text: "Hello" }] } };
      expect(await direct.call("SendMessage", { message: userMessage("Hello") })).toMatchObject(expected);
      expect(
        await collect(direct.stream("SendStreamingMessage", { message: userMessage("Hello") })),
      ).toMatchObject([expected]);
    });

    test("the key gets its extended Card", async () => {
      expect(await driver.call("GetExtendedAgentCard")).toMatchObject({
        name: "Scripted",
        capabilities: { streaming: true },
      });
    });

    test("revoking a key ends its open stream with an error, and the task goes on", async () => {
      const { owner, newKey } = scripted();
      const [doomed, gate] = [await newKey(), await createGate()];
      const events = (await connect(doomed)).stream("SendStreamingMessage", {
        message: userMessage(gate.text),
      });
      const [{ task }] = await readUntil(events, (event) => event.artifactUpdate);
      const rest = failure(collect(events));
      await owner.api.revokeKey({ params: { id: doomed.id } });
      expect((await rest).message).toContain("revoked");
      gate.open();
      await eventually(
        async () => (await owner.api.getTask({ params: { id: task.id } })).state === "completed",
      );
    });

    test.runIf(version === "1.0")(
      "tasks are listed latest first, by every filter, a page at a time",
      async () => {
        const own = await connect(await scripted().newKey());
        const first = await sendVia(own)("One", { contextId: "a" });
        await eventually(() => Date.now() > Date.parse(first.status.timestamp));
        const second = await sendVia(own)("/ask", { contextId: "a" });
        const third = await sendVia(own)("Three", { contextId: "b" });
        const list = (params = {}) => own.call("ListTasks", params);
        const idsBy = async (params) => (await list(params)).tasks.map(({ id }) => id);

        const page = await list({ pageSize: 2 });
        expect(page).toMatchObject({
          tasks: [{ id: third.id }, { id: second.id }],
          pageSize: 2,
          totalSize: 3,
        });
        expect(page.tasks[0].artifacts).toBeUndefined();
        const last = await list({
          pageSize: 2,
          pageToken: page.nextPageToken,
          includeArtifacts: true,
          historyLength: 0,
        });
        expect([last.tasks.map(answerOf), last.tasks[0].history, last.nextPageToken ?? ""]).toEqual([
          ["One"],
          undefined,
          "",
        ]);

        expect(await idsBy({ contextId: "a" })).toEqual([second.id, first.id]);
        expect(await idsBy({ status: "TASK_STATE_INPUT_REQUIRED" })).toEqual([second.id]);
        expect(await idsBy({ statusTimestampAfter: second.status.timestamp })).toEqual([third.id, second.id]);
        expect((await failure(list({ pageSize: 101 }))).message).toContain("pageSize");
        expect((await failure(list({ pageToken: "made-up" }))).message).toContain("pageToken");
      },
    );
  });

  test("a task started on one binding is followed on all the others", async () => {
    const [access, gate] = [await scripted().newKey(), await createGate()];
    const [starter, ...others] = await Promise.all(drivers.map(({ connect }) => connect(access)));
    const { id } = await sendVia(starter)(gate.text, {}, { returnImmediately: true });
    const streams = others.map((driver) => driver.stream("SubscribeToTask", { id }));
    const firsts = await Promise.all(streams.map((events) => readUntil(events, (event) => event.task)));
    gate.open();
    const texts = streams.map(async (events, index) =>
      streamedText([...firsts[index], ...(await collect(events))]),
    );
    expect(await Promise.all(texts)).toEqual(others.map(() => "Hello world"));
  });
}
