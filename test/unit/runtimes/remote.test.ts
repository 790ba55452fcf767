import fc from "fast-check";
import { expect, test } from "vitest";
import { Mirror } from "@/server/runtimes/remote/mirror";
import { readUpdate } from "@/server/runtimes/remote/read-update";
import { RemoteError } from "@/server/runtimes/remote/remote-error";

test("whatever mix of chunks, polls and crashes brings a text, each character is added once", () => {
  const moment = fc.record({
    text: fc.string({ minLength: 1 }),
    seen: fc.constantFrom("chunk", "poll", "missed", "crash"),
  });
  const property = fc.property(fc.array(moment, { minLength: 1 }), (moments) => {
    const upstream = [];
    let added = "";
    let mirror = new Mirror([]);
    let inStep = true;
    const take = (events) =>
      events.forEach(
        (event) => (added += event.text ?? event.artifact.parts.map(({ text }) => text).join("")),
      );
    const poll = () => take(mirror.set({ artifactId: "a", parts: [...upstream] }, false));

    for (const { text, seen } of moments) {
      upstream.push({ text });
      if (seen === "chunk" && inStep) take(mirror.append({ artifactId: "a", parts: [{ text }] }, false));
      if (seen === "poll") poll();
      if (seen !== "chunk") inStep = seen === "poll";
      const stored = { kind: "artifact", artifact: { artifactId: "a", parts: [{ text: added }] } };
      if (seen === "crash") mirror = new Mirror(added ? [stored] : []);
    }
    poll();
    expect(added).toBe(moments.map(({ text }) => text).join(""));
  });
  fc.assert(property, { seed: 1 });
});

test("an artifact that was rewritten upstream is replaced, not added to", () => {
  const mirror = new Mirror([
    { kind: "artifact", artifact: { artifactId: "a", parts: [{ text: "Draft" }] } },
  ]);
  const artifact = { artifactId: "a", parts: [{ text: "Final" }] };
  expect(mirror.set(artifact, true)).toEqual([{ type: "artifact", artifact, lastChunk: true }]);
});

test.each([
  [
    "1.0",
    {
      task: {
        id: "t",
        status: { state: "TASK_STATE_INPUT_REQUIRED", message: { parts: [{ text: "Why?" }] } },
      },
    },
  ],
  [
    "0.3",
    {
      kind: "status-update",
      taskId: "t",
      status: { state: "input-required", message: { parts: [{ kind: "text", text: "Why?" }] } },
    },
  ],
  ["snake case", { task_id: "t", status: { state: "input_required", message: "Why?" } }],
  ["a flat reply", { id: "t", status: "input-required", message: "Why?" }],
  ["history only", { id: "t", status: "INPUT REQUIRED", messages: [{ role: "agent", parts: ["Why?"] }] }],
])("a question reads the same in %s", (_, reply) => {
  expect(readUpdate(reply)).toMatchObject({
    taskId: "t",
    status: { state: "input-required", parts: [{ text: "Why?" }] },
  });
});

test("a last chunk with no parts changes nothing", () => {
  const artifactUpdate = { taskId: "t", artifact: { artifactId: "a" }, append: true, lastChunk: true };
  expect(readUpdate({ artifactUpdate })).toMatchObject({ status: undefined, artifacts: [] });
});

test("a part whose unused fields are null is read by the one that is set", () => {
  const file = { name: "a.pdf", mime_type: "application/pdf", bytes: null, uri: "https://example.test/a" };
  const { artifacts } = readUpdate({
    status: "done",
    artifacts: [{ parts: [{ text: null, data: null, file }] }],
  });
  expect(artifacts[0].parts).toEqual([{ url: file.uri, filename: "a.pdf", mediaType: "application/pdf" }]);
});

test("any JSON is read as well-formed parts, or refused as not A2A", () => {
  const names = [
    "task",
    "id",
    "status",
    "state",
    "message",
    "parts",
    "artifacts",
    "artifact",
    "text",
    "data",
    "file",
    "url",
    "history",
  ];
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom("completed", "x", "", 0, null),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom(...names), tie("value"), { maxKeys: 4 }),
    ),
  }));
  const property = fc.property(value, (reply) => {
    let update;
    try {
      update = readUpdate(reply);
    } catch (error) {
      return error instanceof RemoteError;
    }
    const parts = [...update.artifacts.flatMap(({ parts }) => parts), ...(update.status?.parts ?? [])];
    return parts.every((part) => ["text", "raw", "url", "data"].filter((key) => key in part).length === 1);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
