/** Callers that do what the manual tells them to: retry the same message, and resume a stream by its last id. */
import { setTimeout as sleep } from "node:timers/promises";
import { answerOf, userMessage, type Caller } from "../support/caller";
import type { ModelRequest, ModelScript } from "../support/model-server";

export const answerFor = (prompt: string) =>
  Array.from({ length: 8 }, (_, i) => `[${prompt} ${i}]`.padEnd(150, "."));

/** Every model call reports this, and so costs 26. */
export const usage = { input: 10, output: 8 };

/** The job that a model call is for, and which of its calls it is. */
export function callOf({ body: { messages } }: ModelRequest) {
  const { content } = messages.find(({ role }) => role === "user");
  return { prompt: content[0].text ?? content, isFirst: messages.at(-1).role === "user" };
}

/** Streams each answer over a fifth of a second, so that faults land in the middle of turns. */
export const script: ModelScript = (request) => {
  const { prompt, isFirst } = callOf(request);
  if (isFirst && prompt.startsWith("ask"))
    return { usage, toolCalls: [{ name: "ask_caller", input: { question: "Which?" } }] };
  if (isFirst && prompt.startsWith("delegate"))
    return { usage, toolCalls: [{ name: "agent_child", input: { message: `child of ${prompt}` } }] };
  async function* slowly() {
    for (const chunk of answerFor(prompt)) yield await sleep(25, chunk);
  }
  return { usage, text: slowly() };
};

const isOver = (state: string) => !/SUBMITTED|WORKING/.test(state);

export interface Job {
  prompt: string;
  onCrash: "fail" | "resume";
  /** Its agent is a module in a connector, rather than a model. */
  isConnected: boolean;
  /** Set once Berth has acknowledged the task. */
  taskId?: string;
  /** The state and the text that the caller was shown last. */
  state?: string;
  text?: string;
  file?: string;
  resumes: number;
  problems: string[];
}

export function createCallers(pick: (job: Job) => Caller) {
  /** Only a lost connection or a 503 is tried again. Any other answer is Berth's word. */
  async function persist(job: Job, attempt: (client: Caller) => Promise<unknown>) {
    for (const deadline = Date.now() + 120_000; ; await sleep(200)) {
      try {
        return await attempt(pick(job));
      } catch (error) {
        const passing =
          typeof error.code !== "number" ||
          error.status === 503 ||
          /shutting down|its database/.test(error.message);
        if (!passing || Date.now() > deadline) throw error;
      }
    }
  }

  function note(job: Job, task) {
    if (job.taskId && job.taskId !== task.id) job.problems.push(`a retry got task ${task.id}`);
    Object.assign(job, { taskId: task.id, state: task.status.state, text: answerOf(task) });
  }

  async function send(job: Job, message, configuration?) {
    note(job, (await persist(job, (client) => client.call("SendMessage", { message, configuration }))).task);
  }

  async function poll(job: Job) {
    for (const deadline = Date.now() + 120_000; !isOver(job.state); await sleep(100)) {
      if (Date.now() > deadline) throw new Error("it is stuck");
      note(job, await persist(job, (client) => client.getTask(job.taskId)));
    }
  }

  /** A replica that is draining may answer a blocking send with the task as it stands. */
  const sendAndWait = (job: Job, message) => send(job, message).then(() => poll(job));

  return {
    block: (job: Job) => sendAndWait(job, userMessage(job.prompt)),

    delegate: (job: Job) => sendAndWait(job, userMessage(job.prompt)),

    /** Jobs that are near each other send the same file. */
    file(job: Job) {
      job.file = Buffer.alloc(20_000, job.prompt.slice(0, -2)).toString("base64");
      const parts = [{ text: job.prompt }, { raw: job.file, mediaType: "image/png" }];
      return sendAndWait(job, userMessage("", { parts }));
    },

    poll: (job: Job) => send(job, userMessage(job.prompt), { returnImmediately: true }).then(() => poll(job)),

    async ask(job: Job) {
      await sendAndWait(job, userMessage(job.prompt));
      if (job.state !== "TASK_STATE_INPUT_REQUIRED") return;
      await sendAndWait(job, userMessage("That one", { taskId: job.taskId }));
    },

    async cancel(job: Job) {
      await send(job, userMessage(job.prompt), { returnImmediately: true });
      await sleep(80);
      const tooLate = (error) => (error.code === -32002 ? undefined : Promise.reject(error));
      await persist(job, (client) => client.cancel(job.taskId).catch(tooLate));
      await poll(job);
    },

    /** Hangs up once on purpose, besides whenever a fault does it, and goes on wherever it gets through. */
    async stream(job: Job) {
      const message = userMessage(job.prompt);
      let lastId: string | undefined;
      while (!job.state || !isOver(job.state)) {
        await persist(job, async (client) => {
          const resuming = lastId !== undefined;
          for await (const event of resuming
            ? client.subscribe(job.taskId, lastId)
            : client.stream("SendStreamingMessage", { message })) {
            if (event.task && resuming) {
              job.resumes++;
              if (answerOf(event.task) !== job.text)
                job.problems.push("a resumed stream began with other text");
            } else if (event.task) note(job, event.task);
            else if (event.artifactUpdate) {
              // A task here has one artifact, so a chunk that is not appended replaces all.
              const { artifact, append } = event.artifactUpdate;
              job.text = (append ? job.text : "") + answerOf({ artifacts: [artifact] });
            }
            job.state = (event.task ?? event.statusUpdate)?.status.state ?? job.state;
            lastId = event.id;
            if (job.text && job.resumes === 0) return;
          }
        });
      }
    },
  };
}
