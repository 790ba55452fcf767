import fc from "fast-check";
import { expect, test } from "vitest";
import { send } from "@/server/runtimes/model/apis/chat/send";
import { ReplyReader } from "@/server/runtimes/model/reply";

const delta = (delta) => ({ choices: [{ delta }] });
const stop = (finish_reason = "stop") => ({ choices: [{ finish_reason }] });
const call = (fields, name?, args?) =>
  delta({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });

/** What Berth makes of the chunks, when their bytes come in pieces of this size. */
async function replyTo(chunks, size = Infinity, start = "") {
  const events = chunks.map(
    (chunk) => `data: ${typeof chunk === "string" ? chunk : JSON.stringify(chunk)}\r\n\r\n`,
  );
  const bytes = Buffer.from(start + events.join(": ping\n\n"));
  async function* body() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  const reader = new ReplyReader("source", false);
  const notes = [];
  for await (const part of await send({ post: async () => ({ status: 200, body: body() }) }, {}))
    notes.push(...[...reader.read(part)].map(({ note }) => note));
  const { value: reply } = reader.end().next();
  return { ...reply, notes: [...notes, ...reply.notes] };
}

test("text comes whole, wherever its bytes are cut", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.string({ unit: "grapheme" })),
      fc.integer({ min: 1, max: 50 }),
      async (words, size) => {
        const texts = ["Said:", ...words, "."];
        const reply = await replyTo([...texts.map((content) => delta({ content })), stop(), "[DONE]"], size);
        expect(reply).toMatchObject({ text: texts.join(""), ending: "finished", usage: undefined });
      },
    ),
    { seed: 1 },
  ));

test.each([
  [
    "in pieces",
    [
      call({ index: 0, id: "a" }, "find", ""),
      call({ index: 0 }, null, '{"q"'),
      call({ index: 0 }, "", ":1}"),
    ],
  ],
  [
    "with its name after its id",
    [call({ index: 0, id: "a" }, undefined, '{"q"'), call({ index: 0 }, "find", ":1}")],
  ],
  ["with no index", [call({ id: "a" }, "find", '{"q":1}')]],
])("a tool call is read %s", async (_name, chunks) => {
  const { notes } = await replyTo([...chunks, stop("tool_calls")]);
  expect(notes).toMatchObject([{ kind: "tool-call", callId: "a", tool: "find", input: { q: 1 } }]);
});

test("a byte-order mark does not cost the first chunk", async () => {
  expect((await replyTo([delta({ content: "Yes" }), stop()], 2, "\ufeff")).text).toBe("Yes");
});

test("two calls under one index, with no ids, stay two", async () => {
  const { notes } = await replyTo([call({ index: 0 }, "a", "{}"), call({ index: 0 }, "b", "{}"), stop()]);
  expect(notes.map(({ tool }) => tool)).toEqual(["a", "b"]);
  expect(notes[0].callId).not.toBe(notes[1].callId);
});

test.each([
  ["reasoning_content", { reasoning_content: "Hm." }],
  ["reasoning", { reasoning: "Hm.", reasoning_content: null }],
  ["a piece of the content", { content: [{ type: "thinking", thinking: [{ type: "text", text: "Hm." }] }] }],
])("reasoning is read from %s, and is no part of the answer", async (_name, thought) => {
  const reply = await replyTo([delta(thought), delta({ content: [{ type: "text", text: "Yes" }] }), stop()]);
  expect(reply).toMatchObject({ text: "Yes", notes: [{ kind: "reasoning", text: "Hm." }] });
});

test("usage may come alone, after the finish, and a refusal is a filter's", async () => {
  const usage = { prompt_tokens: 7, completion_tokens: 2 };
  expect(await replyTo([delta({ refusal: "No." }), stop(), { usage }])).toMatchObject({
    ending: "filtered",
    usage: { inputTokens: 7, outputTokens: 2 },
  });
  expect((await replyTo([delta({ content: "Yes", refusal: false }), stop()])).ending).toBe("finished");
});

test.each([
  ["an error beside its choices", [{ ...stop("error"), error: { message: "Busy" } }], "Busy"],
  ["a line that is not JSON", ["<html>", stop()], "no chunk of a chat completion: <html>"],
  ["JSON of another kind", [{ detail: "Lost" }, stop()], "Lost"],
  ["a call that is never named", [call({ index: 0, id: "a" }), stop()], "without naming"],
  ["no finish", [delta({ content: "Half" }), "[DONE]"], "ended before the reply did"],
])("a stream with %s is no answer", async (_name, chunks, words) => {
  await expect(replyTo(chunks)).rejects.toMatchObject({ message: expect.stringContaining(words) });
});
