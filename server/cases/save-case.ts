import { isDeepStrictEqual } from "node:util";
import { maxCases, testCase, type Expectation, type TestCase } from "@/lib/contracts/cases";
import type { Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import { requireAgent } from "../agents/read-agents";
import { lockAgent } from "../agents/save-agent";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError, invalid, parse } from "../core/errors";
import { compileSchema } from "../runtimes/model/structured-output";
import type { Engine } from "../tasks/engine";
import { recordProvenance } from "../tasks/erasure/provenance";
import { historyOf } from "../tasks/view";
import { saidIn } from "./messages";
import { columnsOf, getDefinition, requireCase } from "./stored-case";

const maxMiB = 12;

/** Locks the agent, and checks what the contract cannot. `id` is that of the case to be replaced. */
async function admit(tx: Tx, actor: Actor, agentId: string, given: TestCase, id?: string) {
  const { current } = await lockAgent(tx, actor, agentId);
  if (given.expect?.schema) await compileSchema(given.expect.schema, "expect.schema");
  const stored = await tx.$queryRaw<{ id: string; name: string; position: number; bytes: number }[]>`
    SELECT id, name, position, octet_length(definition) AS bytes FROM test_cases WHERE agent_id = ${agentId}::uuid`;
  const others = stored.filter((other) => other.id !== id);
  if (others.some(({ name }) => name === given.name)) throw invalid("name", "Is the name of another case");
  if (others.length >= maxCases)
    throw new BerthError("conflict", `An agent may have at most ${maxCases} test cases.`);

  const columns = columnsOf(given);
  if (
    others.reduce((sum, { bytes }) => sum + bytes, Buffer.byteLength(columns.definition)) >
    maxMiB * 2 ** 20
  )
    throw new BerthError("too-large", `An agent's test cases may hold at most ${maxMiB} MiB between them.`);
  return {
    columns,
    agentName: current.spec.name,
    position: Math.max(0, ...others.map(({ position }) => position + 1)),
  };
}

/** With `sourceTaskId`, the case goes when that task is erased. Its provenance must be on record. */
export async function insertCase(
  tx: Tx,
  actor: Actor,
  agentId: string,
  given: TestCase,
  sourceTaskId?: string,
) {
  const { columns, agentName, position } = await admit(tx, actor, agentId, given);
  const data = { ...columns, position, workspaceId: actor.workspaceId, agentId, sourceTaskId };
  const { id } = await tx.testCase.create({ data, select: { id: true } });
  await audit(tx, actor, "case.create", id, { name: given.name, agentId, agentName, sourceTaskId });
  return requireCase(tx, actor, id);
}

/** Takes all that the caller sent for the task, and nothing of the earlier tasks in its context. */
export async function saveTaskAsCase(
  { db, tasks }: Core & { tasks: Engine },
  actor: Actor,
  taskId: string,
  { name = `Task ${taskId.slice(-8)}`, expect }: { name?: string; expect?: Expectation },
) {
  const { workspaceId } = actor;
  const task = await tasks.get({ workspaceId }, taskId);
  const sent = [...(task.history ?? []), ...historyOf(task)].filter(({ role }) => role === "ROLE_USER");
  const said = (await tasks.files.withContent(workspaceId, sent)).map(saidIn);
  const conversation = said.map((each) => (Object.keys(each).join() === "message" ? each.message : each));
  const given = parse(testCase, { name, ...(said.length === 1 ? said[0] : { conversation }), expect });
  return db.$transaction(async (tx) => {
    await recordProvenance(tx, taskId);
    return insertCase(tx, actor, task.origin.agentId, given, taskId);
  });
}

/** Saving what a case already is leaves its results up to date. */
export const updateCase = ({ db }: Core, actor: Actor, id: string, given: TestCase) =>
  db.$transaction(async (tx) => {
    const { agentId } = await requireCase(tx, actor, id);
    const { columns, agentName } = await admit(tx, actor, agentId, given, id);
    if (!isDeepStrictEqual(await getDefinition(tx, actor, id), JSON.parse(columns.definition))) {
      await tx.testCase.updateMany({ where: { id }, data: columns });
      await audit(tx, actor, "case.update", id, { name: given.name, agentId, agentName });
    }
    return requireCase(tx, actor, id);
  });

export const deleteCase = ({ db }: Core, actor: Actor, id: string) =>
  db.$transaction(async (tx) => {
    const { name, agentId } = await requireCase(tx, actor, id);
    const { name: agentName } = await requireAgent(tx, actor, agentId);
    await tx.testCase.deleteMany({ where: { id } });
    await audit(tx, actor, "case.delete", id, { name, agentId, agentName });
  });
