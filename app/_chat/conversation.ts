/** One conversation as the page holds it. The server has the truth: this reads it, and follows whatever is at work. */
import { applyEvent, type ChatEvent, type ChatMessage, type ChatTask } from "@/lib/chat";
import { needsCaller } from "@/lib/task-state";
import { asRefused, type ChatClient, type Refused } from "./client";

export interface ConversationState {
  loaded: boolean;
  tasks: ChatTask[];
  earlier: string | null;
  /** A task's stream is broken, and is being tried again. */
  reconnecting: boolean;
  problem?: Refused;
}

type Events = AsyncIterable<ChatEvent>;

const backOff = (failures: number) =>
  new Promise((resolve) => setTimeout(resolve, Math.min(500 * 2 ** failures, 10_000)));

export class Conversation {
  state: ConversationState = { loaded: false, tasks: [], earlier: null, reconnecting: false };
  private readonly listeners = new Set<() => void>();
  private readonly followed = new Map<string, AbortController>();

  constructor(
    readonly client: ChatClient,
    private readonly pause = backOff,
  ) {}

  subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  /** Also for a page that comes back from the background, where its streams may have died without a word. */
  async load(): Promise<void> {
    this.close();
    await this.attempt(async () => {
      const { tasks, earlier } = await this.client.history();
      this.add(tasks);
      this.set({ loaded: true, earlier: this.state.loaded ? this.state.earlier : earlier });
    });
    for (const task of this.state.tasks) this.watch(task);
  }

  loadEarlier = () =>
    this.attempt(async () => {
      const { tasks, earlier } = await this.client.history(this.state.earlier ?? undefined);
      this.add(tasks);
      this.set({ earlier });
    });

  /** The task whose question the next message answers. */
  get asking(): ChatTask | undefined {
    return this.state.tasks.findLast(({ state }) => state === "input-required");
  }

  /** Resolves with whether it was taken. One that was not may be sent again, with its id, at no risk of a double. */
  async send(message: ChatMessage): Promise<boolean> {
    const sent = await this.attempt(async () => {
      const following = new AbortController();
      const events = await this.client.send(message, following.signal);
      const { value: first } = await events.next();
      if (first?.type !== "task") throw new Error("The stream was cut before its task.");
      this.put(first.task);
      void this.follow(first.task.id, following, events);
    });
    const { problem } = this.state;
    if (problem?.code === "task-ended" || problem?.code === "not-found") {
      this.set({ tasks: this.state.tasks.filter(({ id }) => id !== message.taskId) });
      await this.load();
      this.set({ problem });
    }
    return sent;
  }

  stop = (taskId: string) =>
    this.attempt(async () => {
      const task = await this.client.stop(taskId);
      this.followed.get(taskId)?.abort();
      this.put(task);
    });

  /** Stops listening. The tasks go on. */
  close(): void {
    for (const following of this.followed.values()) following.abort();
    this.followed.clear();
  }

  private set(change: Partial<ConversationState>): void {
    this.state = { ...this.state, ...change };
    for (const listener of this.listeners) listener();
  }

  private async attempt(work: () => Promise<void>): Promise<boolean> {
    this.set({ problem: undefined });
    try {
      await work();
      return true;
    } catch (error) {
      this.set({ problem: asRefused(error) });
      return false;
    }
  }

  private put(task: ChatTask): void {
    const others = this.state.tasks.filter(({ id }) => id !== task.id);
    this.set({ tasks: [...others, task].sort((a, b) => (a.id < b.id ? -1 : 1)) });
  }

  /** A stream's events build on its own start, so a task that is being followed is left to its stream. */
  private add(tasks: ChatTask[]): void {
    for (const task of tasks) if (!this.followed.has(task.id)) this.put(task);
  }

  private watch({ id, state }: ChatTask): void {
    if (!needsCaller(state) && !this.followed.has(id)) void this.follow(id, new AbortController());
  }

  /** Resolves with whether the stream reached its end, as against being cut. */
  private async read(taskId: string, events: Events, signal: AbortSignal): Promise<boolean> {
    const current = () => this.state.tasks.find(({ id }) => id === taskId);
    for await (const event of events) {
      const task = current();
      if (!task || signal.aborted) return true;
      this.put(applyEvent(task, event));
      if (this.state.reconnecting) this.set({ reconnecting: false });
    }
    return needsCaller(current()?.state ?? "canceled");
  }

  private async follow(taskId: string, following: AbortController, opened?: Events): Promise<void> {
    const { signal } = following;
    this.followed.get(taskId)?.abort();
    this.followed.set(taskId, following);
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const events = (failures === 0 && opened) || (await this.client.follow(taskId, signal));
        if (await this.read(taskId, events, signal)) break;
      } catch (error) {
        const problem = asRefused(error);
        if (problem.code === "not-found")
          this.set({ tasks: this.state.tasks.filter(({ id }) => id !== taskId) });
        if (problem.code === "not-found" || problem.code === "link-ended") this.set({ problem });
        if (problem.code !== "unavailable" && problem.code !== "rate-limited") break;
      }
      if (signal.aborted) break;
      this.set({ reconnecting: true });
      await this.pause(failures);
    }
    if (this.followed.get(taskId) === following) this.followed.delete(taskId);
    this.set({ reconnecting: false });
  }
}
