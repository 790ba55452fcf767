import type { JsonObject } from "@/lib/content";
import { LimitReached, type RuntimeEvent, type StepInput } from "../../tasks/runtime";
import type { Reply } from "./reply";
import { memo, readMemo } from "./conversation";
import { readAnswer } from "./structured-output";

/** A model gets one chance in a task to mend an answer that does not match the schema. */
async function* concludeWithData(
  schema: JsonObject,
  answer: string,
  input: StepInput,
): AsyncGenerator<RuntimeEvent> {
  const read = await readAnswer(schema, answer);
  if ("data" in read) {
    const parts = [{ data: read.data, mediaType: "application/json" }];
    yield { type: "artifact", artifact: { name: "answer", parts }, lastChunk: true };
    return;
  }
  if (input.transcript.some((entry) => readMemo("invalid-answer", entry))) {
    throw new Error(`The model's answer does not match the output schema: ${read.problem}.`);
  }
  const correction = `That answer does not match the schema: ${read.problem}. Answer again, with JSON alone.`;
  yield memo("invalid-answer", { answer, correction });
  yield { type: "continue" };
}

const limitOf = (maxOutputTokens: number) =>
  `the agent's limit of ${maxOutputTokens} output tokens (maxOutputTokens)`;

/** How the notice begins that marks an answer which was kept although it is not whole. */
export const cutOffNotice = "The answer was cut off at";

/** Throws for a reply that nothing can be done with. Asking again would only end the same way. */
export function requireUsable(reply: Reply, maxOutputTokens: number, needsWhole: boolean): void {
  const isEmpty = !reply.text.trim();
  const limit = limitOf(maxOutputTokens);
  if (reply.ending === "finished" && isEmpty && !reply.hasCalls)
    throw new Error("The model's answer is empty.");
  if (reply.ending !== "length") return;
  if (reply.hasCalls) throw new LimitReached(`A tool call was cut off at ${limit}. Its owner can raise it.`);
  if (isEmpty) {
    throw new LimitReached(
      `The model reached ${limit} before it began to answer. Its owner can raise that, or lower the reasoning effort (reasoningEffort).`,
    );
  }
  if (needsWhole) throw new LimitReached(`The answer was cut off at ${limit}.`);
}

/** Ends a step in which the model called no tool. */
export async function* conclude(
  { text, ending }: Reply,
  schema: JsonObject | undefined,
  input: StepInput,
): AsyncGenerator<RuntimeEvent> {
  if (schema) return yield* concludeWithData(schema, text, input);
  const cutOff = `${cutOffNotice} ${limitOf(input.agent.spec.maxOutputTokens)}.`;
  if (ending === "length") yield { type: "complete", reply: [{ text: cutOff }] };
}
