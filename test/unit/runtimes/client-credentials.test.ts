import { afterAll, expect, test } from "vitest";
import { createOutbound } from "@/server/core/outbound";
import { accessTokens } from "@/server/runtimes/client-credentials";
import { eventually } from "@/test/support/eventually";
import { startTokenServer } from "@/test/support/token-server";

const outbound = createOutbound({ BERTH_ALLOW_NETWORKS: [] });
afterAll(() => outbound.close());

test.each(["basic", "post"])(
  "one token serves every request of a client registered for %s",
  async (method) => {
    const { auth, granted, valid } = await startTokenServer({ method });
    const get = () => accessTokens(outbound, { ...auth, scope: "read write" }, true).get();
    const tokens = [...(await Promise.all([get(), get()])), await get()];
    expect(new Set(tokens)).toEqual(valid);
    expect(granted).toMatchObject([{ scope: "read write" }]);
  },
);

test("a token is replaced when it is about to expire", async () => {
  const tokens = accessTokens(outbound, (await startTokenServer({ expiresIn: 0.1 })).auth, true);
  const first = await tokens.get();
  await eventually(async () => expect(await tokens.get()).not.toBe(first));
});

test("a refused token is replaced once, however many requests it failed", async () => {
  const { auth, granted } = await startTokenServer();
  const tokens = accessTokens(outbound, auth, true);
  const first = await tokens.get();
  tokens.drop(first);
  const second = await tokens.get();
  tokens.drop(first);
  expect([second === first, await tokens.get(), granted.length]).toEqual([false, second, 2]);
});

test("a wrong secret gets nobody else's token, and is not quoted", async () => {
  const { auth } = await startTokenServer();
  await accessTokens(outbound, auth, true).get();
  await expect(
    accessTokens(outbound, { ...auth, clientSecret: "wrong one" }, true).get(),
  ).rejects.toMatchObject({
    message: expect.stringMatching(/401, with invalid_client: Not \*\*\*$/),
    isTransient: false,
  });
});

test("a token URL on loopback needs the admin, even when its token is known", async () => {
  const { auth, granted } = await startTokenServer();
  await accessTokens(outbound, auth, true).get();
  await expect(accessTokens(outbound, auth, false).get()).rejects.toThrow("BERTH_ALLOW_NETWORKS");
  expect(granted).toHaveLength(1);
});
