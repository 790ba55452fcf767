import { Ajv2020 } from "ajv/dist/2020";
import { expect, test } from "vitest";
import { openApiDocument } from "@/server/api/openapi";

const { paths } = openApiDocument("https://berth.example.test");
const ajv = new Ajv2020({ strict: false, validateFormats: false });
const schemaOf = (holder) => holder?.content?.["application/json"]?.schema;

test("every schema in the document stands alone", () => {
  const operations = Object.values(paths).flatMap((methods) => Object.values(methods));
  const schemas = operations.flatMap(({ requestBody, responses }) =>
    [requestBody, ...Object.values(responses)].flatMap((holder) => schemaOf(holder) ?? []),
  );
  expect(schemas.length).toBeGreaterThan(operations.length);
  for (const schema of schemas) ajv.compile(schema);
});

test("a request's schema asks only for what has no default", () => {
  const accepts = ajv.compile(schemaOf(paths["/agents"].post.requestBody));
  const runtime = { kind: "module", name: "echo", options: { nested: [1, { deep: null }] } };
  expect(accepts({ name: "Echo", description: "", runtime })).toBe(true);
  expect(accepts({ name: "Echo", description: "", runtime: { kind: "model" } })).toBe(false);
});

test("a reply's schema describes what is sent, not what is stored", () => {
  expect(schemaOf(paths["/keys/{id}"].get.responses[200]).properties).toMatchObject({
    spentMicroUsd: { type: "integer" },
    createdAt: { type: "string", format: "date-time" },
  });
});

test("a field that takes one of some words lists them", () => {
  expect(schemaOf(paths["/providers"].post.requestBody).properties.kind.enum).toContain("openai-compatible");
});
