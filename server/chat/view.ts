/** A task as its visitor sees it: what was said, in order, with files named rather than carried, and no metadata. */
import type { ChatEntry, ChatPart, ChatTask } from "@/lib/chat";
import { textOf, type Artifact, type Message, type Part } from "@/lib/content";
import { fileOf } from "../api/tasks/files";
import { fromDataUrl, UnreadableFile } from "../runtimes/files";
import { mediaTypeOf } from "../runtimes/media-types";
import type { Engine } from "../tasks/engine";
import { pausedAgain } from "../tasks/refusals";
import type { Task } from "../tasks/task";
import { notTakingMessages, stopNotices } from "./wording";

interface Said extends Omit<ChatEntry, "parts"> {
  parts: Part[];
}

const saidInMessage = ({ messageId, role, parts }: Message): Said => ({
  id: `message ${messageId}`,
  from: role === "ROLE_USER" ? "visitor" : "agent",
  parts,
});

const saidInArtifact = ({ artifactId, parts }: Artifact): Said => ({
  id: `artifact ${artifactId}`,
  from: "agent",
  parts,
});

/** What the engine says in the agent's name is for callers, and may speak of money. The page has words of its own. */
const tellsOfShortfall = (message?: Message) =>
  message?.role === "ROLE_AGENT" && textOf(message.parts).endsWith(pausedAgain);

function saidIn({ transcript, inbox, status, stop }: Task): Said[] {
  const notice = stop || status.state === "auth-required" ? status.message?.messageId : undefined;
  const said = transcript.flatMap((entry, index) => {
    if (entry.kind === "artifact") return saidInArtifact(entry.artifact);
    if (entry.kind !== "message") return [];
    const { message } = entry;
    const awaitedApproval = message.role === "ROLE_AGENT" && transcript[index + 1]?.kind === "approval";
    return message.messageId === notice || awaitedApproval || tellsOfShortfall(message)
      ? []
      : saidInMessage(message);
  });
  return [...said, ...inbox.map(saidInMessage)];
}

/** A browser opens no link to a data: URL, so it is offered as the file that it is. */
function asFile(part: Part): Part {
  try {
    return fromDataUrl(part);
  } catch (error) {
    if (error instanceof UnreadableFile) return { text: error.message };
    throw error;
  }
}

/** Loads all but the bytes of files. */
async function load({ files }: Engine, workspaceId: string, said: Said[]): Promise<Said[]> {
  const loaded = await files.withContent(workspaceId, said, {
    only: ["text", "data", "url", "filename", "mediaType"],
  });
  return loaded.map((each) => ({ ...each, parts: each.parts.map(asFile) }));
}

function showPart(part: Part): ChatPart {
  const { text, url, filename: name, data = null } = part;
  const file = fileOf(part);
  if (file) return { file: { ...file, name: name || "file", mediaType: mediaTypeOf(part) } };
  if (url !== undefined) return { url, name };
  return text === undefined ? { data } : { text };
}

const showEntry = ({ id, from, parts }: Said): ChatEntry => ({ id, from, parts: parts.map(showPart) });

export const progressOf = (message?: Message) => textOf(message?.parts ?? []).slice(0, 300) || undefined;

function noticeOf({ stop, status }: Task): string | undefined {
  if (stop) return stopNotices[stop.reason];
  return tellsOfShortfall(status.message) ? notTakingMessages : undefined;
}

export async function showTask(tasks: Engine, task: Task): Promise<ChatTask> {
  const { origin, status } = task;
  return {
    id: origin.id,
    state: status.state,
    entries: (await load(tasks, origin.workspaceId, saidIn(task))).map(showEntry),
    progress: status.state === "working" ? progressOf(status.message) : undefined,
    notice: noticeOf(task),
  };
}

export const showArtifact = async (tasks: Engine, workspaceId: string, artifact: Artifact) =>
  (await load(tasks, workspaceId, [saidInArtifact(artifact)])).map(showEntry)[0];

/** Only among what the visitor is shown: a tool's files are the owner's. */
export async function findFile(tasks: Engine, task: Task, fileId: string): Promise<Part | undefined> {
  const said = await load(tasks, task.origin.workspaceId, saidIn(task));
  return said.flatMap(({ parts }) => parts).find((part) => fileOf(part)?.id === fileId);
}
