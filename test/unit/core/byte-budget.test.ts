import { expect, test } from "vitest";
import { ByteBudget } from "@/server/core/byte-budget";

const MiB = 2 ** 20;

function setUp() {
  const budget = new ByteBudget(100 * MiB);
  const admitted = new Map();
  /** The first letter of a name is its workspace, and the second its key. */
  async function ask(name, mebibytes, signal?) {
    const tenant = { workspaceId: name[0], keyId: name.slice(0, 2) };
    budget.take(tenant, mebibytes * MiB, signal).then(
      (release) => admitted.set(name, release),
      () => {},
    );
    await new Promise(setImmediate);
  }
  async function release(name) {
    admitted.get(name)();
    await new Promise(setImmediate);
  }
  return { ask, release, names: () => [...admitted.keys()] };
}

test("a key has half, its workspace three quarters, and others the rest", async () => {
  const { ask, names } = setUp();
  for (const name of ["aa1", "aa2", "aa3", "ab1", "ab2", "ba1", "ba2"]) await ask(name, 20);
  await ask("aa-small", 0.1);
  expect(names()).toEqual(["aa1", "aa2", "ab1", "ba1", "ba2", "aa-small"]);
});

test("a key's turn comes in order, also for what is larger than all", async () => {
  const { ask, release, names } = setUp();
  for (const [name, size] of [
    ["aa1", 40],
    ["aa2", 500],
    ["aa3", 1],
  ])
    await ask(name, size);
  expect(names()).toEqual(["aa1"]);
  await release("aa1");
  expect(names()).toEqual(["aa1", "aa2"]);
  await release("aa2");
  expect(names()).toEqual(["aa1", "aa2", "aa3"]);
});

test("releasing twice frees no more, and one that gives up holds nobody up", async () => {
  const { ask, release, names } = setUp();
  const impatient = new AbortController();
  await ask("aa1", 25);
  await ask("aa2", 25);
  await release("aa1");
  await release("aa1");
  await ask("aa3", 30, impatient.signal);
  await ask("aa4", 25);
  expect(names()).toEqual(["aa1", "aa2"]);
  impatient.abort();
  await new Promise(setImmediate);
  expect(names()).toEqual(["aa1", "aa2", "aa4"]);
});
