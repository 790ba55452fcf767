import fc from "fast-check";
import { expect, test } from "vitest";
import { appendChunk } from "@/lib/content";
import { appendStored, extractFiles, fillIn, notKept, storedSize } from "@/server/files/refs";

const options = { seed: 20_261_227, numRuns: 60 };

const text = fc
  .tuple(fc.constantFrom("a", "AAAA", "😀", "\ud800", "\u0000", '"'), fc.constantFrom(1, 5000, 40_000))
  .map(([unit, count]) => unit.repeat(count));
const json = fc.oneof(
  text,
  text.map((each) => ({ stored: { text: each }, parts: [{ text: each }] })),
);
const part = fc.oneof(
  { weight: 4, arbitrary: fc.record({ text }) },
  fc.record({ text, mediaType: text }),
  fc.record({ raw: text, filename: text }),
  fc.record({ url: text }),
  fc.record({ data: json, metadata: fc.record({ note: json }) }),
);
const artifact = fc.record(
  { artifactId: fc.constant("a"), parts: fc.array(part, { minLength: 1, maxLength: 2 }), description: text },
  { requiredKeys: ["artifactId", "parts"] },
);

/** Takes values apart, and through JSON as the log does, and puts them together from the bytes alone. */
function createShelf() {
  const shelf = new Map();
  return {
    store(given) {
      const { value, contents } = extractFiles(given);
      for (const { ref, bytes } of contents) shelf.set(ref.encoding + ref.sha256, bytes);
      return JSON.parse(JSON.stringify(value));
    },
    load: (value) =>
      fillIn(value, ({ encoding, sha256 }) =>
        shelf.get(encoding + sha256).toString(encoding === "base64" ? "base64" : "utf8"),
      ),
  };
}

test("an event is small without its files, and the same with them", () =>
  fc.assert(
    fc.property(artifact, (artifact) => {
      const { store, load } = createShelf();
      const stored = store({ type: "artifact", artifact });
      const contents = stored.artifact.parts.flatMap(({ text, raw, url }) => text ?? raw ?? url ?? []);
      expect(contents.filter(({ length }) => length >= 32 * 1024)).toEqual([]);
      expect(load(stored)).toEqual({ type: "artifact", artifact });
    }),
    options,
  ));

test("chunks add up to the same artifact whether or not their text is in files", () =>
  fc.assert(
    fc.property(fc.array(artifact, { minLength: 2, maxLength: 4 }), (chunks) => {
      const { store, load } = createShelf();
      expect(load(chunks.map(store).reduce(appendStored))).toEqual(chunks.reduce(appendChunk));
    }),
    options,
  ));

test("a caller's data that looks like a reference is only data", () => {
  const { value } = extractFiles({ parts: [{ text: "x".repeat(40_000) }] });
  expect(storedSize(value)).toBe(40_000);
  expect(storedSize({ parts: [{ data: value }], metadata: value })).toBe(0);
});

test("a part whose file is gone says so", () => {
  const { value } = extractFiles({ parts: [{ raw: "A".repeat(8000), filename: "a.pdf" }] });
  expect(fillIn(value, () => undefined)).toEqual({ parts: [{ text: notKept, filename: "a.pdf" }] });
});
