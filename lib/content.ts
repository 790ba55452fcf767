/** What callers and agents say to each other. The shapes are those of A2A 1.0's JSON. */

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
export type JsonObject = Record<string, Json>;

/** Has exactly one of `text`, `raw` (base64), `url` and `data`. */
export interface Part {
  text?: string;
  raw?: string;
  url?: string;
  data?: Json;
  filename?: string;
  mediaType?: string;
  metadata?: JsonObject;
}

export interface Message {
  messageId: string;
  role: "ROLE_USER" | "ROLE_AGENT";
  parts: Part[];
  metadata?: JsonObject;
  extensions?: string[];
  referenceTaskIds?: string[];
}

export interface Artifact {
  artifactId: string;
  name?: string;
  description?: string;
  parts: Part[];
  metadata?: JsonObject;
}

/** The end user that a call is made for, and the agents that it has passed through, nearest last. */
export interface Identity {
  subject: string;
  actors: string[];
}

export const textOf = (parts: readonly Part[]) =>
  parts
    .map(({ text }) => text)
    .filter((text) => text != null)
    .join("\n");

const isPlainText = (part: Part) => part.text !== undefined && Object.keys(part).length === 1;

/** Adds a chunk to an artifact. Plain text runs on from the text before it, so a streamed answer is one part. */
export function appendChunk(artifact: Artifact, chunk: Artifact): Artifact {
  const last = artifact.parts.at(-1);
  const [first, ...rest] = chunk.parts;
  const parts =
    last?.text !== undefined && first && isPlainText(first)
      ? [...artifact.parts.slice(0, -1), { ...last, text: last.text + first.text }, ...rest]
      : [...artifact.parts, ...chunk.parts];
  return { ...artifact, ...chunk, parts };
}
