import { expect, test } from "vitest";
import { foldTimeline } from "@/app/_timeline/fold";

const at = (second: number) => new Date(second * 1000).toISOString();
const logOf = (...entries) => entries.map((entry, index) => ({ seq: index + 1, at: at(index), ...entry }));
const artifact = (artifactId: string, text: string) => ({ artifactId, parts: [{ text }] });
const chunk = (id: string, text: string, append = false) => ({
  type: "artifact",
  artifact: artifact(id, text),
  append,
});
const [claimed, held, step, voided] = ["claimed", "held", "step", "voided"].map((type) => ({ type }));

test("chunks join the artifact that they belong to, and leave the log as it was", () => {
  const log = logOf(chunk("a", "Hello"), chunk("b", "Other"), chunk("a", " world", true));
  const before = structuredClone(log);
  expect(foldTimeline(log)).toMatchObject([
    { entry: { seq: 1, artifact: artifact("a", "Hello world") }, end: { seq: 3 } },
    { entry: { artifact: artifact("b", "Other") } },
  ]);
  expect(log).toEqual(before);
});

test("a result meets the latest call with its id, as models reuse ids", () => {
  const [call, result] = ["tool-call", "tool-result"].map((type) => ({ type, callId: "call_0" }));
  const moments = foldTimeline(logOf(call, result, call, result, call));
  expect(moments.map(({ entry, end }) => [entry.seq, end?.seq])).toEqual([
    [1, 2],
    [3, 4],
    [5, undefined],
  ]);
});

test("steps are numbered within their turn, and a model call lasts until its step ends", () => {
  const calls = foldTimeline(logOf(claimed, held, step, held, step, claimed, held)).filter(
    ({ entry }) => entry.type === "held",
  );
  expect(calls.map(({ turn, step, end }) => [turn, step, end?.seq])).toEqual([
    [1, 1, 3],
    [1, 2, 5],
    [2, 1, undefined],
  ]);
});

test("webhook attempts go between the events, which keep their order though a clock went back", () => {
  const log = logOf(
    { type: "opened", at: at(5) },
    { type: "claimed", at: at(4) },
    { type: "status", at: at(9) },
  );
  const attempts = [
    { id: "late", createdAt: at(12) },
    { id: "early", createdAt: at(7) },
  ];
  expect(foldTimeline(log, attempts).map(({ id }) => id)).toEqual(["1", "2", "early", "3", "late"]);
});

const backOff = { type: "queued", notBefore: at(60) };
const lost = (attempt: number) => ({ type: "recovered", decision: "resumed", attempt });
const outline = (rows) =>
  rows.map(({ entry, voided }) => `${entry.artifact?.parts[0].text ?? entry.type}${voided ? " (void)" : ""}`);

test("a hand-over leaves the turn and its steps as they were, and the next turn is a new one", () => {
  const rows = foldTimeline(logOf(claimed, held, step, { type: "queued" }, claimed, held, step, claimed));
  expect(rows.filter(({ entry }) => entry.type === "claimed")).toMatchObject([
    { turn: 1, step: 1 },
    { turn: 1, step: 2, goesOn: true },
    { turn: 2, step: 1 },
  ]);
  expect(rows.at(-1).goesOn).toBeUndefined();
});

test("a child that is awaited again after a hand-over keeps its row, and one that is called again gets another", () => {
  const child = { type: "child", childId: "c" };
  const rows = foldTimeline(
    logOf(claimed, child, { type: "queued" }, claimed, child, { ...child, receipt: {} }, child),
  );
  expect(rows.filter(({ entry }) => entry.type === "child")).toMatchObject([
    { entry: { seq: 2 }, end: { seq: 6 } },
    { entry: { seq: 7 } },
  ]);
});

test("only what an interrupted step had shown is void, each time, and its replacement is not", () => {
  const rows = foldTimeline(
    logOf(
      ...[claimed, held, chunk("a", "Paid"), step],
      ...[held, chunk("b", "Half"), lost(1), chunk("b", ""), voided, backOff],
      ...[claimed, held, lost(2), voided, backOff],
      ...[claimed, held, chunk("b", "Whole"), step],
    ),
  );
  expect(outline(rows)).toEqual([
    ...["claimed", "held", "Paid", "step"],
    ...["held (void)", "Half (void)", "recovered", "queued"],
    ...["claimed", "held (void)", "recovered", "queued"],
    ...["claimed", "held", "Whole", "step"],
  ]);
  expect(rows.at(-1)).toMatchObject({ turn: 1, step: 2 });
});

test("what a void step added to an earlier step's artifact is taken back from it", () => {
  const rows = foldTimeline(
    logOf(
      ...[claimed, chunk("a", "One"), step],
      ...[chunk("a", " tw", true), lost(1), chunk("a", "One"), voided, backOff],
      ...[claimed, chunk("a", " two", true), step],
    ),
  );
  expect(outline(rows).filter((text) => text.startsWith("One"))).toEqual(["One two"]);
});

test("an earlier turn's output is never void", () => {
  const rows = foldTimeline(
    logOf(claimed, chunk("a", "Kept"), { type: "recovered" }, claimed, held, lost(1), voided),
  );
  expect(outline(rows)).toEqual(["claimed", "Kept", "recovered", "claimed", "held (void)", "recovered"]);
});

test("metered calls that overlap are each one row, with their own charge and reply, and no crash voids them", () => {
  const entries = [
    { type: "claimed", version: 1 },
    { type: "held", callId: "a" },
    { type: "held", callId: "b" },
    { type: "model-reply", value: "B" },
    { type: "charged", callId: "b" },
    { type: "once", name: "send" },
    { type: "recovered" },
    { type: "charged", callId: "a", error: "Lost" },
    { type: "voided" },
  ].map((entry, index) => ({ seq: index + 1, at: "2030-01-01T00:00:00.000Z", ...entry }));
  expect(foldTimeline(entries).slice(1, 4)).toMatchObject([
    { entry: { callId: "a" }, end: { error: "Lost" }, voided: false },
    { entry: { callId: "b" }, reply: { value: "B" }, voided: false },
    { entry: { type: "once" }, voided: false },
  ]);
});
