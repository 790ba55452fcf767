import { expect, test } from "vitest";
import { receiptOf } from "@/server/tasks/view";
import { eventually, openTestCore } from "@/test/support/berth";
import { priced, reserve, seedCaller, skipWaits, usage } from "@/test/support/engine";
import { useEngines } from "@/test/support/use-engines";

const core = await openTestCore();
const { start, crash } = useEngines(core);

const call = { model: "m", tariff: [{ perMillionInputTokens: 3e6, perMillionOutputTokens: 5e6 }] };

/** Loses the worker in a call that has read 10 tokens and written 2. */
async function crashInCall(engine, caller, task) {
  await (await engine.puppet.next(task)).emit({ ...reserve, call }, { type: "text", text: "8 bytes." });
  await eventually(async () => (await caller.get(engine, task)).stepBytes === 8);
  const successor = await crash(engine);
  await skipWaits(core);
  return successor;
}

async function rows() {
  const all = await core.db.ledgerEntry.findMany({ orderBy: { id: "asc" } });
  return all.map(({ outcome, amount, providerCost }) => [
    outcome,
    Number(amount),
    providerCost && Number(providerCost),
  ]);
}

test("each void step has a row with what its call cost, which its caller neither pays nor sees", async () => {
  let engine = start();
  const caller = await seedCaller(core, { ...priced, onCrash: "resume" });
  const task = await caller.send(engine);
  engine = await crashInCall(await crashInCall(engine, caller, task), caller, task);
  await (await engine.puppet.next(task)).end({ ...reserve, call }, usage);

  const receipt = receiptOf(await caller.reach(engine, task, "completed"));
  expect(receipt).toEqual({ inputTokens: 10, outputTokens: 20, costMicroUsd: 150, estimated: false });
  expect(await rows()).toEqual([
    ["void", 0, 40],
    ["void", 0, 40],
    ["complete", 50, 130],
    ["complete", 100, null],
  ]);
});

test("so has a step that a crash fails", async () => {
  const engine = start();
  const caller = await seedCaller(core, priced);
  await crashInCall(engine, caller, await caller.send(engine));
  expect(await rows()).toEqual([["fault", 0, 40]]);
});
