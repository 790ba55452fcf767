/** Turns a task's log into the moments that a person reads: chunks join, and a call meets its result. */
import { appendChunk } from "@/lib/content";
import type { TimelineEntry } from "@/lib/contracts/timeline";
import type { Delivery } from "@/lib/contracts/usage";

export type EntryOf<Type extends TimelineEntry["type"]> = Extract<TimelineEntry, { type: Type }>;

export interface Moment {
  id: string;
  entry: TimelineEntry | ({ type: "delivery"; at: string } & Delivery);
  /** The last entry of something that took time: an artifact's last chunk, a tool's result, a step's end. */
  end?: TimelineEntry;
  turn: number;
  step: number;
}

/** The name of the span that an entry belongs to, and whether it joins one that is under way. */
function spanOf(entry: TimelineEntry): { name: string; joins: boolean } | undefined {
  switch (entry.type) {
    case "artifact":
      return { name: `artifact ${entry.artifact.artifactId}`, joins: entry.append };
    case "tool-call":
    case "tool-result":
      return { name: `call ${entry.callId}`, joins: entry.type === "tool-result" };
    case "child":
      return { name: `child ${entry.childId}`, joins: !!entry.receipt };
    default:
      return undefined;
  }
}

export function foldTimeline(
  entries: readonly TimelineEntry[],
  deliveries: readonly Delivery[] = [],
): Moment[] {
  const moments: Moment[] = [];
  const spans = new Map<string, Moment>();
  let turn = 0;
  let step = 1;
  /** The turn or the model call that the next step's end closes. */
  let running: Moment | undefined;

  for (const entry of entries) {
    // The model runtime's own bookkeeping. The call's row says all of it.
    if (entry.type === "memo" && entry.name === "tool-started") continue;

    const span = spanOf(entry);
    const begun = span?.joins ? spans.get(span.name) : undefined;
    if (begun) {
      begun.end = entry;
      if (begun.entry.type === "artifact" && entry.type === "artifact") {
        begun.entry = { ...begun.entry, artifact: appendChunk(begun.entry.artifact, entry.artifact) };
      }
      continue;
    }

    if (entry.type === "claimed") [turn, step] = [turn + 1, 1];
    const moment: Moment = { id: String(entry.seq), entry, turn, step };
    moments.push(moment);
    if (span) spans.set(span.name, moment);
    if (entry.type === "claimed" || entry.type === "held") running = moment;
    if (entry.type === "step") {
      if (running) running.end = entry;
      [running, step] = [undefined, step + 1];
    }
  }

  return withDeliveries(moments, deliveries);
}

/** The log keeps its own order, even where replicas' clocks disagree. */
function withDeliveries(moments: Moment[], deliveries: readonly Delivery[]): Moment[] {
  const waiting = deliveries
    .map((delivery): Moment => {
      return {
        id: delivery.id,
        entry: { ...delivery, type: "delivery", at: delivery.createdAt },
        turn: 0,
        step: 0,
      };
    })
    .sort((a, b) => a.entry.at.localeCompare(b.entry.at));
  const merged = moments.flatMap((moment) => {
    const later = waiting.findIndex(({ entry }) => entry.at >= moment.entry.at);
    return [...waiting.splice(0, later < 0 ? waiting.length : later), moment];
  });
  return [...merged, ...waiting];
}
