import { create } from "xmlbuilder";
import { scoresOf, type TestRun } from "@/lib/contracts/test-runs";
import { failuresOf } from "./report";

/** A suite for each side. A case that was stopped counts as an error. */
export function junitOf(handle: string, run: TestRun): string {
  const root = create("testsuites", { encoding: "UTF-8" }, undefined, { invalidCharReplacement: "\ufffd" });
  for (const { side, score } of scoresOf(run)) {
    const classname = `${handle}.${side}`;
    const counts = { tests: score.total, failures: score.failed, errors: score.canceled };
    const suite = root.element("testsuite", { name: classname, ...counts });
    for (const { name, [side]: result } of run.cases) {
      if (!result) continue;
      const test = suite.element("testcase", { classname, name, time: result.durationMs / 1000 });
      if (result.verdict !== "passed") {
        const reasons = failuresOf(result);
        const tag = result.verdict === "failed" ? "failure" : "error";
        test.element(tag, { message: reasons[0] ?? "It was stopped." }).text(reasons.join("\n"));
      }
      test.element("system-out").text(result.answer);
    }
  }
  return `${root.end({ pretty: true })}\n`;
}
