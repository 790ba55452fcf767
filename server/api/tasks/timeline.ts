import { noSuch, type Actor } from "../../accounts/actor";
import type { LedgerRow } from "../../billing/account";
import { firstWithin } from "../../core/paging";
import { allButRaw, storedSize } from "../../files/refs";
import type { LoggedEvent, TaskEvent } from "../../tasks/events";
import { findLastSeq } from "../../tasks/reports/summaries";
import type { Note, Outcome } from "../../tasks/runtime";
import type { ApiDeps } from "../handler";
import { showPart, withoutBytes } from "./files";

type TypedByKind<Each> = Each extends { kind: infer Kind } ? Each & { type: Kind } : never;

const showRows = (rows: LedgerRow[]) => rows.map((row) => ({ ...row, amountMicroUsd: row.amount }));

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
      return { ...event, message: withoutBytes(event.message), history: event.history?.map(withoutBytes) };
    case "held":
      return { ...event, ...event.call, amountMicroUsd: event.hold.amount };
    case "artifact":
      return { ...event, artifact: withoutBytes(event.artifact) };
    case "note":
      return showNote(event.note);
    case "step":
      return { ...event, outcome: event.outcome?.type ?? null, entries: showRows(event.entries) };
    case "charged":
    case "refunded":
      return { ...event, entries: showRows(event.entries) };
    case "approval":
      return { ...event, ...event.approval };
    case "status":
      return { ...event, message: event.message && withoutBytes(event.message) };
    default:
      return event;
  }
}

const pageBytes = 2 ** 20;

/** Of a step's outcome only the kind is shown, so its reply need not be loaded. */
const shownOf = ({ event, ...when }: LoggedEvent): LoggedEvent => ({
  ...when,
  event:
    event.type === "step" && event.outcome
      ? { ...event, outcome: { type: event.outcome.type } as Outcome }
      : event,
});

export async function getTimeline(
  { db, tasks }: ApiDeps,
  { workspaceId }: Actor,
  id: string,
  { cursor = 0, limit }: { cursor?: number; limit: number },
) {
  const seq = (await findLastSeq(db, workspaceId, id)) ?? noSuch("task");
  const page = firstWithin(pageBytes, await tasks.readLog(id, cursor, limit), (logged) =>
    storedSize(shownOf(logged), allButRaw),
  );
  const events = await tasks.files.withContent(workspaceId, page.map(shownOf), { only: allButRaw });
  const last = events.at(-1)?.seq ?? seq;
  return {
    items: events.map(({ event, ...when }) => ({ ...when, ...show(event) })),
    nextCursor: last < seq ? String(last) : null,
  };
}
