/** What a step may know of its key's other tasks. */
import { validate as isUuid } from "uuid";
import { textOf, type Message, type Part } from "@/lib/content";
import { isJsonObject } from "@/lib/json";
import { findVersion } from "../../agents/versions";
import { toColumn } from "../../core/columns";
import { isFileMemo, withFilesAsRead } from "../file-memos";
import type { EngineDeps } from "../deps";
import type { TranscriptEntry, TaskResult } from "../runtime";
import type { Task } from "../task";
import { resultOf } from "../view";

const maxEarlierTasks = 100;
const maxReferences = 20;
const loadedTogether = 10;

const nameFile = (part: Part): Part =>
  part.raw === undefined && !/^\s*data:/i.test(part.url ?? "")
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

/** The latest tasks that fit, each whole, so that a tool call is never parted from its result. */
export async function earlierTasks(
  { db, store, config }: EngineDeps,
  current: Task,
): Promise<TranscriptEntry[][]> {
  const { origin } = current;
  const runsOnModel = async ({ version }: Task) =>
    (await findVersion(db, origin.agentId, version))?.spec.runtime.kind === "model";
  const refs = await db.task.findMany({
    where: {
      keyId: origin.keyId,
      contextId: toColumn(origin.contextId),
      agentId: origin.agentId,
      id: { not: origin.id },
      createdAt: { lte: origin.createdAt },
      turn: { gt: 0 },
    },
    select: { id: true },
    orderBy: [{ createdAt: "desc" }, { id: "desc" }],
    take: maxEarlierTasks,
  });

  const isForModel = refs.length > 0 && (await runsOnModel(current));
  const transcripts: TranscriptEntry[][] = [];
  let room = config.BERTH_CONTEXT_CHARS;
  while (refs.length > 0) {
    for (const task of await Promise.all(refs.splice(0, loadedTogether).map((ref) => store.load(ref)))) {
      if (!task || task.stop?.reason === "unpaid") continue;
      const forms = isForModel
        ? formsForModel(saidIn(task, await runsOnModel(task)))
        : [task.transcript, task.transcript.map(withoutFiles)];
      const fitting = forms.find((each) => JSON.stringify(each).length <= room);
      if (fitting?.length === 0) continue;
      if (!fitting) return transcripts;
      room -= JSON.stringify(fitting).length;
      transcripts.unshift(fitting);
    }
  }
  return transcripts;
}

/** Another key's task is passed over in silence, like one that never existed. */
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
