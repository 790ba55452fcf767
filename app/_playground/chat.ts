/** Talks to an agent as any caller would, and keeps the conversation through a reload or a broken stream. */
import { v4 as uuid } from "uuid";
import type { Message, Part } from "@/lib/content";
import { isEnded, needsCaller } from "@/lib/task-state";
import { messageOf, statusOf } from "../_data/errors";
import { RpcError, type A2aClient, type StreamEvent } from "./a2a";
import { closeTask, emptyConversation, hear } from "./conversation";
import type { Saved, Shelf } from "./shelf";

export interface ChatState extends Saved {
  sending?: boolean;
  reconnecting?: boolean;
  error?: string;
}

const longestWaitMs = 5000;

/** Whether asking again would get the same answer. */
function isFinal(error: unknown): boolean {
  if (error instanceof RpcError) return !error.mayPass;
  return [401, 403, 404].includes(statusOf(error) ?? 0);
}

export class Chat {
  state: ChatState;
  private readonly listeners = new Set<() => void>();
  /** Aborts all that is under way. */
  private open = new AbortController();
  private stream?: AbortController;

  constructor(
    private readonly a2a: A2aClient,
    private readonly shelf: Shelf,
  ) {
    this.state = shelf.load() ?? { conversation: emptyConversation };
  }

  readonly subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  /** Takes up what was under way when the page was left. */
  resume(): void {
    const { unanswered, conversation } = this.state;
    if (conversation.task && !isEnded(conversation.task.state)) {
      this.stream = new AbortController();
      void this.follow(this.stream.signal, this.resubscribe(this.stream.signal));
    }
    if (unanswered) void this.post(unanswered);
  }

  /** The tasks go on without it. */
  leave(): void {
    this.open.abort();
    this.open = new AbortController();
    this.stream?.abort();
    this.update({ sending: false, reconnecting: false });
  }

  reset(): void {
    this.leave();
    this.update({ conversation: emptyConversation, unanswered: undefined, error: undefined });
  }

  /** Resolves once the message is accepted or refused, with which it was. One is sent at a time. */
  async send(parts: Part[]): Promise<boolean> {
    const { sending, unanswered, conversation } = this.state;
    if (sending) return false;
    // The first try may have arrived. Under the same id, the second is free.
    if (unanswered && JSON.stringify(unanswered.parts) === JSON.stringify(parts))
      return this.post(unanswered);
    const { task, contextId } = conversation;
    const taskId = task && !isEnded(task.state) ? task.id : undefined;
    return this.post({ messageId: uuid(), role: "ROLE_USER", parts, taskId, contextId });
  }

  async cancel(taskId: string): Promise<void> {
    try {
      const task = await this.a2a.call("CancelTask", taskId);
      if (this.state.conversation.task?.id !== taskId) return;
      this.stream?.abort();
      this.take({ task });
    } catch (error) {
      this.update({ error: messageOf(error) });
    }
  }

  private update(change: Partial<ChatState>): void {
    this.state = { ...this.state, ...change };
    this.shelf.save(this.state);
    this.listeners.forEach((listener) => listener());
  }

  private take(event: StreamEvent): void {
    this.update({ conversation: hear(this.state.conversation, event), reconnecting: false });
  }

  private async post(message: Message & { taskId?: string; contextId?: string }): Promise<boolean> {
    const { signal: left } = this.open;
    const stream = new AbortController();
    left.addEventListener("abort", () => stream.abort(), { signal: stream.signal });
    this.update({ sending: true, unanswered: message, error: undefined });
    try {
      const events = this.a2a.stream("SendStreamingMessage", { message }, stream.signal);
      const { value: first } = await events.next();
      left.throwIfAborted();
      if (!first) throw new TypeError("The stream closed before its first event");

      this.stream?.abort();
      this.stream = stream;
      const before = message.taskId ? this.state.conversation : closeTask(this.state.conversation);
      const conversation = hear(hear(before, { message }), first);
      this.update({ conversation, sending: false, reconnecting: false, unanswered: undefined });
      void this.follow(stream.signal, events);
      return true;
    } catch (error) {
      stream.abort();
      const refused = error instanceof RpcError || statusOf(error) !== undefined;
      if (!left.aborted)
        this.update({ sending: false, error: messageOf(error), ...(refused && { unanswered: undefined }) });
      return false;
    }
  }

  /** From the last event heard, so that none is missed even if the task has ended since. */
  private async *resubscribe(signal: AbortSignal): AsyncGenerator<StreamEvent> {
    const { task, eventId } = this.state.conversation;
    if (!task) return;
    // Nothing happens to a task that has asked, unless it is canceled or expires: one look will do.
    if (needsCaller(task.state)) yield { task: await this.a2a.call("GetTask", task.id) };
    else yield* this.a2a.stream("SubscribeToTask", { id: task.id }, signal, eventId);
  }

  /** Hears the task out, until it asks or ends, through any number of streams. */
  private async follow(signal: AbortSignal, events: AsyncIterable<StreamEvent>): Promise<void> {
    for (let waitMs = 100; ; waitMs = Math.min(waitMs * 2, longestWaitMs)) {
      try {
        for await (const event of events) if (!signal.aborted) this.take(event);
      } catch (error) {
        if (signal.aborted) return;
        if (isFinal(error)) return this.giveUp(error);
        this.update({ reconnecting: true });
      }
      const { task } = this.state.conversation;
      if (signal.aborted) return;
      if (!task || needsCaller(task.state)) return this.update({ reconnecting: false });
      await new Promise((resolve) => setTimeout(resolve, waitMs));
      events = this.resubscribe(signal);
    }
  }

  /** The task is out of reach, so the next message starts another. */
  private giveUp(error: unknown): void {
    const conversation = closeTask(this.state.conversation);
    this.update({ conversation, reconnecting: false, error: messageOf(error) });
  }
}
