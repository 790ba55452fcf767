import { textOf, type Json, type JsonObject, type Part } from "@/lib/content";
import type { TaskResult } from "../../tasks/runtime";
import { mediaTypeOf } from "../media-types";

function describePart(part: Part): Json {
  if (part.text !== undefined) return part.text;
  if (part.data !== undefined) return part.data;
  return { file: part.filename ?? null, mediaType: mediaTypeOf(part) ?? null, url: part.url ?? null };
}

/** Another task's result as a model is told it. Files are named, and their bytes left out. */
export const describeTask = ({ taskId, state, statusParts, artifacts }: TaskResult): JsonObject => ({
  taskId,
  state,
  ...(statusParts.length > 0 && { message: textOf(statusParts) }),
  output: artifacts.flatMap(({ parts }) => parts.map(describePart)),
});
