import { expect, test } from "vitest";
import { recordHttp } from "@/server/wire/http";
import { maxFrameChars, startRecording } from "@/server/wire/recording";

/** A reply that makes each chunk only when it is asked for it. */
async function record(type: string, chunks: string[]) {
  const recording = startRecording({ binding: "http", method: "GET", url: "/", headers: [] });
  const seen = { pulled: 0, longestFrame: 0 };
  const body = new ReadableStream(
    {
      pull: (output) =>
        seen.pulled < chunks.length ? output.enqueue(Buffer.from(chunks[seen.pulled++])) : output.close(),
    },
    { highWaterMark: 0 },
  );
  function frame(direction, sent, partial) {
    seen.longestFrame = Math.max(seen.longestFrame, sent.length);
    recording.frame(direction, sent, partial);
  }
  const reply = new Response(body, { headers: { "content-type": type } });
  const response = await recordHttp({ ...recording, frame }, new Request("http://berth.test/"), () => reply);
  return { response, seen, read: recording.read };
}

const filling = Array(100).fill("é".repeat(20_000));

test("a large JSON reply passes through as it is read, and only its start is held", async () => {
  const chunks = ['{"text":"', ...filling, '"}'];
  const { response, seen, read } = await record("application/json", chunks);
  expect([seen.pulled, read().durationMs]).toEqual([0, null]);

  expect(await response.text()).toBe(chunks.join(""));
  expect(read()).toMatchObject({
    durationMs: expect.any(Number),
    frames: [{ text: chunks.join("").slice(0, maxFrameChars), truncated: true }],
  });
  expect(seen.longestFrame).toBeLessThan(100_000);
});

test("of a large event only the start is held, and the next is whole", async () => {
  const { response, seen, read } = await record("text/event-stream", [
    "data: ",
    ...filling,
    "\n",
    "\ndata: 2\n\n",
  ]);
  await response.text();
  expect(read().frames).toMatchObject([{ truncated: true }, { text: "data: 2", truncated: false }]);
  expect(seen.longestFrame).toBeLessThan(100_000);
});

test("a reply that its caller leaves is recorded as far as it went", async () => {
  const { response, read } = await record("application/json", ['{"a":', "1}"]);
  const reader = response.body.getReader();
  await reader.read();
  await reader.cancel();
  expect(read()).toMatchObject({
    durationMs: expect.any(Number),
    frames: [{ text: '{"a":', truncated: true }],
  });
});
