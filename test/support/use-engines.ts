import { afterEach, expect } from "vitest";
import type { Core } from "@/server/core/core";
import { checkBooks } from "@/server/tasks/check-books";
import { expireLeases, priced, seedCaller, startEngine } from "./engine";
import { eventually } from "./eventually";

/** Without a URL, an engine takes itself for the embedded store's only one, and ends the leases of all others. */
const asReplica = { DATABASE_URL: "postgresql://" };

/** For a file whose tests each have the only workers there are, with settings of their own. */
export function useEngines(core: Core) {
  const engines: ReturnType<typeof startEngine>[] = [];
  afterEach(async () => {
    for (const engine of engines.splice(0)) await engine.close();
    expect(await checkBooks(core.db)).toEqual([]);
    await core.db.workspace.deleteMany();
  });

  function start(settings = {}) {
    engines.push(startEngine(core, { ...asReplica, ...settings }));
    return engines.at(-1);
  }
  /** A task of a priced agent, at its first step in an engine of its own. */
  async function begin(spec = {}, settings = {}) {
    const engine = start(settings);
    const caller = await seedCaller(core, { ...priced, ...spec });
    const task = await caller.send(engine);
    return { engine, caller, task, step: await engine.puppet.next(task) };
  }
  /** Gives the engine that takes over, once it has recovered what the first left. */
  async function crash(engine: ReturnType<typeof startEngine>, settings = {}) {
    await engine.crash();
    await expireLeases(core);
    const successor = start(settings);
    await eventually(async () => (await core.db.task.count({ where: { leaseUntil: new Date(0) } })) === 0);
    return successor;
  }
  return { start, begin, crash };
}
