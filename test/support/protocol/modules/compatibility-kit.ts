import { setTimeout as sleep } from "node:timers/promises";
import { defineModule, type Part, type RuntimeEvent } from "berth-a2a/module";

const artifact = (part: Part, chunk = {}): RuntimeEvent => ({
  type: "artifact",
  artifact: { artifactId: "output", parts: [part] },
  ...chunk,
});

const text = (words: string) => [artifact({ text: words })];
const named = { filename: "output.txt", mediaType: "text/plain" };
const file = [artifact({ raw: btoa("A file"), ...named })];

/** By the start of a message's id. Where one start begins with another, the longer comes first. */
const scripts: Record<string, RuntimeEvent[]> = {
  "tck-artifact-text": text("Generated text content"),
  "tck-artifact-file-url": [artifact({ url: "https://example.com/output.txt", ...named })],
  "tck-artifact-file": file,
  "tck-artifact-data": [artifact({ data: { key: "value", count: 42 } })],
  "tck-message-response": text("Direct message response"),
  "tck-input-required": [{ type: "ask", question: [{ text: "What next?" }] }],
  "tck-reject-task": [{ type: "reject", reason: "rejected" }],
  "tck-stream-001": text("Stream hello from TCK"),
  "tck-stream-003": text("Stream task lifecycle"),
  "tck-stream-ordering-001": text("Ordered output"),
  "tck-stream-artifact-text": text("Streamed text content"),
  "tck-stream-artifact-file": file,
  "tck-stream-artifact-chunked": [
    artifact({ text: "chunk-1 " }),
    artifact({ text: "chunk-2" }, { append: true, lastChunk: true }),
  ],
};

/** The agent that the official compatibility kit expects. docs/protocol.md says how the kit is run against it. */
export default defineModule({
  description: "Plays the scenarios of the A2A compatibility kit.",
  skills: [
    { id: "scenarios", name: "Scenarios", description: "Picks a scenario by message id.", tags: ["test"] },
  ],
  async *run({ messages, signal }) {
    const id = messages.at(-1)?.messageId ?? "";
    if (id.startsWith("test-resubscribe-message-id")) await sleep(4000, undefined, { signal });
    const [, script] = Object.entries(scripts).find(([start]) => id.startsWith(start)) ?? [];
    yield* script ?? [{ type: "complete", reply: [{ text: "Hello from TCK" }] }];
  },
});
