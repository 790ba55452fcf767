/** What a step may know of its key's other tasks. */
import { validate as isUuid } from "uuid";
import type { Message, Part } from "@/lib/content";
import { toColumn } from "../../core/columns";
import type { Parts } from "../parts";
import type { Moment, TaskResult } from "../runtime";
import type { Task } from "../task";
import { resultOf } from "../view";

const maxEarlierTasks = 100;
const maxReferences = 20;
const loadedTogether = 10;

const nameFile = (part: Part): Part =>
  part.raw === undefined
    ? part
    : { text: `[The file ${part.filename ?? "sent here"} is left out for its size.]` };

function withoutFiles(moment: Moment): Moment {
  if (moment.kind === "message")
    return { ...moment, message: { ...moment.message, parts: moment.message.parts.map(nameFile) } };
  if (moment.kind === "artifact")
    return { ...moment, artifact: { ...moment.artifact, parts: moment.artifact.parts.map(nameFile) } };
  return moment;
}

/** The latest tasks that fit, each whole, so that a tool call is never parted from its result. */
export async function earlierTasks({ db, store, config }: Parts, { origin }: Task): Promise<Moment[][]> {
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

  const transcripts: Moment[][] = [];
  let room = config.BERTH_CONTEXT_CHARS;
  while (refs.length > 0) {
    for (const task of await Promise.all(refs.splice(0, loadedTogether).map((ref) => store.load(ref)))) {
      if (!task || task.stop?.reason === "unpaid") continue;
      const fitting = [task.transcript, task.transcript.map(withoutFiles)].find(
        (each) => JSON.stringify(each).length <= room,
      );
      if (!fitting) return transcripts;
      room -= JSON.stringify(fitting).length;
      transcripts.unshift(fitting);
    }
  }
  return transcripts;
}

/** Another key's task is passed over in silence, like one that never existed. */
export async function referencedTasks(
  { store }: Parts,
  keyId: string,
  messages: Message[],
): Promise<TaskResult[]> {
  const ids = new Set(
    messages.flatMap((message) => message.referenceTaskIds ?? []).filter((id) => isUuid(id)),
  );
  const tasks = await Promise.all([...ids].slice(-maxReferences).map((id) => store.load({ id, keyId })));
  return tasks.flatMap((task) => (task ? resultOf(task) : []));
}
