import { isEnded } from "@/lib/task-state";
import type { ExtraWrite } from "../tasks/engine";
import type { Task } from "../tasks/task";
import { deleteConfig, listConfigs, saveConfig } from "./configs";
import { redeliver, type EncodePayload, type PushDeps } from "./deliver";
import { getBody } from "./deliveries";
import { countBacklog } from "./outbox";
import type { Payload } from "./post";
import { checkWebhook, type Webhook, type WebhookView } from "./webhook";
import { startPushWorker, type PushWorker } from "./worker";

export type { EncodePayload, Webhook, WebhookView };

/** Webhooks on tasks. Whoever passes a Task has found it in the caller's scope. `field` names the config in errors. */
export interface Push {
  /** Checks a config inside a send, and returns what stores it together with the message. */
  prepare(webhook: Webhook, dialect: string, field: string): Promise<ExtraWrite>;
  set(task: Task, webhook: Webhook, dialect: string, field?: string): Promise<WebhookView>;
  get(task: Task, id: string): Promise<WebhookView | undefined>;
  list(task: Task): Promise<WebhookView[]>;
  /** Does nothing if there is no such config. */
  delete(task: Task, id: string): Promise<void>;

  bodyOf(workspaceId: string, attemptId: string): Promise<Payload>;
  redeliver(workspaceId: string, attemptId: string): Promise<void>;
  /** How many configs have events waiting, on all replicas together. */
  backlog(): Promise<number>;
  startWorker(): void;
  close(): Promise<void>;
}

export function createPush(deps: PushDeps): Push {
  let worker: PushWorker | undefined;

  /** A quick task can end before its caller has registered, so a config on an ended task still hears the end. */
  async function cursorFor({ origin, seq, status }: Task): Promise<number> {
    if (!isEnded(status.state)) return seq;
    for (let at = seq; at > 0; at--) {
      const [logged] = await deps.tasks.readLog(origin.id, at - 1, 1);
      if (logged?.event.type === "status") return at - 1;
    }
    return seq;
  }

  return {
    async prepare(given, dialect, field) {
      const webhook = await checkWebhook(deps, given, field);
      return async (tx, { origin, seq, received }) => {
        // The send's own commit ends with the task's new status, which the webhook should hear.
        const afterSeq = received === 1 ? 0 : seq - 1;
        await saveConfig(deps, tx, { taskId: origin.id, webhook, dialect, afterSeq, matchUrl: true });
        worker?.expect(origin.id);
      };
    },
    async set(task, given, dialect, field = "") {
      const webhook = await checkWebhook(deps, given, field);
      const registration = { taskId: task.origin.id, webhook, dialect, afterSeq: await cursorFor(task) };
      const saved = await deps.db.$transaction((tx) => saveConfig(deps, tx, registration));
      worker?.expect(task.origin.id);
      return saved;
    },
    get: async (task, id) => (await listConfigs(deps, task.origin.id)).find((each) => each.id === id),
    list: (task) => listConfigs(deps, task.origin.id),
    delete: (task, id) => deleteConfig(deps, task.origin.id, id),

    bodyOf: (workspaceId, attemptId) => getBody(deps, workspaceId, attemptId),
    async redeliver(workspaceId, attemptId) {
      await redeliver(deps, workspaceId, attemptId);
      worker?.wake();
    },
    backlog: () => countBacklog(deps.db),
    startWorker: () => void (worker ??= startPushWorker(deps)),
    close: async () => worker?.stop(),
  };
}
