/** What the tasks of one result came to. */
import { BerthError } from "../core/errors";
import { allButRaw } from "../files/refs";
import type { Engine } from "../tasks/engine";
import type { Task } from "../tasks/task";
import { artifactsOf, receiptOf } from "../tasks/view";
import type { Observed } from "./checks";

/** Of these, the ones that exist: a child is named before it is stored, and an earlier task may be gone. */
export async function loadTasks(tasks: Engine, workspaceId: string, ids: string[]): Promise<Task[]> {
  const unlessGone = (error: unknown) =>
    error instanceof BerthError && error.code === "task-not-found" ? [] : Promise.reject(error);
  return (await Promise.all(ids.map((id) => tasks.get({ workspaceId }, id).catch(unlessGone)))).flat();
}

export async function withDescendants(tasks: Engine, roots: Task[]): Promise<Task[]> {
  const all = [...roots];
  for (const { origin, children } of all)
    all.push(...(await loadTasks(tasks, origin.workspaceId, Object.keys(children))));
  return all;
}

const toolsOf = ({ transcript, awaitedCall }: Task) =>
  [...transcript.filter((entry) => entry.kind === "tool-call"), ...(awaitedCall ? [awaitedCall] : [])].map(
    ({ tool }) => tool,
  );

/** What followed the caller's last message. A task that then only added to its artifacts answers with all of them. */
function answerOf(task: Task) {
  const { transcript, status } = task;
  const asked = transcript.findLastIndex(
    (entry) => entry.kind === "message" && entry.message.role === "ROLE_USER",
  );
  const since = artifactsOf({ transcript: transcript.slice(asked) });
  const artifacts = since.length === 0 && !status.message ? artifactsOf(task) : since;
  return [...artifacts, ...(status.message ? [status.message] : [])];
}

export async function observe(tasks: Engine, earlier: Task[], last: Task): Promise<Observed> {
  const all = [...earlier, last];
  const sum = (of: (task: Task) => number) => all.reduce((total, task) => total + of(task), 0);
  const answer = await tasks.files.withContent(last.origin.workspaceId, answerOf(last), { only: allButRaw });
  return {
    state: last.status.state,
    cause: last.stop?.cause,
    answer: answer.flatMap(({ parts }) => parts),
    tools: (await withDescendants(tasks, all)).flatMap(toolsOf),
    costMicroUsd: sum((task) => receiptOf(task).costMicroUsd),
    durationMs: sum(({ status, origin }) =>
      Math.max(0, Date.parse(status.at) - Date.parse(origin.createdAt)),
    ),
  };
}
