import { expect, test } from "vitest";
import { socketUrls } from "@/server/cli/connect/dial";

test.each([
  ["https://berth.example.com", "wss://berth.example.com/api/connect"],
  [' "HTTPS://Berth.Example.com/"\r\n', "wss://berth.example.com/api/connect"],
  ["berth.example.com", "wss://berth.example.com/api/connect"],
  ["localhost:3000", "ws://localhost:3000/api/connect"],
  ["[::1]:3000/api/v1/", "ws://[::1]:3000/api/connect"],
  ["ws://127.0.0.1:3000/api/connect", "ws://127.0.0.1:3000/api/connect"],
  ["https://example.com/share", "wss://example.com/share/api/connect"],
  ["https://example.com//share/api/a2a/cards/secret/?x=1", "wss://example.com/share/api/connect"],
])("BERTH_URL=%j is first tried as %s", (typed, url) => expect(socketUrls(typed)[0]).toBe(url));

test.each([
  ["a gateway's bare address", "https://example.com", "wss://example.com/share/api/connect"],
  ["a page of the dashboard", "https://example.com/agents/1", "wss://example.com/api/connect"],
  ["a gateway's own name for /api", "https://example.com/bots/a2a", "wss://example.com/bots/connect"],
])("%s leads to the socket too", (_, typed, url) => expect(socketUrls(typed)).toContain(url));

test.each(["ftp://example.com", "http://", "two words"])("BERTH_URL=%j is refused by name", (typed) =>
  expect(() => socketUrls(typed)).toThrow("BERTH_URL"),
);
