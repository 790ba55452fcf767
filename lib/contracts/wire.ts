import { z } from "zod";

/** A request's body, a reply's body, one server-sent event, or one WebSocket or gRPC message. */
export const wireFrame = z.object({
  direction: z.enum(["in", "out"]),
  /** Since the exchange began. */
  atMs: z.int(),
  /** As it was sent, but for credentials. */
  text: z.string(),
  truncated: z.boolean(),
  /** The bytes were not UTF-8, so each character of `text` stands for one of them. */
  encoding: z.literal("latin1").optional(),
});

const headers = z.record(z.string(), z.string());

/** One request and its reply, as the wire inspector saw them. Every credential in it is masked. */
export const wireRecord = z.object({
  kind: z.enum(["call", "card", "token"]),
  binding: z.enum(["http", "websocket", "grpc"]),
  method: z.string(),
  url: z.string(),
  requestHeaders: headers,
  /** An HTTP status, or for gRPC its own code. Null where there is none, or none yet. */
  status: z.int().nullable(),
  responseHeaders: headers,
  frames: z.array(wireFrame),
  /** How many were left out just before the last frame, to keep the record small. */
  droppedFrames: z.int(),
  /** Null while the exchange is open. */
  durationMs: z.int().nullable(),
  /** Likely mistakes of the caller, in plain words. */
  hints: z.array(z.string()),
  /** Repeats the request, or says which variable to set first. Null where curl cannot, or the body was not kept whole. */
  curl: z.string().nullable(),
});

export type WireFrame = z.infer<typeof wireFrame>;
export type WireRecord = z.infer<typeof wireRecord>;
