/** The engine alone, on a real database, with a runtime whose every move the test makes. */
import { randomUUID } from "node:crypto";
import { agentSpec } from "@/lib/contracts/agent-spec";
import { setKeyBudget } from "@/server/billing/balances";
import { findCurrentBalances } from "@/server/billing/budgets";
import type { Core } from "@/server/core/core";
import { createEngine } from "@/server/tasks/create-engine";
import type { Engine, SendRequest } from "@/server/tasks/engine";
import type { RuntimeEvent, StepInput } from "@/server/tasks/runtime";
import type { Task } from "@/server/tasks/task";
import { onCleanUp } from "./cleanup";
import { eventually } from "./eventually";

export const never = new AbortController().signal;

/** With these, reserving 10 tokens holds 110, and using 10 and 20 costs 50. */
export const priced = {
  priceMicroUsd: { perTask: 100, perMillionInputTokens: 1e6, perMillionOutputTokens: 2e6 },
  maxOutputTokens: 50,
};
export const reserve = { type: "reserve", inputTokens: 10 } as const;
export const usage = { type: "usage", inputTokens: 10, outputTokens: 20 } as const;

function puppetStep(input: StepInput, signal: AbortSignal) {
  const moves: { move: RuntimeEvent | Error | null; done: () => void }[] = [];
  let over = false;
  let wake = () => {};

  async function* events() {
    try {
      for (;;) {
        while (moves.length === 0) await new Promise<void>((resolve) => (wake = resolve));
        const { move } = moves[0];
        if (move === null) return;
        if (move instanceof Error) throw move;
        yield move;
        moves.shift().done();
      }
    } finally {
      over = true;
      moves.forEach(({ done }) => done());
    }
  }

  const play = (move) =>
    new Promise<void>((done) => {
      if (over) return done();
      moves.push({ move, done });
      wake();
    });

  return {
    input,
    signal,
    events,
    /** Asks another agent for help, or answers its task's question. */
    call: (agentId: string, { callId = randomUUID(), taskId }: { callId?: string; taskId?: string } = {}) =>
      input.delegate({ agentId, parts: [{ text: "Help" }], taskId }, callId),
    /** Resolves when the engine has dealt with them, or has closed the step. */
    emit: (...list: RuntimeEvent[]) => Promise.all(list.map(play)),
    /** Emits, and then completes the step unless the last event has ended it. Resolves once it is charged. */
    end: (...list: RuntimeEvent[]) =>
      Promise.all([...list, list.at(-1)?.type === "continue" ? null : { type: "complete" }].map(play)),
    fail: (error: Error) => play(error),
  };
}

function createPuppet() {
  const waiting: ReturnType<typeof puppetStep>[] = [];
  const abandoned: unknown[] = [];
  return {
    waiting,
    abandoned,
    runtime: {
      admit() {},
      abandon: async (_agent, transcript) => void abandoned.push(transcript),
      step(input, signal) {
        const step = puppetStep(input, signal);
        waiting.push(step);
        return step.events();
      },
    },
    /** The next step that the engine starts, of this task or of any. */
    next: (task?: Task) =>
      eventually(
        () => {
          const index = waiting.findIndex(({ input }) => !task || input.taskId === task.origin.id);
          return index !== -1 && waiting.splice(index, 1)[0];
        },
        { everyMs: 2 },
      ),
  };
}

/** A database client whose statements the test can intercept, as a failing network would. */
function intercepted(db: Core["db"], network) {
  const guard = (target) =>
    new Proxy(target, {
      get(object, name) {
        const value = object[name];
        if (name === "task") return guard(value);
        if (typeof value !== "function") return value;
        return (...args) =>
          network.around(
            () => value.apply(object, args),
            args.filter((arg) => typeof arg === "string").join(),
          );
      },
    });
  return guard(db);
}

export const connectionLost = () => new Error("Connection terminated unexpectedly");

export function startEngine(core: Core, { runtime = undefined, worker = true, ...settings } = {}) {
  const puppet = createPuppet();
  const network = { around: (run, _values: string) => run() };
  const queryDirectly = (sql) => network.around(() => core.queryDirectly(sql), sql.values.join());
  const own = {
    ...core,
    db: intercepted(core.db, network),
    queryDirectly,
    config: { ...core.config, ...settings },
  };
  const engine = createEngine(
    {
      ...own,
      log: core.log.child({}, { level: own.config.BERTH_LOG_LEVEL === "silent" ? "silent" : "error" }),
    },
    runtime ?? puppet.runtime,
  );
  if (worker) engine.startWorker();
  onCleanUp(engine.close);

  /** From here on, nothing that this engine does reaches the database. */
  async function crash() {
    network.around = () => Promise.reject(connectionLost());
    await engine.close();
  }
  return { ...engine, puppet, network, crash };
}

export const expireLeases = ({ db }: Core) =>
  db.task.updateMany({ where: { leaseUntil: { not: null } }, data: { leaseUntil: new Date(0) } });

/** Ends every back-off, as time would. */
export const skipWaits = ({ db }: Core) =>
  db.task.updateMany({ where: { dueAt: { gt: new Date() } }, data: { dueAt: new Date(0) } });

export async function seedAgent({ db }: Core, overrides = {}, workspaceId?: string) {
  const spec = agentSpec.parse({
    name: "Agent",
    description: "",
    runtime: { kind: "module", name: "echo" },
    ...overrides,
  });
  workspaceId ??= (await db.workspace.create({ data: { name: "Tests" } })).id;
  const versions = { create: { number: 1, spec: JSON.stringify(spec), authorEmail: "owner@example.test" } };
  const { id } = await db.agent.create({ data: { workspaceId, name: spec.name, version: 1, versions } });
  return { agentId: id, workspaceId, number: 1, spec };
}

export const said = (text: string) => ({
  messageId: randomUUID(),
  role: "ROLE_USER" as const,
  parts: [{ text }],
});

/** A key at a new agent, and the things that its holder does. */
export async function seedCaller(core: Core, { budget = null, inWorkspace = undefined, ...spec } = {}) {
  const { db } = core;
  const agent = await seedAgent(core, spec, inWorkspace);
  const { agentId, workspaceId } = agent;
  const hashes = { hint: "", secretHash: randomUUID(), cardTokenHash: randomUUID() };
  const { id: keyId } = await db.key.create({
    data: { agentId, workspaceId, name: "Caller", ...hashes, balance: { create: { budget } } },
  });
  const request = (text: string, more: Partial<SendRequest> = {}) => ({
    keyId,
    agent,
    message: said(text),
    ...more,
  });
  const get = (engine: Engine, task: Task) => engine.get({ workspaceId }, task.origin.id);

  return {
    keyId,
    agent,
    request,
    get,
    /** The id of a new agent in the same workspace. */
    newAgent: async () => (await seedAgent(core, priced, workspaceId)).agentId,
    send: async (engine: Engine, text = "Hello", more: Partial<SendRequest> = {}) =>
      (await engine.send(request(text, more))).task,
    cancel: (engine: Engine, task: Task) => engine.cancel({ keyId }, task.origin.id),
    /** The stored task, once it is in this state. */
    reach: (engine: Engine, task: Task, state: string) =>
      eventually(() => get(engine, task).then((now) => now.status.state === state && now), {
        everyMs: 5,
        timeoutMs: 30_000,
      }),
    setBudget: (amountMicroUsd: number) => setKeyBudget(db, keyId, { amountMicroUsd, period: "lifetime" }),
    balance: async () => (await findCurrentBalances(db, [keyId])).get(keyId),
    /** The task's ledger rows, each as its idempotency key less the task's id, and its amount. */
    async ledger(task: Task) {
      const rows = await db.ledgerEntry.findMany({
        where: { taskId: task.origin.id },
        orderBy: { id: "asc" },
      });
      return rows.map((row) => [row.idempotencyKey.replace(task.origin.id, "task"), Number(row.amount)]);
    },
  };
}
