import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { startBerth } from "@/test/support/berth";
import { caller } from "@/test/support/caller";
import { signUp } from "@/test/support/owner";
import { accessTokenOf, openStreamOf, statusWith } from "@/test/support/probes";
import { openSocket } from "@/test/support/protocol/socket";
import { signedIn, statusOf } from "@/test/support/session";

const here = await startBerth();
const there = await startBerth({ ...here.settings, PORT: undefined, BERTH_PUBLIC_URL: here.url });
const owner = await signUp(here.url);
const agent = await owner.createAgent({ runtime: { kind: "module", name: "contract-review" } });

/** The promise under test. A slow machine only makes the wait longer, which cannot fail it. */
const aSecond = () => sleep(1000);

test("a second after a revocation, another replica refuses the key and its tokens", async () => {
  const issued = await owner.issueKey(agent.id);
  const credentials = [issued.key, await accessTokenOf(here.url, issued)];
  const statuses = () => Promise.all(credentials.map((each) => statusWith(there.url, each)));
  expect(await statuses()).toEqual([200, 200]);
  await owner.api.revokeKey({ params: { id: issued.id } });
  await aSecond();
  expect(await statuses()).toEqual([401, 401]);
});

test("a revocation closes the key's streams and sockets on another replica", async () => {
  const issued = await owner.issueKey(agent.id);
  const stream = await openStreamOf(caller(issued, there.url));
  const socket = await openSocket(issued, {}, there.url);
  await owner.api.revokeKey({ params: { id: issued.id } });
  await expect(stream.rest).rejects.toThrow("revoked");
  expect((await socket.closed).code).toBe(1008);
});

test("a sign-out holds at once on another replica, for the cookie and for its playground token", async () => {
  const session = await signedIn(here.url, owner);
  const { token } = await session.api().openPlayground({ params: agent });
  const copy = session.copy(there.url);
  const statuses = () => Promise.all([statusOf(copy), statusWith(there.url, token)]);
  expect(await statuses()).toEqual([200, 200]);
  await session.submit("signout");
  expect(await statuses()).toEqual([401, 401]);
});

test("a saved version shows on another replica's Card at once, and in its calls within a second", async () => {
  const issued = await owner.issueKey(agent.id);
  const socket = await openSocket(issued, {}, there.url);
  const described = async () => (await socket.call("GetExtendedAgentCard", {})).description;
  expect(await described()).toBe(agent.description);

  await owner.api.updateAgent({ params: { id: agent.id }, body: { ...agent, description: "Changed" } });
  expect((await (await fetch(issued.cardUrl.replace(here.url, there.url))).json()).description).toBe(
    "Changed",
  );
  await aSecond();
  expect(await described()).toBe("Changed");
});

test("each replica counts a key's rate for itself", async () => {
  const { key } = await owner.issueKey(agent.id, { requestsPerMinute: 1 });
  const statuses = [];
  for (const { url } of [here, here, there, there]) statuses.push(await statusWith(url, key));
  expect(statuses).toEqual([200, 429, 200, 429]);
});
