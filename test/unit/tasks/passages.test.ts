import fc from "fast-check";
import { expect, test } from "vitest";
import { extend, normalize } from "@/server/tasks/search/passages";

const message = (...parts) => ({ type: "message", message: { parts } });
const chunk = (artifactId, text) => ({
  type: "artifact",
  artifact: { artifactId, parts: [{ text }] },
  append: true,
});

/** Indexes each list of events in a pass of its own. */
function indexed(...passes) {
  const passages = [""];
  let tails = [];
  for (const events of passes) {
    const text = passages.pop();
    const extension = extend({ number: passages.length, text, tails }, events);
    passages.push(...extension.texts);
    tails = extension.tails;
  }
  return { passages, has: (q) => passages.some((text) => text.includes(normalize(q))) };
}

test("holds every stretch of two answers that stream at once, however chunks, passes and passages cut them", () => {
  const text = fc.string({ unit: fc.constantFrom(..."abcdéßΣς契🚢 \n"), maxLength: 700, size: "max" });
  const passes = fc.array(fc.array(fc.tuple(fc.constantFrom("one", "two"), text)), { minLength: 4 });
  fc.assert(
    fc.property(passes, (passes) => {
      const { has } = indexed(...passes.map((pass) => pass.map(([id, text]) => chunk(id, text))));
      const answer = passes.flat().flatMap(([id, text]) => (id === "one" ? [...text] : []));
      for (let at = 0; at < answer.length; at += 23)
        expect(has(answer.slice(at, at + 100).join(""))).toBe(true);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test("stores an answer that streams over many passes once", () => {
  const { passages } = indexed(
    [chunk("a", "One ")],
    [chunk("a", " two \ud83d")],
    [chunk("a", "\udea2 three")],
  );
  expect(passages).toEqual(["\nONE TWO 🚢 THREE"]);
});

test.each([
  ["ΟΔΟΣ", "οδος"],
  ["Straße", "STRASSE"],
  ["ПРИВЕТ", "привет"],
  ["cafe\u0301", "CAFÉ"],
  ["net\r\n  thirty", "net thirty"],
])("finds %j by %j", (said, q) => {
  expect(indexed([message({ text: said })]).has(q)).toBe(true);
});

test("reads data, and the names and addresses of files, and runs no message into the next", () => {
  const { has } = indexed([
    message(
      { data: { note: 'Say "no"\nto C:\\new' } },
      { raw: "", filename: "scan.pdf" },
      { url: "https://a.test/b" },
    ),
    message({ text: "next" }),
  ]);
  expect(['say "no" to c:\\new', "scan.pdf", "a.test/b", "a.test/b next"].map(has)).toEqual([
    true,
    true,
    true,
    false,
  ]);
});

test("keeps 100,000 characters of a part, about 500,000 of a task, and always how it ended", () => {
  const long = (n) => message({ text: `${`<${n}>`.padStart(100_000, "x")}beyond` });
  const { passages, has } = indexed(
    [1, 2, 3, 4, 5, 6].map(long),
    [message({ text: "late" })],
    [{ type: "status", state: "failed", message: { parts: [{ text: "Sorry" }] }, cause: "No credit" }],
  );
  expect(["<1>", "<5>", "sorry", "no credit"].filter(has)).toHaveLength(4);
  expect(["beyond", "<6>", "late"].filter(has)).toEqual([]);
  expect(passages.join("").length).toBeLessThan(550_000);
});
