import { expect, test } from "vitest";
import { TaskChange } from "@/server/tasks/change";
import { readTask } from "@/server/tasks/sql/read-tasks";
import { rowOf } from "@/server/tasks/sql/task-row";
import { blankTask } from "@/server/tasks/task";

const origin = { id: "task", contextId: "context", alias: null, createdAt: "2026-01-01T00:00:00.000Z" };
const message = { messageId: "1", role: "ROLE_USER", parts: [{ text: "Hi" }] };

test.each([[undefined], [[]], [[message]]])(
  "a snapshot leaves defaults out, and reads back whole: history %j",
  (history) => {
    const change = new TaskChange(blankTask(origin));
    change.add(
      { type: "opened", price: 5, version: 1 },
      { type: "message", message, history },
      { type: "claimed", version: 1 },
      { type: "status", state: "input-required" },
    );
    const { snapshot } = rowOf(change);
    expect(snapshot).not.toContain("attempts");
    expect(readTask({ origin: JSON.stringify(origin), snapshot, tail: null })).toEqual(change.task);
  },
);
