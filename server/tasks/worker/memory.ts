/** What a step may know of its key's other tasks. */
import { validate as isUuid } from "uuid";
import { textOf, type Message, type Part } from "@/lib/content";
import { isJsonObject } from "@/lib/json";
import { findVersion } from "../../agents/versions";
import { toColumn } from "../../core/columns";
import { firstWithin } from "../../core/paging";
import { storedIn, storedSize } from "../../files/refs";
import { isFileMemo, withFilesAsRead } from "../file-memos";
import type { EngineDeps } from "../deps";
import type { TranscriptEntry, TaskResult } from "../runtime";
import { storedBytes } from "../sql/read-tasks";
import type { Task } from "../task";
import { resultOf } from "../view";

const maxEarlierTasks = 100;
const maxReferences = 20;
const loadedTogether = { tasks: 10, bytes: 2 ** 20 };

const nameFile = (part: Part): Part =>
  (part.raw ?? storedIn(part).raw ?? storedIn(part).url) === undefined && !/^\s*data:/i.test(part.url ?? "")
    ? part
    : { text: `[The file ${part.filename ?? "sent here"} is left out for its size.]` };

function withoutFiles(entry: TranscriptEntry): TranscriptEntry {
  if (entry.kind === "message")
    return { ...entry, message: { ...entry.message, parts: entry.message.parts.map(nameFile) } };
  if (entry.kind === "artifact")
    return { ...entry, artifact: { ...entry.artifact, parts: entry.artifact.parts.map(nameFile) } };
  return entry;
}

/** A model writes a status message only through a tool: its question, or its reason to decline. */
function isModelsOwn({ transcript }: Task, message: Message | undefined): boolean {
  const text = textOf(message?.parts ?? []);
  return transcript.some(
    (entry) =>
      entry.kind === "tool-call" &&
      isJsonObject(entry.input) &&
      (entry.input.question === text || entry.input.reason === text),
  );
}

/** Its content was refused, and would be again. The first release stored that as a failure. */
const wasRefused = (task: Task) =>
  task.status.state === "rejected"
    ? !isModelsOwn(task, task.status.message)
    : /^The provider .* answered (400|413|415|422):/.test(task.stop?.cause ?? "");

/** What a model is told of an earlier task: what was said, without Berth's notices or the work behind it. */
function saidIn(task: Task, ranOnModel: boolean): TranscriptEntry[] {
  if (wasRefused(task)) return [];
  const isNotice = (message: Message) =>
    ranOnModel
      ? !isModelsOwn(task, message)
      : !!task.stop && message.messageId === task.status.message?.messageId;
  return task.transcript.filter((entry) => {
    if (entry.kind === "message") return entry.message.role === "ROLE_USER" || !isNotice(entry.message);
    return entry.kind === "artifact" || isFileMemo(entry);
  });
}

/** From the fullest to the shortest. A document's text is often far shorter than its bytes. */
function formsForModel(said: TranscriptEntry[]): TranscriptEntry[][] {
  const asRead = withFilesAsRead(said);
  return [said, asRead, asRead.map(withoutFiles)];
}

const sizeOf = (entries: TranscriptEntry[]) => JSON.stringify(entries).length + storedSize(entries);

/**
 * The context's earlier tasks that have run, latest first, and a draft's only while the key uses drafts.
 * They are read a few at a time, as they are asked for.
 */
async function* tasksBefore({ db, store }: EngineDeps, { origin, opensContext }: Task): AsyncGenerator<Task> {
  if (opensContext) return;
  // The agent is matched as text, or the planner might go through every task that it ever had.
  const refs = await db.$queryRaw<{ id: string; bytes: number }[]>`
    -- prepare: earlier-tasks
    SELECT id, ${storedBytes} AS bytes FROM tasks t
    WHERE key_id = ${origin.keyId}::uuid AND context_id = ${toColumn(origin.contextId)} AND id <> ${origin.id}::uuid
      AND agent_id::text = ${origin.agentId} AND created_at <= ${origin.createdAt}::timestamptz AND turn > 0
      AND (draft_revision IS NULL OR (SELECT uses_draft FROM keys WHERE id = ${origin.keyId}::uuid))
    ORDER BY created_at DESC, id DESC LIMIT ${maxEarlierTasks}::int`;
  while (refs.length > 0) {
    const { length } = firstWithin(
      loadedTogether.bytes,
      refs.slice(0, loadedTogether.tasks),
      ({ bytes }) => bytes,
    );
    for (const task of await Promise.all(refs.splice(0, length).map(({ id }) => store.load({ id }))))
      if (task) yield task;
  }
}

const runsOnModel = async ({ db }: EngineDeps, { origin, version }: Task) =>
  (await findVersion(db, origin.agentId, version))?.spec.runtime.kind === "model";

/** The latest tasks that fit, each whole, so that a tool call is never parted from its result. */
async function fromContext(deps: EngineDeps, current: Task): Promise<TranscriptEntry[][]> {
  const { workspaceId } = current.origin;
  const transcripts: TranscriptEntry[][] = [];
  let room = deps.config.BERTH_CONTEXT_CHARS;

  /** Only the memos of files have to be read in order to choose, and those that could never fit are not. */
  async function formsOf(task: Task): Promise<TranscriptEntry[][]> {
    if (!(await runsOnModel(deps, current))) return [task.transcript, task.transcript.map(withoutFiles)];
    const said = [];
    for (const entry of saidIn(task, await runsOnModel(deps, task))) {
      if (!isFileMemo(entry)) said.push(entry);
      else if (storedSize(entry) <= room) said.push(await deps.files.withContent(workspaceId, entry));
    }
    return formsForModel(said);
  }

  for await (const task of tasksBefore(deps, current)) {
    if (task.stop?.reason === "unpaid") continue;
    const fitting = (await formsOf(task)).find((each) => sizeOf(each) <= room);
    if (fitting?.length === 0) continue;
    if (!fitting) break;
    room -= sizeOf(fitting);
    transcripts.unshift(fitting);
  }
  return transcripts;
}

/** Each of the caller's messages with the reply to it, in the form of a task that gave that reply as its answer. */
function exchangesIn(history: Message[]): TranscriptEntry[][] {
  const exchanges: TranscriptEntry[][] = [];
  for (const message of history) {
    const { role, messageId: artifactId, parts } = message;
    if (role === "ROLE_USER") exchanges.push([{ kind: "message", message }]);
    else exchanges.at(-1)?.push({ kind: "artifact", artifact: { artifactId, name: "answer", parts } });
  }
  return exchanges;
}

const callersMessageId = (entry?: TranscriptEntry) =>
  entry?.kind === "message" && entry.message.role === "ROLE_USER" ? entry.message.messageId : undefined;

/**
 * All of the history, since the caller chose what to send. The context's tasks that gave its replies stand in for
 * their exchanges as far as they fit, because code may have left memos in them.
 */
async function fromHistory(deps: EngineDeps, current: Task, history: Message[]) {
  const exchanges = exchangesIn(history);
  if (exchanges.length === 0 || (await runsOnModel(deps, current))) return exchanges;

  let room = deps.config.BERTH_CONTEXT_CHARS;
  for await (const { transcript, stop } of tasksBefore(deps, current)) {
    const heard = transcript.flatMap((entry) => callersMessageId(entry) ?? []);
    const first = exchanges.findIndex(([asked]) => callersMessageId(asked) === heard[0]);
    if (first === -1 || stop) continue;
    room -= sizeOf(transcript);
    if (room < 0) break;
    exchanges.splice(first, heard.length, transcript);
  }
  return exchanges;
}

export async function earlierTasks(deps: EngineDeps, task: Task): Promise<TranscriptEntry[][]> {
  const transcripts = await (task.history ? fromHistory(deps, task, task.history) : fromContext(deps, task));
  return deps.files.withContent(task.origin.workspaceId, transcripts);
}

/** Another key's task is passed over in silence, like one that never existed. Their files are not loaded. */
export async function referencedTasks(
  { store }: EngineDeps,
  keyId: string,
  messages: Message[],
): Promise<TaskResult[]> {
  const ids = new Set(
    messages.flatMap((message) => message.referenceTaskIds ?? []).filter((id) => isUuid(id)),
  );
  const tasks = await Promise.all([...ids].slice(-maxReferences).map((id) => store.load({ id, keyId })));
  return tasks.flatMap((task) => (task ? resultOf(task) : []));
}
