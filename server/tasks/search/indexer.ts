/** Keeps the passages up with the logs, apart from every commit. Any number of replicas may do so at once. */
import type { Core } from "../../core/core";
import { isDatabaseAway } from "../../core/database-errors";
import { startLoop, type Loop } from "../../core/loop";
import type { Engine } from "../engine";
import { Backlog } from "./backlog";
import { findUnindexed } from "./find-unindexed";
import { extend } from "./passages";
import type { Unindexed } from "./read-unindexed";
import { fillInStarts, type FileSource } from "./stored-parts";
import { writePassages, type Extended } from "./write-passages";

/** Long enough that most small tasks have ended, and are indexed once, many to a statement. */
const paceMs = 500;
const batchSize = 200;
/** A write ends with the task that takes it past this. */
const passagesPerWrite = 400;
/** Each sweep goes this far behind the start of the last, for slow commits and clocks that differ. */
const overlapMs = 60_000;

type Deps = Core & { files: FileSource };

async function extendTask({ files, log }: Deps, task: Unindexed): Promise<Extended> {
  try {
    const events = JSON.parse(`[${task.events}]`);
    await fillInStarts(files, task.workspaceId, events);
    return { task, extension: extend(task.ending, events) };
  } catch (err) {
    if (isDatabaseAway(err)) throw err;
    log.warn({ err, taskId: task.id }, "Left events that cannot be read out of search");
    return { task, extension: extend(task.ending, []) };
  }
}

async function extendSome(deps: Deps, tasks: Unindexed[]): Promise<Extended[]> {
  const all: Extended[] = [];
  let passages = 0;
  for (const task of tasks.filter(({ seq, fromSeq }) => seq > fromSeq)) {
    const extended = await extendTask(deps, task);
    all.push(extended);
    if ((passages += extended.extension.texts.length) >= passagesPerWrite) break;
  }
  return all;
}

/** Indexes the first of the waiting tasks, and takes those that are done off the list. True if it should go on at once. */
async function indexSome(deps: Deps, waiting: Backlog): Promise<boolean> {
  if (waiting.isEmpty || !deps.hasRoom()) return false;
  const { ids, read } = waiting.take(batchSize);
  let unfinished = ids;
  try {
    const behind = await read(deps.db);
    const written = await writePassages(deps.db, await extendSome(deps, behind));
    unfinished = behind.filter(({ id, hasMore }) => hasMore || !written.has(id)).map(({ id }) => id);

    const isStuck = behind.length > 0 && written.size === 0;
    return !isStuck && (ids.length === batchSize || unfinished.length > 0);
  } finally {
    for (const id of unfinished) waiting.add(id);
  }
}

/** Indexes what this replica commits. */
export function startIndexing(core: Core, tasks: Engine): Pick<Loop, "stop"> {
  const deps = { ...core, files: tasks.files };
  const waiting = new Backlog();
  const stopListening = tasks.onNotice(({ taskId }, local) => local && waiting.add(taskId, local));
  const loop = startLoop({ name: "index", everyMs: paceMs, log: deps.log }, () => indexSome(deps, waiting));
  return {
    stop() {
      stopListening();
      return loop.stop();
    },
  };
}

/** Indexes what a replica that stopped had not got to. The first sweep covers all tasks, and so an older release's too. */
export function startSweeping(deps: Deps, everyMs: number): Loop {
  const waiting = new Backlog();
  let since = new Date(0);
  let sweep: { startedAt: number; batches: AsyncGenerator<string[], void> } | undefined;

  return startLoop({ name: "sweep", everyMs, log: deps.log }, async () => {
    if (await indexSome(deps, waiting)) return true;
    if (!deps.hasRoom()) return false;
    const { startedAt, batches } = sweep ?? { startedAt: Date.now(), batches: findUnindexed(deps.db, since) };
    // A generator that has thrown would next say that it is done, so its sweep is begun again.
    sweep = undefined;
    const { done, value } = await batches.next();
    if (done) return void (since = new Date(startedAt - overlapMs));
    for (const id of value) waiting.add(id);
    sweep = { startedAt, batches };
    return true;
  });
}
