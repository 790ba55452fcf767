import type { JsonObject } from "@/lib/content";
import { LimitReached, type RuntimeEvent, type StepInput } from "../../tasks/runtime";
import type { Reply } from "./call-model";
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
  if (input.transcript.some((moment) => readMemo("invalid-answer", moment))) {
    throw new Error(`The model's answer does not match the output schema: ${read.problem}.`);
  }
  const correction = `That answer does not match the schema: ${read.problem}. Answer again, with JSON alone.`;
  yield memo("invalid-answer", { answer, correction });
  yield { type: "continue" };
}

/** Ends a step in which the model called no tool. */
export async function* conclude(
  { text, finishReason }: Reply,
  schema: JsonObject | undefined,
  input: StepInput,
): AsyncGenerator<RuntimeEvent> {
  const cutOff = `The answer was cut off at the agent's limit of ${input.agent.spec.maxOutputTokens} output tokens (maxOutputTokens).`;
  const isEmpty = !text.trim();

  if (finishReason === "content-filter") yield { type: "reject", reason: "The agent declined to answer." };
  else if (finishReason === "length" && (isEmpty || schema)) throw new LimitReached(cutOff);
  else if (finishReason === "length") yield { type: "complete", reply: [{ text: cutOff }] };
  else if (isEmpty) throw new Error("The model's answer is empty.");
  else if (schema) yield* concludeWithData(schema, text, input);
}
