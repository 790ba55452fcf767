import { expect, test, vi } from "vitest";
import { createAuthenticator } from "@/server/callers/auth/authenticator";
import { newToken } from "@/server/core/secrets";
import { startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";
import { statusWith } from "@/test/support/probes";

const berth = await startBerth({ BERTH_DEV_USER_HEADER: "on" }, { dev: true });
const owner = await signUp(berth.url);
const agent = await owner.createAgent();
const as = (user) => ({ authorization: undefined, "x-dev-user": user });

test("X-Dev-User acts as the key of that name or id, and names no end user", async () => {
  const issued = await owner.issueKey(agent.id, { name: "Alice" });
  for (const user of ["alice", issued.id]) {
    const { id } = await caller(issued).send("Hello", {}, as(user));
    expect(await berth.services.tasks.get({ keyId: issued.id }, id)).toMatchObject({ identity: null });
  }
});

test("a name that fits no live key, or several, is refused with the reason", async () => {
  const first = await owner.issueKey(agent.id, { name: "Twin" });
  await owner.issueKey(agent.id, { name: "twin" });
  const refusalOf = async (user) => (await caller(first).rpc("ListTasks", {}, as(user))).error?.message;
  expect(await refusalOf("nobody")).toContain("the name or the id of a key");
  expect(await refusalOf("twin")).toContain("Several keys");
  await owner.api.revokeKey({ params: { id: first.id } });
  expect(await refusalOf("twin")).toBeUndefined();
  expect(await refusalOf(first.id)).toContain("the name or the id of a key");
});

test("a bad credential is not rescued by it", async () => {
  const { id } = await owner.issueKey(agent.id);
  expect(await statusWith(berth.url, newToken("key"), { "x-dev-user": id })).toBe(401);
});

test("the start warns that it is on", async () => {
  const warn = vi.fn();
  await createAuthenticator({ ...berth.services, log: { warn } }).close();
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("AUTHENTICATION IS OFF"));
});
