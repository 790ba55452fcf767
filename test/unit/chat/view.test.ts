import { expect, test } from "vitest";
import { showTask } from "@/server/chat/view";
import { describeShortfall, pausedAgain } from "@/server/tasks/refusals";
import { blankTask } from "@/server/tasks/task";
import { agentMessage } from "@/server/tasks/transitions";

/** These tasks have no stored files to load. */
const engine = { files: { withContent: async (_, value) => value } };
const show = (fields) => showTask(engine, { ...blankTask({ id: "task" }), ...fields });

test("a task that is paused again for want of money says nothing of it, then or later", async () => {
  const message = agentMessage([
    { text: `${describeShortfall({ limit: "budget", needed: 5 })} ${pausedAgain}` },
  ]);
  const transcript = [{ kind: "message", message }];
  const paused = await show({ transcript, status: { state: "input-required", message } });
  expect(paused).toMatchObject({ entries: [], notice: expect.stringContaining("not taking messages") });
  expect(await show({ transcript, status: { state: "completed" } })).toMatchObject({
    entries: [],
    notice: undefined,
  });
});

test("a data: URL is a file, and notes and metadata stay with the owner", async () => {
  const parts = [
    { url: "data:image/png;base64,AAAA", filename: "dot.png" },
    { data: { a: 1 }, metadata: { private: true } },
  ];
  const transcript = [
    { kind: "tool-result", output: "private" },
    { kind: "artifact", artifact: { artifactId: "a", parts } },
  ];
  expect((await show({ transcript })).entries.flatMap((entry) => entry.parts)).toEqual([
    { file: { id: expect.any(String), name: "dot.png", bytes: 3, mediaType: "image/png" } },
    { data: { a: 1 } },
  ]);
});
