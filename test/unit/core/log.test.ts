import { expect, test, vi } from "vitest";
import { createLog } from "@/server/core/log";
import { newToken } from "@/server/core/secrets";

function written(write) {
  const stdout = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  try {
    write(createLog({ BERTH_LOG_LEVEL: "info", BERTH_LOG_FORMAT: "json" }));
    return stdout.mock.calls.map(([text]) => text).join("");
  } finally {
    stdout.mockRestore();
  }
}

test("a token is masked in the message, in a field, in a child's field and in an error", () => {
  const token = newToken("card");
  const err = new Error("Outer", { cause: new Error(`GET /cards/${token}/`) });
  const output = written((log) =>
    log.child({ url: token }).error({ deep: { list: [token] }, err }, `Saw ${token}`),
  );
  expect(output).not.toContain(token);
  expect(JSON.parse(output)).toMatchObject({
    msg: "Saw berth_card_***",
    err: { cause: { message: "GET /cards/berth_card_***/" } },
  });
});

test("the request that an HTTP client hangs on its error stays out", () => {
  const inner = Object.assign(new Error("401"), { requestHeaders: { authorization: "Bearer provider-key" } });
  const output = written((log) => log.error({ err: new Error("Failed", { cause: inner }) }, "A step failed"));
  expect(output).toContain("401");
  expect(output).not.toContain("provider-key");
});

test("a user's text cannot become a line of its own", () => {
  const text = 'one\r\n{"level":"info","msg":"forged"}';
  const output = written((log) => log.info({ name: text }, text));
  expect(output.trimEnd()).not.toMatch(/[\r\n]/);
  expect(JSON.parse(output)).toMatchObject({ name: text, msg: text });
});
