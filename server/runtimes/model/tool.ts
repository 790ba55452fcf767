import type { JSONSchema7 } from "@ai-sdk/provider";
import { z } from "zod";
import type { Json } from "@/lib/content";
import type { Outcome, StepInput, ToolResult } from "../../tasks/runtime";

/** Something that a model may call. */
export interface Tool {
  name: string;
  description: string;
  inputSchema: JSONSchema7;
  needsApproval?: boolean;
  /** What a call with this input comes to. Nothing happens until `run` is called. */
  plan(input: Json): Plan;
}

/** Whoever is given tools: a step, or a test that only shows them to the model. */
export interface ToolUser extends Pick<StepInput, "delegate"> {
  workspaceId: string;
  /** The model has yet to hear what became of its last calls, so a server that is away fails no task. */
  isMidTurn?: boolean;
}

/** A name in the characters that every provider takes. The default length leaves room for a suffix. */
export const plainName = (name: string, length = 60) =>
  name
    .replace(/[^\w-]/g, "_")
    .replace(/^(?![a-z_])/i, "_")
    .slice(0, length);

/** A call ends the step, is work to do, or has its result at once. */
export type Plan =
  | { outcome: Outcome }
  | {
      run(traceHeaders: Record<string, string>, callId: string): Promise<ToolResult>;
      /** Run again under the same id, it finds its work rather than doing it twice. */
      isIdempotent?: boolean;
    }
  | { result: ToolResult };

export const refusal = (output: string): Plan => ({ result: { output, isError: true } });

/** The schema and the plan of a tool whose input Berth itself checks. */
export function withInput<Input>(schema: z.ZodType<Input>, plan: (input: Input) => Plan) {
  const { $schema: _, ...inputSchema } = z.toJSONSchema(schema, { target: "draft-7", io: "input" });
  return {
    inputSchema: inputSchema as JSONSchema7,
    plan(input: Json) {
      const { data, error } = schema.safeParse(input);
      return error ? refusal(`The arguments are wrong: ${z.prettifyError(error)}`) : plan(data);
    },
  };
}
