/** A test case as its dialog holds it: every list as a list, and null for what is unset. */
import { asList, messagesOf, type CaseFile, type Expectation, type TestCase } from "@/lib/contracts/cases";

const lists = ["contains", "lacks", "matches", "calls", "neverCalls"] as const;

/** Not Json, whose recursion is too deep for the form library's path types. */
export interface SaidForm {
  message: string;
  data?: unknown;
  files: CaseFile[];
}

export const expectationForm = ({ state = "completed", ...expect }: Expectation = {}): Record<
  string,
  unknown
> => ({
  state,
  schema: null,
  maxCostMicroUsd: null,
  maxSeconds: null,
  rubric: null,
  ...expect,
  ...Object.fromEntries(lists.map((name) => [name, asList(expect[name])])),
});

export const caseForm = (given: TestCase = { name: "", message: "" }) => ({
  name: given.name,
  said: messagesOf(given).map(({ message = "", data, files = [] }): SaidForm => ({ message, data, files })),
  approve: asList(given.approve),
  timeoutSeconds: given.timeoutSeconds ?? null,
  expect: expectationForm(given.expect),
});

/** As a person would write it in a file: one item stands alone, and what is unset is left out. */
const plainly = (value: unknown) =>
  Array.isArray(value) && value.length <= 1 ? value[0] : (value ?? undefined);

export function expectationOf({ state, ...rest }: Record<string, unknown>): Expectation | undefined {
  const fields = Object.entries({ state: state === "completed" ? null : state, ...rest })
    .map(([name, value]) => [name, plainly(value)])
    .filter(([, value]) => value !== undefined);
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

const saidOf = ({ message, data, files }: SaidForm) => ({
  message: message || undefined,
  data,
  files: files.length > 0 ? files : undefined,
});

export function caseOf({ name, said, approve, timeoutSeconds, expect }: ReturnType<typeof caseForm>) {
  const messages = said.map(saidOf);
  const conversation = messages.map(
    (each) => (each.data === undefined && !each.files && each.message) || each,
  );
  return {
    name,
    ...(messages.length === 1 ? messages[0] : { conversation }),
    approve: plainly(approve),
    timeoutSeconds: timeoutSeconds ?? undefined,
    expect: expectationOf(expect),
  } as TestCase;
}
