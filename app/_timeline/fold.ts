/** Turns a task's log into the rows that a person reads: chunks join, and a call meets its result. */
import { appendChunk } from "@/lib/content";
import type { TimelineEntry } from "@/lib/contracts/timeline";
import type { Delivery } from "@/lib/contracts/deliveries";

export type EntryOf<Type extends TimelineEntry["type"]> = Extract<TimelineEntry, { type: Type }>;

export interface TimelineRow {
  id: string;
  entry:
    | Exclude<TimelineEntry, { type: "voided" | "relayed" | "charged" | "wait" | "model-reply" }>
    | ({ type: "delivery"; at: string } & Delivery);
  /** The last entry of something that took time: an artifact's last chunk, a tool's result, a step's end. */
  end?: TimelineEntry;
  /** What a module was given by its model call. */
  reply?: EntryOf<"model-reply">;
  turn: number;
  step: number;
  /** A claim that takes up a turn which had begun. */
  goesOn?: boolean;
  /** It belongs to a step that was interrupted and run again. */
  voided?: boolean;
}

/** The name of the span that an entry belongs to, and whether it joins one that is under way. */
function spanOf(entry: TimelineEntry): { name: string; joins: boolean } | undefined {
  switch (entry.type) {
    case "artifact":
      return { name: `artifact ${entry.artifact.artifactId}`, joins: entry.append };
    case "tool-call":
    case "tool-result":
      return { name: `call ${entry.callId}`, joins: entry.type === "tool-result" };
    case "held":
    case "charged":
      return entry.callId ? { name: `model ${entry.callId}`, joins: entry.type === "charged" } : undefined;
    case "child":
      return { name: `child ${entry.childId}`, joins: !!entry.receipt };
    default:
      return undefined;
  }
}

/** A metered call has an end of its own, which says what became of it. */
const isVoidable = ({ entry, end }: TimelineRow) =>
  ["held", "artifact", "reasoning"].includes(entry.type) && end?.type !== "charged";

export function foldTimeline(
  entries: readonly TimelineEntry[],
  deliveries: readonly Delivery[] = [],
): TimelineRow[] {
  const rows: TimelineRow[] = [];
  const spans = new Map<string, TimelineRow>();
  let turn = 0;
  let step = 1;
  /** The turn or the model call that the next step's end closes. */
  let running: TimelineRow | undefined;
  let stepStart = 0;
  let previous: TimelineEntry | undefined;
  let isInTurn = false;

  for (const entry of entries) {
    // A runtime's own bookkeeping. The row of the call, the sleep or the pause says all of it.
    if (entry.type === "wait" || (entry.type === "memo" && entry.name === "tool-started")) continue;

    if (entry.type === "relayed") continue;

    // These take the interrupted step back. Its own rows stay, and are about to be marked void.
    if (entry.type === "artifact" && previous?.type === "recovered") {
      const row = spans.get(`artifact ${entry.artifact.artifactId}`);
      if (row?.entry.type === "artifact" && rows.indexOf(row) < stepStart)
        row.entry = { ...row.entry, artifact: entry.artifact };
      continue;
    }
    const reply = previous?.type === "model-reply" ? previous : undefined;
    if (entry.type !== "charged" || previous?.type !== "recovered") previous = entry;
    // It is stored just before the charge for its call.
    if (entry.type === "model-reply") continue;
    if (entry.type === "voided") {
      for (const row of rows.slice(stepStart)) row.voided = isVoidable(row);
      continue;
    }

    const span = spanOf(entry);
    const begun = span && spans.get(span.name);
    // After a hand-over, a child that has not come back is awaited again.
    if (entry.type === "child" && !entry.receipt && begun && !begun.end) continue;
    if (begun && span.joins) {
      begun.end = entry;
      if (reply) begun.reply = reply;
      if (begun.entry.type === "artifact" && entry.type === "artifact") {
        begun.entry = { ...begun.entry, artifact: appendChunk(begun.entry.artifact, entry.artifact) };
      }
      continue;
    }

    if (entry.type === "charged") continue;

    const goesOn = entry.type === "claimed" && isInTurn;
    if (entry.type === "claimed" && !goesOn) [turn, step, stepStart] = [turn + 1, 1, rows.length];
    // A connector's turn is claimed again, with no wait between, each time that it connects again.
    if (entry.type === "claimed") isInTurn = !!entry.holder;
    if (entry.type === "queued") isInTurn = true;
    if (entry.type === "status" && entry.state !== "working") isInTurn = false;
    const row: TimelineRow = { id: String(entry.seq), entry, turn, step, ...(goesOn && { goesOn }) };
    rows.push(row);
    if (span) spans.set(span.name, row);
    if (entry.type === "claimed" || (entry.type === "held" && !entry.callId)) running = row;
    if (entry.type === "step") {
      if (running) running.end = entry;
      [running, step, stepStart] = [undefined, step + 1, rows.length];
    }
  }

  return withDeliveries(rows, deliveries);
}

/** The log keeps its own order, even where replicas' clocks disagree. */
function withDeliveries(rows: TimelineRow[], deliveries: readonly Delivery[]): TimelineRow[] {
  const waiting = deliveries
    .map((delivery): TimelineRow => {
      return {
        id: delivery.id,
        entry: { ...delivery, type: "delivery", at: delivery.createdAt },
        turn: 0,
        step: 0,
      };
    })
    .sort((a, b) => a.entry.at.localeCompare(b.entry.at));
  const merged = rows.flatMap((row) => {
    const later = waiting.findIndex(({ entry }) => entry.at >= row.entry.at);
    return [...waiting.splice(0, later < 0 ? waiting.length : later), row];
  });
  return [...merged, ...waiting];
}
