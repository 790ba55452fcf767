import { expect, test } from "vitest";
import { closeTask, emptyConversation, hear } from "@/app/_playground/conversation";

const artifact = (artifactId: string, text: string) => ({ artifactId, parts: [{ text }] });
const task = (id: string, state: string, artifacts = []) => ({
  task: { id, contextId: "c", status: { state }, artifacts },
});
const update = (taskId: string, text: string, append: boolean) => ({
  artifactUpdate: { taskId, artifact: artifact("a", text), append },
});

test("the playground doubles nothing when it hears a task afresh, and keeps tasks apart", () => {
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

test("a resumed step's text shows once, and the void step's not at all", () => {
  const working = task("1", "TASK_STATE_WORKING");
  const interrupted = [working, update("1", "Half", false), update("1", " an", true)].reduce(
    hear,
    emptyConversation,
  );
  const takenBack = hear(interrupted, update("1", "", false));
  expect([takenBack.bubbles, hear(interrupted, working).bubbles]).toEqual([[], []]);

  for (const before of [interrupted, takenBack]) {
    const resumed = [update("1", "The", false), update("1", " answer", true)].reduce(hear, before);
    expect(resumed.bubbles).toMatchObject([{ artifact: artifact("a", "The answer") }]);
  }
});
