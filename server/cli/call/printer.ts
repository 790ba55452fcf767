import { StreamResponse, TaskState, type Artifact, type Part, type TaskStatus } from "@a2a-js/sdk";
import { forTerminal, note, type OutputOptions } from "../output";

export interface Printer {
  print(event: StreamResponse): void;
  /** The task has ended, or has asked something. */
  atRest(): void;
}

function renderPart({ content, filename, mediaType }: Part): string {
  switch (content?.$case) {
    case "text":
      return content.value;
    case "data":
      return `${JSON.stringify(content.value, null, 2)}\n`;
    case "url":
      return `[${filename || "file"}: ${content.value}]\n`;
    case "raw":
      return `[${filename || "file"}: ${content.value.length} bytes of ${mediaType || "data"}, which --json shows]\n`;
    default:
      return "";
  }
}

const render = (parts: Part[] = []) => parts.map(renderPart).join("");

const stateName = (state: TaskState) =>
  TaskState[state].replace("TASK_STATE_", "").replace("_", "-").toLowerCase();

/** The answer goes to standard output, each character once, however often a stream starts over. */
function textPrinter(): Printer {
  const printed = new Map<string, string>();
  let writing: string | undefined;
  let midLine = false;
  let latest: { status: TaskStatus; taskId: string; contextId: string } | undefined;
  let lastNote = "";

  function endLine() {
    if (midLine) process.stdout.write("\n");
    midLine = false;
  }

  function show({ artifactId, parts }: Pick<Artifact, "artifactId" | "parts">, append = false) {
    const text = render(parts);
    const before = printed.get(artifactId) ?? "";
    const replaced = !append && !text.startsWith(before);
    const news = append || replaced ? text : text.slice(before.length);
    printed.set(artifactId, append ? before + text : text);
    if (!news) return;
    if (replaced || writing !== artifactId) endLine();
    process.stdout.write(process.stdout.isTTY ? forTerminal(news) : news);
    writing = artifactId;
    midLine = !news.endsWith("\n");
  }

  function noteOnce(text: string) {
    if (!text || text === lastNote) return;
    if (process.stdout.isTTY) endLine();
    note((lastNote = text));
  }

  function setStatus(taskId: string, { status, contextId }: { status?: TaskStatus; contextId: string }) {
    if (!status) return;
    latest = { status, taskId, contextId };
    const said = render(status.message?.parts);
    if (status.state === TaskState.TASK_STATE_WORKING) noteOnce(said);
    if (status.state === TaskState.TASK_STATE_AUTH_REQUIRED) noteOnce(said || "Waiting for approval…");
  }

  return {
    print({ payload }) {
      switch (payload?.$case) {
        case "task":
          payload.value.artifacts.forEach((artifact) => show(artifact));
          return setStatus(payload.value.id, payload.value);
        case "statusUpdate":
          return setStatus(payload.value.taskId, payload.value);
        case "artifactUpdate":
          return payload.value.artifact && show(payload.value.artifact, payload.value.append);
        case "message":
          return show({ artifactId: payload.value.messageId, parts: payload.value.parts });
        default:
      }
    },
    atRest() {
      const { state, message } = latest?.status ?? {};
      // Some agents give their whole answer in the last status.
      const isAnswer = state === TaskState.TASK_STATE_COMPLETED && printed.size === 0;
      if (isAnswer && message) show({ artifactId: message.messageId, parts: message.parts });
      endLine();
      if (!isAnswer && message) note(render(message.parts));
      if (!latest || state === TaskState.TASK_STATE_INPUT_REQUIRED) return;
      note(`${stateName(latest.status.state)}: task ${latest.taskId}, context ${latest.contextId}`);
    },
  };
}

const jsonPrinter: Printer = {
  print: (event) => console.log(JSON.stringify(StreamResponse.toJSON(event))),
  atRest() {},
};

export const createPrinter = ({ json }: OutputOptions) => (json ? jsonPrinter : textPrinter());
