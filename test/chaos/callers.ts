/** Callers that do what the manual tells them to: retry the same message, and resume a stream by its last id. */
import { setTimeout as sleep } from "node:timers/promises";
import { answerOf, streamedText, userMessage, type Caller } from "../support/caller";
import type { ModelScript } from "../support/model-server";

export const answerFor = (prompt: string) =>
  Array.from({ length: 8 }, (_, i) => `[${prompt} ${i}]`.padEnd(150, "."));

/** Streams each answer over a fifth of a second, so that faults land in the middle of turns. */
export const script: ModelScript = ({ lastText }) => {
  if (lastText.startsWith("ask"))
    return { toolCalls: [{ name: "ask_caller", input: { question: "Which?" } }] };
  async function* slowly() {
    for (const chunk of answerFor(lastText)) yield await sleep(25, chunk);
  }
  return { text: slowly() };
};

const isOver = (state: string) => !/SUBMITTED|WORKING/.test(state);

export interface Job {
  prompt: string;
  /** Set once Berth has acknowledged the task. */
  taskId?: string;
  /** The state and the text that the caller was shown last. */
  state?: string;
  text?: string;
  resumes: number;
  problems: string[];
}

export function createCallers(pick: () => Caller) {
  /** Only a lost connection or a 503 is tried again. Any other answer is Berth's word. */
  async function persist(attempt: (client: Caller) => Promise<unknown>) {
    for (const deadline = Date.now() + 120_000; ; await sleep(200)) {
      try {
        return await attempt(pick());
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
    note(job, (await persist((client) => client.call("SendMessage", { message, configuration }))).task);
  }

  async function poll(job: Job) {
    for (const deadline = Date.now() + 120_000; !isOver(job.state); await sleep(100)) {
      if (Date.now() > deadline) throw new Error("it is stuck");
      note(job, await persist((client) => client.getTask(job.taskId)));
    }
  }

  /** A replica that is draining may answer a blocking send with the task as it stands. */
  const sendAndWait = (job: Job, message) => send(job, message).then(() => poll(job));

  return {
    block: (job: Job) => sendAndWait(job, userMessage(job.prompt)),

    poll: (job: Job) => send(job, userMessage(job.prompt), { returnImmediately: true }).then(() => poll(job)),

    async ask(job: Job) {
      await sendAndWait(job, userMessage(job.prompt));
      if (job.state !== "TASK_STATE_INPUT_REQUIRED") return;
      job.prompt = job.prompt.replace("ask", "answer");
      await sendAndWait(job, userMessage(job.prompt, { taskId: job.taskId }));
    },

    async cancel(job: Job) {
      await send(job, userMessage(job.prompt), { returnImmediately: true });
      await sleep(80);
      const tooLate = (error) => (error.code === -32002 ? undefined : Promise.reject(error));
      await persist((client) => client.cancel(job.taskId).catch(tooLate));
      await poll(job);
    },

    /** Hangs up once on purpose, besides whenever a fault does it, and goes on wherever it gets through. */
    async stream(job: Job) {
      const message = userMessage(job.prompt);
      let lastId: string | undefined;
      while (!job.state || !isOver(job.state)) {
        await persist(async (client) => {
          const resuming = lastId !== undefined;
          for await (const event of resuming
            ? client.subscribe(job.taskId, lastId)
            : client.stream("SendStreamingMessage", { message })) {
            if (event.task && resuming) {
              job.resumes++;
              if (answerOf(event.task) !== job.text)
                job.problems.push("a resumed stream began with other text");
            } else if (event.task) note(job, event.task);
            else job.text += streamedText([event]);
            job.state = (event.task ?? event.statusUpdate)?.status.state ?? job.state;
            lastId = event.id;
            if (job.text && job.resumes === 0) return;
          }
        });
      }
    },
  };
}
