import { useEffect, useRef, useState } from "react";
import { v4 as uuid } from "uuid";
import type { Message, Part } from "@/lib/content";
import { isEnded } from "@/lib/task-state";
import { useApi } from "../_data/api";
import { messageOf } from "../_data/errors";
import { createA2aClient, RpcError, unsupportedOperation, type StreamEvent } from "./a2a";
import { closeTask, emptyConversation, hear, type Conversation } from "./conversation";

/** Talks to an agent as any caller would, with a token of its playground key. */
export function useConversation(agentId: string) {
  const api = useApi();
  const a2a = createA2aClient(async () => (await api.openPlayground({ params: { id: agentId } })).token);
  const [conversation, setConversation] = useState(emptyConversation);
  const [error, setError] = useState<string>();
  const listening = useRef<AbortController>(undefined);
  useEffect(() => () => listening.current?.abort(), []);

  /** Hears a task out, until it asks or ends. A stream that closes sooner is taken up again. */
  async function follow(start: Conversation, events: AsyncIterable<StreamEvent>, signal: AbortSignal) {
    let current = start;
    const take = (event: StreamEvent) => signal.aborted || setConversation((current = hear(current, event)));
    const isOver = ({ task } = current) => !task || isEnded(task.state) || task.state === "input-required";

    for await (const event of events) take(event);
    if (!current.task || isOver()) return;
    const { id } = current.task;
    try {
      for await (const event of a2a.stream("SubscribeToTask", { id }, signal)) take(event);
    } catch (error) {
      // It ended between the two streams.
      if (!(error instanceof RpcError && error.code === unsupportedOperation)) throw error;
      take({ task: await a2a.call("GetTask", id) });
    }
  }

  /** Resolves once the message is accepted or refused, with which it was. */
  async function send(parts: Part[]): Promise<boolean> {
    const { task, contextId } = conversation;
    const taskId = task && !isEnded(task.state) ? task.id : undefined;
    const message: Message = { messageId: uuid(), role: "ROLE_USER", parts };
    const controller = new AbortController();
    const report = (error: unknown) => controller.signal.aborted || setError(messageOf(error));
    setError(undefined);

    const events = a2a.stream(
      "SendStreamingMessage",
      { message: { ...message, taskId, contextId } },
      controller.signal,
    );
    try {
      const first = await events.next();
      listening.current?.abort();
      listening.current = controller;
      const start = hear(
        hear(taskId ? conversation : closeTask(conversation), { message }),
        first.value ?? {},
      );
      setConversation(start);
      follow(start, events, controller.signal).catch(report);
      return true;
    } catch (error) {
      report(error);
      return false;
    }
  }

  async function cancel(taskId: string) {
    try {
      const task = await a2a.call("CancelTask", taskId);
      listening.current?.abort();
      setConversation((current) => hear(current, { task }));
    } catch (error) {
      setError(messageOf(error));
    }
  }

  function reset() {
    listening.current?.abort();
    setConversation(emptyConversation);
    setError(undefined);
  }

  return { conversation, error, send, cancel, reset };
}
