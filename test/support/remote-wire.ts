/** What frameworks put on the wire, in A2A 0.3's spelling, and a server that plays it. */
import { randomUUID } from "node:crypto";
import { startHandMadeAgent } from "./remote-agent";

const partsOf = (said) => (typeof said === "string" ? [{ kind: "text", text: said }] : said);

export const message = (said, role = "agent") => ({
  kind: "message",
  role,
  messageId: randomUUID(),
  parts: partsOf(said),
});
export const opened = { kind: "task", id: "t1", contextId: "c1", status: { state: "submitted" } };
export const status = (state, said?) => ({
  kind: "status-update",
  taskId: "t1",
  status: { state, message: said === undefined ? undefined : message(said) },
});
export const working = (said?) => status("working", said);
export const completed = (said?) => status("completed", said);
export const artifact = (said, { artifactId = "a", ...flags } = {}) => ({
  kind: "artifact-update",
  taskId: "t1",
  artifact: { artifactId, parts: partsOf(said) },
  ...flags,
});

/** The task after these events, as the Python SDK stores it: each status message goes to the history when the next status comes. */
export function taskAfter(events, history = [message("Hi", "user")]) {
  const task = { ...opened, history: [...history], artifacts: [] };
  for (const { kind, status, artifact, append } of events) {
    if (kind === "status-update") {
      if (task.status.message) task.history.push(task.status.message);
      task.status = status;
    }
    if (kind !== "artifact-update") continue;
    const earlier = task.artifacts.find(({ artifactId }) => artifactId === artifact.artifactId);
    if (earlier) earlier.parts = [...(append ? earlier.parts : []), ...artifact.parts];
    else task.artifacts.push({ ...artifact });
  }
  return task;
}

export const sse = (events) =>
  events.map((result) => `data: ${JSON.stringify({ jsonrpc: "2.0", id: 1, result })}\n\n`).join("");

export const openStream = (response) => response.writeHead(200, { "content-type": "text/event-stream" });

export const streamingCard = { protocolVersion: "0.3.0", capabilities: { streaming: true } };

/** Streams the events, or is polled for the task that they add up to. Like the JavaScript SDK, it gives history only when asked. */
export const startPlayer = (events) =>
  startHandMadeAgent({
    card: streamingCard,
    methods: {
      "message/stream": (_, response) => openStream(response).end(sse(events)),
      "message/send": () => opened,
      "tasks/get": ({ historyLength }) => ({ ...taskAfter(events), ...(!historyLength && { history: [] }) }),
    },
  });
