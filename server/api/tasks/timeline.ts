import { noSuch, type Actor } from "../../accounts/actor";
import type { Entry } from "../../billing/account";
import type { TaskEvent } from "../../tasks/events";
import type { Note } from "../../tasks/runtime";
import type { ApiDeps } from "../handler";
import { showPart, withoutBytes } from "./files";

type TypedByKind<Each> = Each extends { kind: infer Kind } ? Each & { type: Kind } : never;

const showEntries = (entries: Entry[]) =>
  entries.map((entry) => ({ ...entry, amountMicroUsd: entry.amount }));

const showNote = (note: Note) =>
  note.kind === "tool-result"
    ? { ...note, type: note.kind, files: note.files?.map(showPart) }
    : ({ ...note, type: note.kind } as TypedByKind<typeof note>);

/** The contract then leaves out whatever only the engine needs. */
function show(event: TaskEvent) {
  switch (event.type) {
    case "opened":
      return { ...event, priceMicroUsd: event.price };
    case "message":
      return { ...event, message: withoutBytes(event.message) };
    case "held":
      return { ...event, amountMicroUsd: event.hold.amount };
    case "artifact":
      return { ...event, artifact: withoutBytes(event.artifact) };
    case "note":
      return showNote(event.note);
    case "step":
      return { ...event, outcome: event.outcome?.type ?? null, entries: showEntries(event.entries) };
    case "refunded":
      return { ...event, entries: showEntries(event.entries) };
    case "approval":
      return { ...event, ...event.approval };
    case "status":
      return { ...event, message: event.message && withoutBytes(event.message) };
    default:
      return event;
  }
}

export async function getTimeline(
  { db, tasks }: ApiDeps,
  { workspaceId }: Actor,
  id: string,
  { cursor = 0, limit }: { cursor?: number; limit: number },
) {
  const { seq } =
    (await db.task.findUnique({ where: { id, workspaceId }, select: { seq: true } })) ?? noSuch("task");
  const events = await tasks.readLog(id, cursor, limit);
  const last = events.at(-1)?.seq ?? seq;
  return {
    items: events.map(({ event, ...when }) => ({ ...when, ...show(event) })),
    nextCursor: last < seq ? String(last) : null,
  };
}
