import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { applyEvent, type ChatTask } from "@/lib/chat";
import { needsCaller } from "@/lib/task-state";
import { answerIn, untilEnd, visitor } from "@/test/support/visitor";
import type { Driver, Reply, SendOptions } from "../driver";

const refused = (error): Reply => ({ ok: false, text: error.message });

/** As a browser would, so that whatever stands in front of Berth has to pass the page too. */
async function openPage(url: string) {
  const page = await fetch(url);
  expect([page.status, page.headers.get("x-frame-options")]).toEqual([200, null]);
  const [, script] = /<script[^>]* src="([^"]+)"/.exec(await page.text());
  expect(await (await fetch(new URL(script, url))).text()).toContain("berth-visitor");
}

const chat: Driver = {
  name: "chat link",
  via: "chat",
  lacks: { reasons: "A visitor is told nothing of the owner's budget or settings." },
  async connect({ key, owner }) {
    const { url } = await owner.api.createChatLink({ params: { id: key.id } });
    await openPage(url);
    const secret = randomUUID();
    let last = { client: visitor(url, { secret }), taskId: undefined };

    async function replyOf(client, task: ChatTask): Promise<Reply> {
      if (!needsCaller(task.state)) throw new Error("The stream was cut.");
      const answer = task.entries.slice(task.entries.findLastIndex(({ from }) => from === "visitor") + 1);
      const files = answer.flatMap(({ parts }) => parts).flatMap(({ file }) => file ?? []);
      const download = async ({ id }) => Buffer.from(await (await client.file(task.id, id)).arrayBuffer());
      return {
        ok: task.state === "completed" || task.state === "input-required",
        text: task.notice ?? answerIn({ ...task, entries: answer }),
        files: await Promise.all(files.map(download)),
      };
    }

    async function send(text: string, { file, retryKey: id = randomUUID(), onText, stop }: SendOptions = {}) {
      const client = visitor(url, { secret, conversation: id });
      const files = file && [
        { name: file.name, mediaType: file.mediaType, base64: file.bytes.toString("base64") },
      ];
      let [task, heard] = [{} as ChatTask, ""];
      stop?.addEventListener("abort", () => client.stop(task.id));
      for await (const event of await client.send({ id, text, files })) {
        task = applyEvent(task, event);
        onText?.(answerIn(task).slice(heard.length));
        heard = answerIn(task);
      }
      last = { client, taskId: task.id };
      return replyOf(client, task);
    }

    const replying = (task: Promise<ChatTask>) =>
      task.then((ended) => replyOf(last.client, ended)).catch(refused);
    return {
      send: (text, options) => send(text, options).catch(refused),
      answer: (text) => replying(last.client.say(text, { taskId: last.taskId })),
      reach: (taskId) =>
        Promise.all(
          [
            last.client.follow(taskId).then(untilEnd),
            last.client.say("Mine", { taskId }),
            last.client.stop(taskId),
          ].map(replying),
        ),
    };
  },
};

export default [chat];
