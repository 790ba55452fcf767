import { expect, test } from "vitest";
import { templateProblem } from "@/lib/template";
import { loadConfig } from "@/server/core/config";
import { readEvent } from "@/server/triggers/read-event";

const config = loadConfig({ BERTH_MAX_REQUEST_BYTES: "100000" });
const [json, form] = ["application/json", "application/x-www-form-urlencoded"];

const read = (type, body, { template = null, inputModes = ["*/*"], headers = {} } = {}) =>
  readEvent(Buffer.from(body), new Headers({ "content-type": type, ...headers }), {
    template,
    inputModes,
    config,
  });

test.each([
  ["JSON", json, '{"id": 12345678901234567890}', '{"id": 12345678901234567890}'],
  ["JSON with a BOM", "Application/JSON; charset=utf-8", "\uFEFF[1]", "[1]"],
  ["a form", form, "a=1&b=x+y%21&a=2&__proto__=3", '{"a":["1","2"],"b":"x y!","__proto__":"3"}'],
  ["JSON in a form", form, `payload=${encodeURIComponent('{"a":1}')}`, '{"a":1}'],
  ["JSON that curl calls a form", form, '{"a":"b=c"}', '{"a":"b=c"}'],
  ["text that curl calls a form", form, "1 + 1 = 2", "1 + 1 = 2"],
  ["text in Latin-1", "text/plain; charset=iso-8859-1", Buffer.from("Grüße", "latin1"), "Grüße"],
  ["text in UTF-16", "text/plain", Buffer.from("\uFEFF契約", "utf16le"), "契約"],
  ["text that only starts like JSON", "", "[alert] disk", "[alert] disk"],
  ["XML", "application/atom+xml", "<feed/>", "<feed/>"],
])("%s becomes text", async (_, type, body, text) => {
  expect(await read(type, body)).toEqual([{ text }]);
});

test("a multipart form gives its fields and its files, and another type a file", async () => {
  const fields = new FormData();
  fields.set("subject", "Invoice");
  fields.set("attachment", new File(["%PDF"], "a.pdf", { type: "application/pdf" }));
  const encoded = new Response(fields);
  const file = { raw: btoa("%PDF"), mediaType: "application/pdf" };
  expect(await read(encoded.headers.get("content-type"), await encoded.arrayBuffer())).toEqual([
    { text: '{"subject":"Invoice"}' },
    { ...file, filename: "a.pdf" },
  ]);
  expect(await read("application/pdf", "%PDF")).toEqual([file]);
});

test("an agent that takes no text gets data", async () => {
  expect(await read(json, '{"a":1}', { inputModes: [json] })).toEqual([{ data: { a: 1 } }]);
});

test.each([
  ["{{ body.items[0].name }} {{body.items.1}}", '{"items":[{"name":"a"},{"b":0}]}', 'a {"b":0}'],
  ["<{{body.gone.deeper}}{{body.constructor}}{{body.none}}>", '{"none":null}', "<>"],
  [
    "{{body.id}} {{body.part}}",
    '{"id":1234567890123456789,"part":0.1234567890123456}',
    "1234567890123456789 0.1234567890123456",
  ],
  ["{{body.text}}", '{"text":"$& {{headers.x-event}}"}', "$& {{headers.x-event}}"],
  ["{{headers.X-Event}}", "", "push"],
])("the template %s is filled", async (template, body, text) => {
  expect(await read(json, body, { template, headers: { "x-event": "push" } })).toEqual([{ text }]);
});

test.each([
  ["not valid JSON", json, "{oops", {}],
  ["Name its charset", "text/plain", Buffer.from([0xff, 0x41]), {}],
  ["multipart", "multipart/form-data; boundary=x", "nothing", {}],
  ["Content-Encoding", json, "{}", { headers: { "content-encoding": "gzip" } }],
  ["The body is empty", json, " ", {}],
  ["gives no text", json, "{}", { template: "{{body.gone}}" }],
  ["BERTH_MAX_REQUEST_BYTES", "text/plain", "x".repeat(60_000), { template: "{{body}}{{body}}" }],
])("a refusal says: %s", async (cause, type, body, options) => {
  await expect(read(type, body, options)).rejects.toThrow(cause);
});

test("a template is refused for a place that could never be filled, or that holds a credential", () => {
  expect(templateProblem("{{issue.title}}")).toContain("{{body.issue.title}}");
  expect(templateProblem("{{headers.Cookie}}")).toContain("credential");
  expect(templateProblem('{"a": {"b": {{body.b}} }}')).toBeUndefined();
});
