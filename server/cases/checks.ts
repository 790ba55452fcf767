/** What a case expects, against what happened. */
import type { Part } from "@/lib/content";
import { asList, toRegExp, type Expectation } from "@/lib/contracts/cases";
import type { Check } from "@/lib/contracts/test-runs";
import { formatMicroUsd } from "@/lib/money";
import type { TaskState } from "@/lib/task-state";
import { readAnswer } from "../runtimes/model/structured-output";
import { withinTimeLimit } from "../runtimes/time-limit";
import { namesTool } from "./real-tools";

export interface Observed {
  state: TaskState;
  /** Why the task stopped, as only its owner is told. */
  cause?: string;
  answer: Part[];
  /** The names of the tools that were asked for, child tasks' included. */
  tools: string[];
  costMicroUsd: number;
  durationMs: number;
}

/** Data counts as its JSON, and a file as its name. */
export const answerText = (parts: Part[]) =>
  parts
    .map(
      ({ text, data, filename }) =>
        text ?? (data === undefined ? `[${filename ?? "A file"}]` : JSON.stringify(data)),
    )
    .join("\n");

/** The same words may come with other line ends, or with their accents as marks of their own. */
const plain = (text: string) => text.normalize().replace(/\r\n?/g, "\n");

const check = (name: string, passed: boolean, detail?: string): Check => ({
  name,
  passed,
  ...(!passed && { detail }),
});

async function checkSchema(schema: NonNullable<Expectation["schema"]>, answer: Part[]): Promise<Check> {
  const withData = answer.find(({ data }) => data !== undefined);
  const read = await readAnswer(schema, answerText(withData ? [withData] : answer));
  return check("Fits the schema", "data" in read, "problem" in read ? `No: ${read.problem}.` : undefined);
}

export const checkState = ({ state: wanted = "completed" }: Expectation, { state, cause }: Observed) =>
  check(`Stops as ${wanted}`, state === wanted, `It is ${state}${cause ? `: ${cause}` : "."}`);

/** All but the state and the rubric. Throws if a pattern takes too long. */
export async function checkAnswer(expect: Expectation, seen: Observed): Promise<Check[]> {
  const { schema, maxCostMicroUsd, maxSeconds } = expect;
  const { tools, costMicroUsd } = seen;
  const text = plain(answerText(seen.answer));
  const seconds = seen.durationMs / 1000;
  const called = `It asked for ${[...new Set(tools)].join(", ") || "no tool"}.`;
  const matches = (pattern: string) =>
    withinTimeLimit(`The pattern ${pattern}`, () => toRegExp(pattern).test(text));
  return [
    ...asList(expect.contains).map((words) => check(`Contains “${words}”`, text.includes(plain(words)))),
    ...asList(expect.lacks).map((words) =>
      check(`Lacks “${words}”`, !text.toLowerCase().includes(plain(words).toLowerCase())),
    ),
    ...asList(expect.matches).map((pattern) => check(`Matches ${pattern}`, matches(pattern))),
    schema && (await checkSchema(schema, seen.answer)),
    ...asList(expect.calls).map((tool) => check(`Calls ${tool}`, namesTool(tools, tool), called)),
    ...asList(expect.neverCalls).map((tool) => check(`Never calls ${tool}`, !namesTool(tools, tool), called)),
    maxCostMicroUsd !== undefined &&
      check(
        `Costs at most ${formatMicroUsd(maxCostMicroUsd)}`,
        costMicroUsd <= maxCostMicroUsd,
        `It cost ${formatMicroUsd(costMicroUsd)}.`,
      ),
    maxSeconds !== undefined &&
      check(`Takes at most ${maxSeconds} s`, seconds <= maxSeconds, `It took ${seconds} s.`),
  ].filter((each) => !!each);
}
