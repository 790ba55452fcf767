import { expect, test } from "vitest";
import { createRateLimit } from "@/server/callers/auth/rate-limit";

test("a key is refused for the rest of its minute, and told how long that is", () => {
  let now = 1000;
  const count = createRateLimit(() => now);
  const key = { id: "one", requestsPerMinute: 2 };
  count(key);
  now += 20_500;
  count(key);
  expect(() => count(key)).toThrow(expect.objectContaining({ code: "rate-limited", retryAfterSeconds: 40 }));
  now += 39_500;
  expect(() => count(key)).not.toThrow();
});

test("a raised limit counts at once, and refusals have used none of it", () => {
  const count = createRateLimit(() => 0);
  count({ id: "one", requestsPerMinute: 1 });
  expect(() => count({ id: "one", requestsPerMinute: 1 })).toThrow();
  expect(() => count({ id: "one", requestsPerMinute: 2 })).not.toThrow();
  expect(() => count({ id: "one", requestsPerMinute: 2 })).toThrow();
  expect(() => count({ id: "one", requestsPerMinute: null })).not.toThrow();
});
