/** A method is an operation with a dialect's reader before it and its writer after it. */
import type { z } from "zod";
import { parse } from "../../core/errors";
import type { Call } from "../../callers/call";
import type { InFlight } from "../../callers/in-flight";
import type { EventStream } from "../../callers/operations/event-stream";
import type { StreamEvent } from "../../callers/operations/shown";

export interface Frame {
  /** The number of the event in its task's log. */
  id: number;
  result: unknown;
  final: boolean;
}

export interface Frames {
  /** Not to be called again after the final frame. Throws if the stream is cut. */
  next(): Promise<Frame>;
  close(): void;
}

export type Reply = { result: unknown } | { frames: Frames };

export interface Method {
  streams: boolean;
  run(call: Call, params: unknown): Promise<Reply>;
}

export const unary = <Schema extends z.ZodType, Result>(
  read: Schema,
  operation: (call: Call, request: z.output<Schema>) => Promise<Result>,
  write: (result: Result) => unknown,
): Method => ({
  streams: false,
  // It does not await, which would keep the parameters in memory for as long as the operation takes.
  run: async (call, params) =>
    operation(call, parse(read, params, "params")).then((result) => ({ result: write(result) })),
});

/** A dialect may need several frames for one event. */
type WriteEvent = (event: StreamEvent) => unknown[];

function framesOf(events: EventStream, write: WriteEvent, inFlight: InFlight): Frames {
  const pending: Frame[] = [];
  async function next(): Promise<Frame> {
    const frame = pending.shift();
    if (frame) return frame;
    // To ask for more is to say that the last has been sent.
    inFlight.release();
    const event = await events.next();
    write(event).forEach((result, index, all) =>
      pending.push({ id: event.seq, result, final: event.final && index === all.length - 1 }),
    );
    return next();
  }
  function close(): void {
    events.close();
    inFlight.release();
  }
  return { next, close };
}

export const streaming = <Schema extends z.ZodType>(
  read: Schema,
  operation: (call: Call, request: z.output<Schema>) => Promise<EventStream>,
  write: WriteEvent,
): Method => ({
  streams: true,
  run: async (call, params) => ({
    frames: framesOf(await operation(call, parse(read, params, "params")), write, call.inFlight),
  }),
});

/** Hands the frames on, each once the one before it has been taken, and keeps none while it waits. */
export async function relay(frames: Frames, send: (frame: Frame) => Promise<void>): Promise<void> {
  async function relayOne(): Promise<boolean> {
    const frame = await frames.next();
    await send(frame);
    return !frame.final;
  }
  try {
    while (await relayOne());
  } finally {
    frames.close();
  }
}
