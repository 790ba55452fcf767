/** A test case is plain data with no id and no default in it, so that a file has it as it was written. */
import { z } from "zod";
import { taskStates } from "../task-state";
import { label, microUsd } from "./fields";
import { defineRoutes, page, pageQuery, time, word } from "./route";

export const maxCases = 200;
export const defaultTimeoutSeconds = 300;
const maxSchemaLength = 20_000;

const filled = (most: number) => z.string().max(most).regex(/\S/, "Must not be empty");

const oneOrMore = (item: z.ZodString) =>
  z.union([item, z.array(item).min(1).max(20)], {
    error: "Must be text, or a list of texts. Put a number or true in quotes",
  });

export const asList = (given: string | string[] | undefined) => [given ?? []].flat();

/** A pattern is bare, or between slashes with flags, as in `/sorry/i`. Throws if it is no regular expression. */
export function toRegExp(pattern: string): RegExp {
  const [, source = pattern, flags] = /^\/(.+)\/([imsu]*)$/s.exec(pattern) ?? [];
  return new RegExp(source, flags);
}

const patterns = oneOrMore(filled(2000)).superRefine((given, context) => {
  try {
    asList(given).forEach(toRegExp);
  } catch (error) {
    context.addIssue({ code: "custom", message: (error as SyntaxError).message });
  }
});

export const expectation = z.strictObject({
  state: word(taskStates)
    .refine((state) => state !== "submitted" && state !== "working", "Must be a state that a task stops in")
    .optional()
    .describe("The state that the last task stops in. Where absent, completed."),
  contains: oneOrMore(filled(2000)).optional().describe("Text that the answer has, in this letter case."),
  lacks: oneOrMore(filled(2000)).optional().describe("Text that the answer has in no letter case."),
  matches: patterns.optional().describe("A regular expression, bare or as /pattern/i."),
  schema: z
    .record(z.string(), z.json())
    .refine(
      (schema) => JSON.stringify(schema).length <= maxSchemaLength,
      `Must be at most ${maxSchemaLength} characters as JSON`,
    )
    .optional()
    .describe("A JSON Schema for the answer's data, or for its text read as JSON."),
  calls: oneOrMore(label).optional().describe("Tools that the agent asks for."),
  neverCalls: oneOrMore(label).optional().describe("Tools that the agent does not ask for."),
  maxCostMicroUsd: microUsd.optional().describe("The most that a caller would pay for all of the case."),
  maxSeconds: z.number().positive("Must be more than 0").max(3600).optional(),
  rubric: filled(4000).optional().describe("What a good answer is, for a model to judge."),
});

export const caseFile = z
  .strictObject({
    name: z.string().max(1000).optional(),
    mediaType: z.string().trim().max(255).optional(),
    text: z.string().optional(),
    base64: z
      .string()
      .overwrite((typed) => typed.replace(/\s/g, ""))
      .regex(/^[\w+/-]*={0,2}$/, "Must be base64")
      .optional(),
    url: z.string().trim().min(1).optional(),
  })
  .refine(
    ({ text, base64, url }) => [text, base64, url].filter((each) => each !== undefined).length === 1,
    "Must have exactly one of text, base64 and url",
  );

const saysSomething = ({ message, data, files }: { message?: string; data?: unknown; files?: unknown }) =>
  message !== undefined || data !== undefined || files !== undefined;

/** A `berth.yaml` has a further way to give a file. */
function caseWith<File extends z.ZodType>(file: File) {
  const said = {
    message: z.string().optional(),
    data: z.json().optional().describe("Sent as a data part."),
    files: z.array(file).min(1).max(100).optional(),
  };
  const saidInFull = z.strictObject(said).refine(saysSomething, "Must have a message, data or files");
  return z
    .strictObject({
      name: label,
      ...said,
      conversation: z
        .array(z.union([z.string(), saidInFull]))
        .min(1)
        .max(50)
        .optional()
        .describe("In place of message: what the caller says, in order. The last answer is checked."),
      approve: oneOrMore(label)
        .optional()
        .describe("Tools that need approval, and get it. Others are denied."),
      timeoutSeconds: z.number().positive("Must be more than 0").max(3600).optional(),
      expect: expectation.optional(),
    })
    .superRefine((given, context) => {
      if (saysSomething(given) !== !!given.conversation) return;
      context.addIssue(
        given.conversation
          ? {
              code: "custom",
              path: ["conversation"],
              message: "Must not stand beside message, data or files",
            }
          : { code: "custom", path: ["message"], message: "Is required, unless there is a conversation" },
      );
    });
}

export const testCase = caseWith(caseFile);

/** All of one agent's. A case is known by its name. */
export const casesWith = <File extends z.ZodType>(file: File) =>
  z
    .array(caseWith(file))
    .max(maxCases)
    .superRefine((cases, context) => {
      for (const [index, { name }] of cases.entries()) {
        if (cases.findIndex((other) => other.name === name) < index)
          context.addIssue({ code: "custom", path: [index, "name"], message: "Is the name of another case" });
      }
    });

export const caseSummary = z.object({
  id: z.uuid(),
  agentId: z.uuid(),
  name: z.string(),
  /** The start of its first message. */
  preview: z.string(),
  messages: z.int(),
  files: z.int(),
  approve: z.array(z.string()),
  expect: expectation,
  /** The task that it was made from, whose erasure takes it along. */
  sourceTaskId: z.uuid().nullable(),
  changedAt: time,
});

export const caseRoutes = defineRoutes({
  listCases: {
    method: "GET",
    path: "/agents/{id}/cases",
    access: "viewer",
    summary: "An agent's test cases, all on one page",
    query: pageQuery,
    response: page(caseSummary),
  },
  createCase: {
    method: "POST",
    path: "/agents/{id}/cases",
    access: "member",
    summary: "Add a test case",
    body: testCase,
    response: caseSummary,
    status: 201,
  },
  saveTaskAsCase: {
    method: "POST",
    path: "/tasks/{id}/case",
    access: "member",
    summary: "Make a test case of what a task was sent",
    body: z.object({ name: label.optional(), expect: expectation.optional() }),
    response: caseSummary,
    status: 201,
  },
  getCase: {
    method: "GET",
    path: "/cases/{id}",
    access: "viewer",
    summary: "One test case, as it can be PUT back",
    response: testCase,
  },
  updateCase: {
    method: "PUT",
    path: "/cases/{id}",
    access: "member",
    summary: "Change a test case",
    body: testCase,
    response: caseSummary,
  },
  deleteCase: {
    method: "DELETE",
    path: "/cases/{id}",
    access: "member",
    summary: "Delete a test case with its results",
  },
});

export type CaseFile = z.infer<typeof caseFile>;
export type CaseSummary = z.infer<typeof caseSummary>;
export type Expectation = z.infer<typeof expectation>;
export type TestCase = z.infer<typeof testCase>;
export type Said = Pick<TestCase, "message" | "data" | "files">;

/** What the caller says, one entry for each message. */
export const messagesOf = ({ conversation, message, data, files }: Omit<TestCase, "name">): Said[] =>
  (conversation ?? [{ message, data, files }]).map((each) =>
    typeof each === "string" ? { message: each } : each,
  );
