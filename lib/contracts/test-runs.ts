import { z } from "zod";
import { taskStates } from "../task-state";
import { maxCases } from "./cases";
import { id, label } from "./fields";
import { amount, defineRoutes, page, pageQuery, time, word } from "./route";

const sides = ["live", "draft"] as const;

const judge = z.object({ providerId: id, model: label });

const runInput = z.object({
  /** Where absent, the live version and the draft, if there is one. */
  only: word(sides).optional(),
  /** Where absent, all. */
  caseIds: z.array(id).min(1).max(maxCases).optional(),
  /** The model that judges rubrics. Where absent, the agent's own. */
  judge: judge.optional(),
});

const check = z.object({
  /** What was expected, as a sentence. */
  name: z.string(),
  passed: z.boolean(),
  detail: z.string().optional(),
  /** The model whose opinion this is. */
  judgedBy: z.string().optional(),
});

const findings = z.object({
  state: z.enum(taskStates).nullable(),
  /** The start of the last answer. */
  answer: z.string(),
  durationMs: z.int(),
  checks: z.array(check),
});

const result = findings.extend({
  verdict: z.enum(["waiting", "running", "passed", "failed", "canceled"]),
  /** Of the last message. */
  taskId: z.uuid().nullable(),
  costMicroUsd: amount,
});

const score = z.object({
  /** The live version's number, or the draft's revision. */
  version: z.int(),
  total: z.int(),
  passed: z.int(),
  failed: z.int(),
  canceled: z.int(),
  costMicroUsd: amount,
});

const runSummary = z.object({
  id: z.uuid(),
  agentId: z.uuid(),
  startedBy: z.string(),
  createdAt: time,
  hasEnded: z.boolean(),
  live: score.nullable(),
  draft: score.nullable(),
});

const run = runSummary.extend({
  cases: z.array(
    z.object({
      id: z.uuid(),
      name: z.string(),
      /** The case has been edited since. */
      hasChanged: z.boolean(),
      live: result.nullable(),
      draft: result.nullable(),
    }),
  ),
});

export const testRunRoutes = defineRoutes({
  startTestRun: {
    method: "POST",
    path: "/agents/{id}/test-runs",
    access: "member",
    summary: "Run an agent's test cases on its live version and its draft; warns of real tools",
    body: runInput,
    response: run,
    status: 201,
    warns: true,
  },
  listTestRuns: {
    method: "GET",
    path: "/agents/{id}/test-runs",
    access: "viewer",
    summary: "An agent's latest runs, newest first",
    query: pageQuery,
    response: page(runSummary),
  },
  getTestRun: {
    method: "GET",
    path: "/test-runs/{id}",
    access: "viewer",
    summary: "One run, case by case",
    response: run,
  },
  cancelTestRun: {
    method: "POST",
    path: "/test-runs/{id}/cancel",
    access: "member",
    summary: "Stop a run, and cancel its tasks",
    response: run,
  },
});

export type Side = (typeof sides)[number];
export type Judge = z.infer<typeof judge>;
export type RunInput = z.infer<typeof runInput>;
export type Check = z.infer<typeof check>;
export type Findings = z.infer<typeof findings>;
export type TestResult = z.infer<typeof result>;
export type Score = z.infer<typeof score>;
export type TestRunSummary = z.infer<typeof runSummary>;
export type TestRun = z.infer<typeof run>;

/** The sides that a run has, each with a name such as "Draft 2" or "Version 3". */
export const scoresOf = (run: TestRunSummary) =>
  sides.flatMap((side) => {
    const score = run[side];
    return score ? { side, score, name: `${side === "draft" ? "Draft" : "Version"} ${score.version}` } : [];
  });
