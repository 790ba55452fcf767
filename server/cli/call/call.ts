import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import { SendMessageRequest, TaskState } from "@a2a-js/sdk";
import type { Client } from "@a2a-js/sdk/client";
import type { Part } from "@/lib/content";
import { describeError, OperatorError } from "../../core/errors";
import { mediaTypeOf } from "../../runtimes/media-types";
import {
  callerKey,
  cardFileUrl,
  clientFor,
  fetchCard,
  parseCardUrl,
  readCard,
  withKey,
} from "../agent-client";
import { exitCodes } from "../exit";
import { note, type OutputOptions } from "../output";
import { Conversation } from "./conversation";
import { createPrinter } from "./printer";

interface CallOptions extends OutputOptions {
  file?: string[];
  task?: string;
  context?: string;
}

async function filePart(path: string): Promise<Part> {
  const bytes = await readFile(path).catch((error) => {
    throw new OperatorError(`Cannot attach ${path}: ${describeError(error)}.`);
  });
  const file = { raw: bytes.toString("base64"), filename: basename(path) };
  return { ...file, mediaType: mediaTypeOf(file) };
}

async function connect(cardUrl: URL): Promise<Client> {
  const response = await fetchCard(cardFileUrl(cardUrl), { headers: withKey({ "a2a-version": "1.0" }) });
  const card = await readCard(response);
  if (!card) {
    throw new OperatorError(
      `There is no Card at that URL (HTTP ${response.status}). \`berth doctor\` can say why.`,
    );
  }
  return clientFor(card, ({ status }) => {
    if (status !== 401) return;
    throw new OperatorError(
      callerKey() ? "The agent refused the key in BERTH_KEY." : "This agent needs a key: set BERTH_KEY.",
    );
  });
}

/** Gives the next line that is not blank, typed or piped, or nothing at the end of the input. */
function createPrompt() {
  let lines: AsyncIterator<string, undefined> | undefined;
  return async function ask(): Promise<string | undefined> {
    lines ??= createInterface({ input: process.stdin })[Symbol.asyncIterator]();
    if (process.stdin.isTTY) process.stderr.write("> ");
    const { value } = await lines.next();
    return value?.trim() === "" ? ask() : value;
  };
}

async function converse(conversation: Conversation, first: Part[], options: CallOptions): Promise<number> {
  const ask = createPrompt();
  const send = (parts: Part[]) => {
    const { taskId, contextId = options.context } = conversation;
    const message = { messageId: randomUUID(), role: "ROLE_USER", parts, taskId, contextId };
    return conversation.send(SendMessageRequest.fromJSON({ message }));
  };

  await (first.length > 0 ? send(first) : conversation.follow());
  while (conversation.state === TaskState.TASK_STATE_INPUT_REQUIRED) {
    const text = await ask();
    if (text === undefined) {
      note(`The task needs an answer. Give it with --task ${conversation.taskId}`);
      return exitCodes.needsAnswer;
    }
    await send([{ text }]);
  }
  return conversation.state === TaskState.TASK_STATE_COMPLETED ? 0 : exitCodes.failed;
}

export async function call(cardUrl: string, text: string, options: CallOptions): Promise<void> {
  const parts = [...(text ? [{ text }] : []), ...(await Promise.all((options.file ?? []).map(filePart)))];
  if (parts.length === 0 && !options.task) {
    note("berth: Give a text, a --file, or a --task to follow.");
    process.exitCode = exitCodes.usage;
    return;
  }

  try {
    const conversation = new Conversation(
      await connect(parseCardUrl(cardUrl)),
      createPrinter(options),
      options.task,
    );
    const interrupted = once(process, "SIGINT").then(() => exitCodes.interrupted);
    process.exitCode = await Promise.race([converse(conversation, parts, options), interrupted]);
    if (process.exitCode === exitCodes.interrupted) await conversation.cancel();
  } catch (error) {
    // Whatever the client throws is the agent's doing or the network's, so a stack trace would not help.
    throw error instanceof OperatorError ? error : new OperatorError(describeError(error));
  }
}
