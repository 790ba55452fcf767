/**
 * The official client refuses a whole list for one odd tool, and a whole result for one odd item or a broken
 * output schema. So replies are put into the shape that it wants before it reads them.
 */
import type { Result } from "@modelcontextprotocol/client";
import { z } from "zod";

const word = z.string().optional().catch(undefined);

const inputSchema = z
  .looseObject({
    $schema: word,
    // PHP writes an empty object as [], Go as null, and Rust "any value" as true.
    properties: z.record(z.string(), z.looseObject({}).catch({})).optional().catch(undefined),
    required: z.array(z.string()).optional().catch(undefined),
  })
  .catch({})
  .transform((schema) => ({
    ...Object.fromEntries(Object.entries(schema).filter(([, value]) => value != null)),
    type: "object",
  }));

/** Only what a model is shown. Without its output schema, no result is held to one. */
const tool = z
  .object({ name: z.string().min(1), title: word, description: word, inputSchema })
  .transform(({ name, title, description, inputSchema }) => ({
    name,
    description: description || title || "",
    inputSchema,
  }));

export function lenientResult(method: string, result: Result): Result {
  if (method === "tools/list") {
    const tools: unknown[] = Array.isArray(result.tools) ? result.tools : [];
    return {
      resultType: "complete",
      ttlMs: 0,
      cacheScope: "private",
      tools: tools.flatMap((listed) => tool.safeParse(listed).data ?? []),
      ...(!!result.nextCursor && { nextCursor: String(result.nextCursor) }),
    };
  }
  if (method === "tools/call" && (result.resultType ?? "complete") === "complete")
    return { resultType: "complete", content: [], asSent: result };
  return result;
}
