/** What the server and a reader's process say to each other: one job, and one reply. */

export type Format = "Word" | "Excel" | "PDF";

export interface Limits {
  unpackedMiB: number;
  memoryMiB: number;
  characters: number;
  seconds: number;
}

export interface Job {
  format: Format;
  bytes: Buffer;
  limits: Limits;
  /** The folder of PDF.js's character maps. */
  cMaps: string;
}

export type Problem = "damaged" | "locked" | "old" | "empty" | "unpacked" | "memory" | "characters" | "time";

export type Reply = { text: string } | { problem: Problem };
