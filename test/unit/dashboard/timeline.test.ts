import { expect, test } from "vitest";
import { closeTask, emptyConversation, hear } from "@/app/_playground/conversation";
import { foldTimeline } from "@/app/_timeline/fold";

const at = (second: number) => new Date(second * 1000).toISOString();
const logOf = (...entries) => entries.map((entry, index) => ({ seq: index + 1, at: at(index), ...entry }));
const artifact = (artifactId: string, text: string) => ({ artifactId, parts: [{ text }] });
const chunk = (id: string, text: string, append = false) => ({
  type: "artifact",
  artifact: artifact(id, text),
  append,
});

test("chunks join the artifact that they belong to, and leave the log as it was", () => {
  const log = logOf(chunk("a", "Hello"), chunk("b", "Other"), chunk("a", " world", true));
  const before = structuredClone(log);
  expect(foldTimeline(log)).toMatchObject([
    { entry: { seq: 1, artifact: artifact("a", "Hello world") }, end: { seq: 3 } },
    { entry: { artifact: artifact("b", "Other") } },
  ]);
  expect(log).toEqual(before);
});

test("a result meets the latest call with its id, as models reuse ids", () => {
  const [call, result] = ["tool-call", "tool-result"].map((type) => ({ type, callId: "call_0" }));
  const moments = foldTimeline(logOf(call, result, call, result, call));
  expect(moments.map(({ entry, end }) => [entry.seq, end?.seq])).toEqual([
    [1, 2],
    [3, 4],
    [5, undefined],
  ]);
});

test("steps are numbered within their turn, and a model call lasts until its step ends", () => {
  const [claimed, held, step] = ["claimed", "held", "step"].map((type) => ({ type }));
  const calls = foldTimeline(logOf(claimed, held, step, held, step, claimed, held)).filter(
    ({ entry }) => entry.type === "held",
  );
  expect(calls.map(({ turn, step, end }) => [turn, step, end?.seq])).toEqual([
    [1, 1, 3],
    [1, 2, 5],
    [2, 1, undefined],
  ]);
});

test("webhook attempts go between the events, which keep their order though a clock went back", () => {
  const log = logOf(
    { type: "opened", at: at(5) },
    { type: "claimed", at: at(4) },
    { type: "status", at: at(9) },
  );
  const attempts = [
    { id: "late", createdAt: at(12) },
    { id: "early", createdAt: at(7) },
  ];
  expect(foldTimeline(log, attempts).map(({ id }) => id)).toEqual(["1", "2", "early", "3", "late"]);
});

test("the playground doubles nothing when it hears a task afresh, and keeps tasks apart", () => {
  const task = (id: string, state: string, artifacts = []) => ({
    task: { id, contextId: "c", status: { state }, artifacts },
  });
  const update = (taskId: string, text: string, append: boolean) => ({
    artifactUpdate: { taskId, artifact: artifact("a", text), append },
  });
  const first = [
    task("1", "TASK_STATE_WORKING"),
    update("1", "One", false),
    task("1", "TASK_STATE_WORKING", [artifact("a", "One two")]),
    update("1", " three", true),
    { statusUpdate: { taskId: "1", status: { state: "TASK_STATE_COMPLETED" } } },
  ].reduce(hear, emptyConversation);
  const second = [task("2", "TASK_STATE_INPUT_REQUIRED"), update("2", "Four", false)].reduce(
    hear,
    closeTask(first),
  );
  expect(second).toMatchObject({
    contextId: "c",
    task: { id: "2", state: "input-required" },
    bubbles: [
      { artifact: artifact("a", "One two three") },
      { state: "completed" },
      { artifact: artifact("a", "Four") },
    ],
  });
});
