/** Reads a reply or a stream event of any version into one shape. It goes by what is there, not by what was asked. */
import { z } from "zod";
import type { Artifact, Json, JsonObject, Part } from "@/lib/content";
import { isJsonObject, withoutUndefined } from "@/lib/json";
import { taskStates, type TaskState } from "@/lib/task-state";
import { joinMessages } from "./join-messages";
import { fields, listOf, maybe, maybeId, maybeText } from "./loose";
import { RemoteError } from "./remote-error";

export interface Said {
  messageId?: string;
  isAgent: boolean;
  parts: Part[];
}

export interface Update {
  taskId?: string;
  contextId?: string;
  /** It is the whole task, not one change. */
  isSnapshot: boolean;
  /** It is a message by itself, which is the reply or one chunk of it. Its status is `working`. */
  isMessage: boolean;
  status?: { state: TaskState; parts: Part[]; messageId?: string };
  history: Said[];
  artifacts: Artifact[];
  append: boolean;
  lastChunk: boolean;
}

/** It came out of JSON.parse. */
const json = z.custom<Json>();
const metadata = maybe(z.custom<JsonObject>(isJsonObject));

const part = fields({
  text: maybe(z.string()),
  data: json.optional(),
  raw: maybe(z.string()),
  url: maybeText,
  filename: maybeText,
  mediaType: maybeText,
  file: maybe(fields({ name: maybeText, mimeType: maybeText, bytes: maybe(z.string()), uri: maybeText })),
  metadata,
}).transform(({ text, data, file, metadata, ...own }, context): Part => {
  const { raw = file?.bytes, url = file?.uri, filename = file?.name, mediaType = file?.mimeType } = own;
  const content = [{ text }, { raw }, { url }, { data }].find((each) => Object.values(each)[0] !== undefined);
  if (!content) context.addIssue("Has no content");
  // Saying that text is plain adds nothing, and would keep its chunks from being joined.
  const isPlain = text !== undefined && mediaType === "text/plain";
  return withoutUndefined({ ...content, filename, mediaType: isPlain ? undefined : mediaType, metadata });
});

const plainText = z.string().transform((text): Part => ({ text }));
const parts = listOf(z.union([plainText, part]));

const message = z.union([
  plainText.transform((only) => ({ messageId: undefined, role: undefined, parts: [only] })),
  fields({ messageId: maybeId, role: maybeText, parts }),
]);

const artifact = z.union([
  fields({
    artifactId: maybeId,
    name: maybeText,
    description: maybeText,
    metadata,
    parts: parts.refine((list) => list.length > 0),
  }),
  z.union([plainText, part]).transform((bare) => ({ artifactId: undefined, parts: [bare] })),
]);

const states = new Map<string, TaskState>([
  ...taskStates.map((state) => [state, state] as const),
  ...["complete", "done", "success", "succeeded", "finished"].map((word) => [word, "completed"] as const),
  ["cancelled", "canceled"],
  ["error", "failed"],
]);

/** A state that nobody knows, such as `pending` or `running`, is taken to mean that the work goes on. */
const state = z.string().transform((spelled): TaskState => {
  const word = spelled
    .trim()
    .toLowerCase()
    .replace(/^task_state_/, "")
    .replace(/[_ ]/g, "-");
  return states.get(word) ?? "working";
});

const body = fields({
  id: maybeId,
  taskId: maybeId,
  contextId: maybeId,
  sessionId: maybeId,
  status: maybe(
    z.union([
      state.transform((state) => ({ state, message: undefined })),
      fields({ state, message: maybe(message) }),
    ]),
  ),
  artifacts: listOf(artifact),
  artifact: maybe(artifact),
  append: maybe(z.boolean()),
  lastChunk: maybe(z.boolean()),
  kind: maybeText,
  role: maybeText,
  message: maybe(message),
  history: listOf(message),
  messages: listOf(message),
  error: maybe(z.union([z.string(), z.object({ message: z.string() }).transform(({ message }) => message)])),
  parts,
});

/** 1.0 wraps each kind of reply in a field of that name. */
const wrapped = fields({
  task: z.unknown().optional(),
  statusUpdate: z.unknown().optional(),
  artifactUpdate: z.unknown().optional(),
  message: z.unknown().optional(),
  status: z.unknown().optional(),
});

const isUser = (role = "") => /user/i.test(role);

/** What the agent has said since it was last spoken to. */
export const latestIn = (history: readonly Said[]) =>
  history.slice(history.findLastIndex(({ isAgent }) => !isAgent) + 1).map(({ parts }) => parts);

function statusOf(read: z.infer<typeof body>, state: TaskState, history: Said[]): Update["status"] {
  const said = read.status?.message ?? read.message;
  if (read.parts.length > 0) return { state, parts: isUser(read.role) ? [] : read.parts };
  if (said && !isUser(said.role)) return { state, parts: said.parts, messageId: said.messageId };
  // Some servers leave their question only in the history.
  const question = state === "input-required" ? joinMessages(latestIn(history)) : [];
  return { state, parts: read.error ? [{ text: read.error }] : question };
}

export function readUpdate(result: unknown): Update {
  const { task, statusUpdate, artifactUpdate, message, status } = wrapped.safeParse(result).data ?? {};
  const { data: read } = body.safeParse(
    status ? result : (task ?? statusUpdate ?? artifactUpdate ?? message ?? result),
  );
  const artifacts = read?.artifact ? [read.artifact] : (read?.artifacts ?? []);
  // A chunk may be empty, as when it only says that it is the last. So may a message.
  const isChunk = Boolean(artifactUpdate ?? read?.artifact) || read?.kind === "artifact-update";
  const isMessage = !read?.status && Boolean(read?.parts[0] ?? read?.role ?? read?.kind === "message");
  if (!read || !(isChunk || isMessage || read.status || artifacts.length > 0)) {
    throw new RemoteError("invalid-reply", "It is neither a task, an update nor a message.");
  }
  const isChange = isChunk || Boolean(statusUpdate) || read.kind === "status-update";
  // Artifacts that come with no status are all that there will be.
  const state = read.status?.state ?? (isChunk ? undefined : isMessage ? "working" : "completed");
  const history = [...read.history, ...read.messages].map(({ messageId, role = "", parts }) => ({
    messageId,
    isAgent: /agent|assistant/i.test(role),
    parts,
  }));
  return {
    // A message may name a task that the server never made.
    taskId: isMessage ? undefined : (read.taskId ?? read.id),
    contextId: read.contextId ?? read.sessionId,
    isSnapshot: !isChange && !isMessage,
    isMessage,
    status: state && statusOf(read, state, history),
    history,
    artifacts: artifacts.map((each, index) =>
      withoutUndefined({ ...each, artifactId: each.artifactId ?? String(index) }),
    ),
    append: read.append ?? false,
    lastChunk: read.lastChunk ?? !isChunk,
  };
}
