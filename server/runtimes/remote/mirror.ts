import { isDeepStrictEqual as isSame } from "node:util";
import { appendChunk, type Artifact, type Part } from "@/lib/content";
import { hashToken } from "../../core/secrets";
import type { TranscriptEntry, RuntimeEvent } from "../../tasks/runtime";
import { asChunks } from "./join-messages";

/** What `theirs` has beyond `ours`, or undefined if it does not begin with it. */
function beyond(ours: Part[], theirs: Part[]): Part[] | undefined {
  const last = ours.length - 1;
  if (!isSame(ours.slice(0, last), theirs.slice(0, last))) return undefined;
  const rest = theirs.slice(ours.length);
  if (isSame(ours[last], theirs[last])) return rest;
  const [had, has] = [ours[last]?.text, theirs[last]?.text];
  return had !== undefined && has?.startsWith(had) ? [{ text: has.slice(had.length) }, ...rest] : undefined;
}

const plainTextOf = ({ parts: [first, ...rest], description, metadata }: Artifact) =>
  first && rest.length === 0 && Object.keys(first).length === 1 && !description && !metadata
    ? first.text
    : undefined;

/**
 * Berth's copy of a remote task's artifacts. It begins as what the transcript holds, so whatever
 * comes again, after a crash or with each poll, yields only what is new.
 */
export class Mirror {
  private readonly artifacts = new Map<string, Artifact>();
  /** Those that began in this step as text, whose further chunks the engine can join. */
  private readonly streaming = new Set<string>();

  constructor(transcript: readonly TranscriptEntry[]) {
    for (const entry of transcript) {
      if (entry.kind === "artifact") this.artifacts.set(entry.artifact.artifactId, entry.artifact);
    }
  }

  partsOf(artifactId: string): Part[] {
    return this.artifacts.get(artifactId)?.parts ?? [];
  }

  /** Changes when the content does, however that is cut into parts. */
  fingerprint(): string {
    const parts = [...this.artifacts.values()].flatMap(({ parts }) => parts);
    const content = parts.map(({ text, raw, url, data }) => text ?? raw ?? url ?? JSON.stringify(data));
    return hashToken(content.join("").trim()).slice(0, 12);
  }

  append(chunk: Artifact, lastChunk: boolean): RuntimeEvent[] {
    const { artifactId } = chunk;
    const ours = this.artifacts.get(artifactId);
    if (!ours) return this.set(chunk, lastChunk);
    this.artifacts.set(artifactId, appendChunk(ours, chunk));
    const text = this.streaming.has(artifactId) ? plainTextOf(chunk) : undefined;
    return [
      text === undefined
        ? { type: "artifact", artifact: chunk, append: true, lastChunk }
        : { type: "text", text, artifact: { artifactId } },
    ];
  }

  set(artifact: Artifact, lastChunk: boolean): RuntimeEvent[] {
    const { artifactId, name } = artifact;
    const ours = this.artifacts.get(artifactId);
    if (ours) {
      const [had, has] = [asChunks(ours.parts), asChunks(artifact.parts)];
      const rest = beyond(had, has);
      if (rest) return rest.length > 0 ? this.append({ artifactId, parts: rest }, lastChunk) : [];
      // A server's store may lag behind its stream.
      if (!lastChunk && beyond(has, had)) return [];
    }

    this.artifacts.set(artifactId, artifact);
    const text = ours || lastChunk ? undefined : plainTextOf(artifact);
    if (!text) return [{ type: "artifact", artifact, lastChunk }];
    this.streaming.add(artifactId);
    return [{ type: "text", text, artifact: { artifactId, name } }];
  }
}
