/** The object that `run` is given. */
import { v5 as uuidFrom } from "uuid";
import type { Json, Part } from "@/lib/content";
import type { Outcome } from "../../tasks/runtime";
import { isAmong } from "../media-types";
import { callModel } from "./model-call";
import { checkYielded } from "./check-event";
import { never, type Link } from "./link";
import type { RunStart } from "./protocol";
import { digestOf, findNote, type Replay } from "./replay";
import type { Duration, OnceContext, Turn } from "./turn";

/** What the kit has from the call of `run` that it serves. */
export interface Session {
  start: RunStart;
  signal: AbortSignal;
  link: Link;
  replay: Replay;
  /** The step does not end before the function that this returns has been called. */
  beginWork(): () => void;
  /** Sends the output that the replay has held back. */
  release(): void;
  /** Ends the step, and never returns. */
  wait(name: string, outcome: Outcome): Promise<never>;
}

/** What JSON makes of it, so that the first call of `run` sees what later ones will. Throws where that loses it. */
function asStored(result: unknown, what: string): Json | undefined {
  const json = JSON.stringify(result, (_, value: unknown) => {
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (/^(Object|Array|String|Number|Boolean|Null|Undefined|Function)$/.test(kind)) return value;
    throw new Error(`${what} holds a ${kind}, which JSON cannot store. Return plain data.`);
  });
  return json === undefined ? undefined : JSON.parse(json);
}

/** A function of its own, so that a wait can tell from its stack that it was called from a `once`. */
async function insideOnce(fn: (context: OnceContext) => unknown, context: OnceContext) {
  return await fn(context);
}

function createOnce(session: Session) {
  const { start, signal, link } = session;
  const results = new Map<string, Promise<Json | undefined>>();

  async function runAndStore(name: string, fn: (context: OnceContext) => unknown) {
    const result = await insideOnce(fn, {
      idempotencyKey: uuidFrom(Buffer.from(name), start.taskId),
      signal,
    });
    const value = asStored(result, `The result of once("${name}")`);
    await link.call({ method: "emit", event: { type: "note", note: { kind: "once", name, value } } });
    return value;
  }

  return async (name: string, fn: (context: OnceContext) => unknown) => {
    if (typeof name !== "string" || !name || name.length > 200 || typeof fn !== "function")
      throw new Error("once takes a name of 1 to 200 characters, and a function.");
    const stored = findNote(start.transcript, "once", name);
    if (stored) return structuredClone(stored.value);
    if (link.messages.isClosed) return never();

    const result = results.get(name) ?? runAndStore(name, fn);
    results.set(name, result);
    const done = session.beginWork();
    try {
      return structuredClone(await result);
    } catch (error) {
      results.delete(name);
      throw error;
    } finally {
      done();
    }
  };
}

const msIn = { days: 86_400_000, hours: 3_600_000, minutes: 60_000, seconds: 1000 };

function timeOf(until: Duration | Date): Date {
  if (until instanceof Date) return until;
  const spans = Object.entries(until ?? {}).map(([unit, count]) => count * msIn[unit as keyof Duration]);
  const time = new Date(spans.reduce((sum, ms) => sum + ms, Date.now()));
  if (spans.length > 0 && !Number.isNaN(time.getTime())) return time;
  throw new Error(
    "sleep takes a Date, or a duration in days, hours, minutes and seconds, such as { hours: 2 }.",
  );
}

function createWaits(session: Session): Pick<Turn, "approve" | "ask" | "sleep"> {
  const { start, replay } = session;

  function wait(name: string, outcome: unknown): Promise<never> {
    // The step would wait for that `once` to finish, and the `once` for the step.
    if (new Error().stack?.includes(insideOnce.name))
      throw new Error("approve, ask and sleep cannot be called inside once. Call them from run.");
    return session.wait(name, checkYielded(outcome) as Outcome);
  }

  return {
    async approve(tool, given) {
      const input = asStored(given, `The input of approve("${tool}")`) ?? {};
      const callId = replay.keyFor(`approve:${digestOf([tool, input])}`);
      const decision = start.transcript.find((entry) => entry.kind === "approval" && entry.callId === callId);
      if (decision?.kind !== "approval")
        return wait(callId, { type: "await-approval", call: { callId, tool, input } });
      replay.pass(callId);
      return { approved: decision.approved, by: decision.by, reason: decision.reason };
    },
    async ask(asked) {
      const question = typeof asked === "string" ? [{ text: asked }] : asked;
      const name = replay.keyFor(`ask:${digestOf(question)}`);
      return replay.pass(name) ?? wait(name, { type: "ask", question });
    },
    async sleep(until) {
      const name = replay.keyFor("sleep");
      return replay.pass(name) ?? wait(name, { type: "sleep", until: timeOf(until) });
    },
  };
}

export function createTurn<Options>(session: Session, options: Options): Turn<Options> {
  const { start, signal, link, replay } = session;
  const { transcript, messages, acceptedOutputModes: accepted } = start;
  const once = createOnce(session);
  return {
    signal,
    // Not first, since V8 is slow to add fields to an object that began as a copy.
    ...start,
    ...createWaits(session),
    options,
    request: transcript.find((entry) => entry.kind === "message")?.message.parts ?? [],
    parts: messages.flatMap(({ parts }): Part[] => parts),
    once: once as Turn["once"],
    model: (request) => callModel(session, request),
    delegate(delegation) {
      const key = `${replay.since}:${replay.keyFor(digestOf(delegation))}`;
      return link.call({ method: "delegate", key, delegation });
    },
    accepts: (mediaType) => accepted.length === 0 || isAmong(mediaType, accepted),
    readBytes: async (file) => Buffer.from(await link.call({ method: "readBytes", file }), "base64"),
    readText: async (file) => file.text ?? (await link.call({ method: "readText", file })),
    earlierTasks: () => link.call({ method: "earlierTasks" }),
    referencedTasks: () => link.call({ method: "referencedTasks" }),
  };
}
