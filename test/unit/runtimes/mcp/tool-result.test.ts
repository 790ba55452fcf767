import { describe, expect, test } from "vitest";
import { toolResultOf } from "@/server/runtimes/mcp/tool-result";
import { pixel } from "@/test/support/mcp-server";

const texts = (...all) => all.map((text) => ({ type: "text", text }));
const image = (data) => ({ type: "image", data, mimeType: "image/png" });

describe("structured content", () => {
  test.each([
    ["follows a summary", ["2 rows"], { rows: [1, 2] }, '2 rows\n{"rows":[1,2]}'],
    ["stands alone", [], { rows: [] }, '{"rows":[]}'],
    ["may be an empty list", ["Done"], [], "Done\n[]"],
    ["may be zero", [], 0, "0"],
    ["is not repeated after its own JSON", ['{ "b": 2, "a": 1 }'], { a: 1, b: 2 }, '{ "b": 2, "a": 1 }'],
    ["is not repeated where it only wraps the text", ["42"], { result: "42" }, "42"],
    [
      "is not repeated after a text for each item",
      ["a", '{"b":1}'],
      { result: ["a", { b: 1 }] },
      'a\n{"b":1}',
    ],
    ["is given where the texts hold only a part", ["a"], { result: ["a", "b"] }, 'a\n{"result":["a","b"]}'],
  ])("%s", (_, said, structuredContent, output) => {
    expect(toolResultOf({ content: texts(...said), structuredContent })).toEqual({ output, isError: false });
  });
});

test("links and embedded text keep their names, and bytes become files", () => {
  const content = [
    { type: "resource_link", uri: "file:///q3.csv", name: "Q3", description: "Sales", mimeType: "text/csv" },
    { type: "resource", resource: { uri: "notes://1", text: "Call back" } },
    {
      type: "resource",
      resource: { uri: "file:///a/b.pdf?v=2", mimeType: "application/pdf", blob: "JVBERg==" },
    },
    image(pixel),
    { type: "audio", data: "UklGRg==", mimeType: "Audio/WAV" },
  ];
  const { output, files } = toolResultOf({ content });
  expect(output.split("\n")).toEqual([
    "[Link: file:///q3.csv, Q3, text/csv, Sales]",
    "[Resource: notes://1]",
    "Call back",
    "[File: file:///a/b.pdf?v=2, application/pdf]",
    "[File: image/png]",
    "[File: audio/wav]",
  ]);
  expect(files).toEqual([
    { raw: "JVBERg==", mediaType: "application/pdf", filename: "b.pdf" },
    { raw: pixel, mediaType: "image/png" },
    { raw: "UklGRg==", mediaType: "audio/wav" },
  ]);
});

test.each([
  ["as a data URL", { type: "image", data: `data:image/png;base64,${pixel}` }],
  ["in lines", image(pixel.replace(/.{20}/g, "$&\r\n"))],
  ["in the alphabet for URLs", image(Buffer.from(pixel, "base64").toString("base64url"))],
])("a picture %s is the same picture", (_, item) => {
  expect(toolResultOf({ content: [item] }).files).toEqual([{ raw: pixel, mediaType: "image/png" }]);
});

test.each([
  ["nothing", { content: texts(""), isError: null, structuredContent: null }, "[The tool returned nothing.]"],
  ["bare text", { content: "Fine" }, "Fine"],
  ["an item of its own kind", { content: [{ type: "json", json: 1 }] }, '{"type":"json","json":1}'],
  ["a picture with no bytes", { content: [image("")] }, "[Empty file: image/png]"],
])("a result of %s is told in words", (_, reply, output) => {
  expect(toolResultOf(reply)).toEqual({ output, isError: false });
});

test("what is past a limit is left out, and the model is told", () => {
  const long = toolResultOf({ content: texts("x".repeat(100_001)) });
  expect(long.output).toBe(`${"x".repeat(100_000)}\n[The rest was cut.]`);

  const large = image(Buffer.alloc(6 * 2 ** 20).toString("base64"));
  const { output, files } = toolResultOf({ content: [large, large, ...Array(20).fill(image(pixel))] });
  expect(files.map(({ raw }) => raw === pixel)).toEqual([false, ...Array(19).fill(true)]);
  expect(output.match(/was left out/g)).toHaveLength(2);
});
