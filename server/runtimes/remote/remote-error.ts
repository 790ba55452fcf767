/** What can be wrong with a remote agent. Servers say these things in many ways; the owner is told in one. */
export type RemoteProblem =
  | "unreachable"
  | "unauthorized"
  | "no-card"
  /** The request was turned away before any work began, so it may be sent again in another form. */
  | "not-understood"
  | "unsupported-content"
  | "unknown-task"
  | "invalid-reply"
  | "broke-off"
  | "moved"
  | "failed";

const headlines: Record<RemoteProblem, string> = {
  unreachable: "The remote agent cannot be reached",
  unauthorized: "The remote agent refused Berth's credentials",
  "no-card": "No Agent Card was found",
  "not-understood": "The remote agent did not understand the request",
  "unsupported-content": "The remote agent does not take this content",
  "unknown-task": "The remote agent no longer knows the task",
  "invalid-reply": "The remote agent's reply is not A2A",
  "broke-off": "The remote agent's answer broke off",
  moved: "The remote agent's address was changed during the task",
  failed: "The remote agent failed",
};

/** Python says what happened at the end of a trace, and other languages at the start. */
export function withoutStackTrace(text: string): string {
  const python = text.search(/Traceback \(most recent call last\)/);
  if (python >= 0) return text.slice(0, python) + text.trimEnd().split("\n").at(-1);
  return text.replace(/\n(\s+at |goroutine \d).*/s, "");
}

export class RemoteError extends Error {
  constructor(
    readonly problem: RemoteProblem,
    detail: string,
  ) {
    super(`${headlines[problem]}: ${withoutStackTrace(detail).replace(/\s+/g, " ").trim().slice(0, 500)}`);
  }
}

export const isProblem = (error: unknown, ...problems: RemoteProblem[]): error is RemoteError =>
  error instanceof RemoteError && problems.includes(error.problem);

const byRpcCode: Record<number, RemoteProblem> = {
  [-32600]: "not-understood",
  [-32601]: "not-understood",
  [-32602]: "not-understood",
  [-32001]: "unknown-task",
  [-32004]: "not-understood",
  [-32005]: "unsupported-content",
  [-32009]: "not-understood",
};

const byWording: [RegExp, RemoteProblem][] = [
  [/CONTENT_TYPE_NOT_SUPPORTED/, "unsupported-content"],
  [/task.{0,60}not.found|(unknown|no such) task|任务不存在/i, "unknown-task"],
  [
    /method not (found|supported)|(unknown|unsupported|invalid) method|streaming (is )?not supported|不支持的方法|未知方法/i,
    "not-understood",
  ],
];

function byStatus(status: number): RemoteProblem {
  if ([429, 502, 503, 504].includes(status)) return "unreachable";
  return [400, 404, 405, 406, 415, 422, 501].includes(status) ? "not-understood" : "failed";
}

export function classify(status: number, code: number | undefined, text: string): RemoteProblem {
  if (status === 401 || status === 403) return "unauthorized";
  const worded = byWording.find(([wording]) => wording.test(text.slice(0, 2000)))?.[1];
  return byRpcCode[code ?? 0] ?? worded ?? byStatus(status);
}
