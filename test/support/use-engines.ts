import { afterEach, expect } from "vitest";
import type { Core } from "@/server/core/core";
import { checkBooks } from "@/server/tasks/check-books";
import { expireLeases, startEngine } from "./engine";
import { eventually } from "./eventually";

/** For a file whose tests each have the only workers there are, with settings of their own. */
export function useEngines(core: Core) {
  const engines: ReturnType<typeof startEngine>[] = [];
  afterEach(async () => {
    for (const engine of engines.splice(0)) await engine.close();
    expect(await checkBooks(core.db)).toEqual([]);
    await core.db.workspace.deleteMany();
  });

  function start(settings = {}) {
    engines.push(startEngine(core, settings));
    return engines.at(-1);
  }
  /** Gives the engine that takes over, once it has recovered what the first left. */
  async function crash(engine: ReturnType<typeof startEngine>, settings = {}) {
    await engine.crash();
    await expireLeases(core);
    const successor = start(settings);
    await eventually(async () => (await core.db.task.count({ where: { leaseUntil: new Date(0) } })) === 0);
    return successor;
  }
  return { start, crash };
}
