import { expect, test } from "vitest";
import { z } from "zod";
import { isSameAddress } from "@/lib/address";
import { agentInput } from "@/lib/contracts/agents";
import { mcpServerInput } from "@/lib/contracts/mcp-servers";
import { headerText } from "@/server/api/warnings";
import { parse } from "@/server/core/errors";
import { listOf } from "@/server/core/warnings";

test("a warning's header is one line of ASCII that decodes to the warnings", () => {
  const warnings = ["契約 🚢 100%41 goes.", "One\r\nX-Two: 2"];
  expect(headerText(warnings)).toMatch(/^[ -~]+$/);
  expect(decodeURIComponent(headerText(warnings))).toBe(warnings.join(" "));
});

test("a long header is cut between characters, and a long list of names is counted", () => {
  const text = headerText(["🚢".repeat(5000)]);
  expect(text.length).toBeLessThan(2100);
  expect(decodeURIComponent(text)).toMatch(/^(🚢)+\.\.\.$/u);
  expect(listOf([..."abcdefghijklm"])).toBe("a, b, c, d, e, f, g, h, i, j and 3 more");
});

test.each([
  ["https://models.test/v1/", true],
  ["HTTPS://Models.TEST:443/v1#top", true],
  ["http://models.test/v1", false],
  ["https://models.test:8443/v1", false],
  ["https://models.test.other.test/v1", false],
  ["https://models.test/V1", false],
  ["https://models.test/v1?tenant=2", false],
  [null, false],
])("%s is the address of https://models.test/v1: %s", (url, isSame) => {
  expect(isSameAddress("https://models.test/v1", url)).toBe(isSame);
});

const agent = { name: "Echo", description: "", runtime: { kind: "module", name: "echo" } };

test.each([
  [{ name: "x".repeat(201) }, "name: Must have at most 200 characters"],
  [{ name: 7 }, "name: Must be text"],
  [{ maxOutputTokens: 0 }, "maxOutputTokens: Must be at least 1"],
  [{ maxOutputTokens: 2e6 }, "maxOutputTokens: Must be at most 1,000,000"],
  [{ maxOutputTokens: 1.5 }, "maxOutputTokens: Must be a whole number"],
  [{ maxOutputTokens: null }, "maxOutputTokens: Required"],
  [{ inputModes: [] }, "inputModes: Must not be empty"],
  [{ onCrash: "retry" }, "onCrash: Must be one of: fail, resume"],
  [{ runtime: { kind: "robot" } }, "runtime.kind: Must be one of: model, remote, module"],
  [{ priceMicroUsd: { perCall: 1 } }, "priceMicroUsd: Has no field named perCall"],
  [{ priceMicroUsd: { perMillionInputTokens: 2e11 } }, "Must be at most $100,000"],
])("a refused field says what to do: %j", (fields, message) => {
  expect(() => parse(agentInput, { ...agent, ...fields })).toThrow(message);
});

test("so does a name inside a field, and a check of a module's own", () => {
  const server = { name: "Tools", url: "https://tools.test", headers: { "Two words": "1" } };
  expect(() => parse(mcpServerInput, server)).toThrow("Must be a header name");
  expect(() => parse(z.number().positive(), 0)).toThrow("Must be more than 0");
  expect(() => parse(z.email(), "me")).toThrow("Must be an e-mail address");
});
