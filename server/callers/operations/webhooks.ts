import { BerthError } from "../../core/errors";
import type { Push } from "../../push/push";
import type { Task } from "../../tasks/task";
import type { Call } from "../call";
import type { CallerDeps } from "../deps";
import type { SetWebhookRequest, WebhookRequest } from "./requests";
import { idsOf } from "./shown";

type StoredWebhook = Awaited<ReturnType<Push["set"]>>;

export type ShownWebhook = StoredWebhook & { taskId: string };

const show = (task: Task, webhook: StoredWebhook): ShownWebhook => ({
  taskId: idsOf(task).taskId,
  ...webhook,
});

export function webhookOperations({ tasks, push }: CallerDeps) {
  const find = ({ caller }: Call, taskId: string) => tasks.get({ keyId: caller.keyId }, taskId);

  return {
    async setWebhook(call: Call, { taskId, webhook, dialect }: SetWebhookRequest) {
      const task = await find(call, taskId);
      const field = dialect === "1.0" ? undefined : "pushNotificationConfig";
      return show(task, await push.set(task, webhook, dialect, field));
    },

    /** Older dialects may leave the id out, and mean the task's one config. */
    async getWebhook(call: Call, { taskId, id }: { taskId: string; id?: string }) {
      const task = await find(call, taskId);
      const webhook = id === undefined ? (await push.list(task))[0] : await push.get(task, id);
      if (!webhook) throw new BerthError("not-found", "The task has no such push notification config.");
      return show(task, webhook);
    },

    async listWebhooks(call: Call, { taskId }: { taskId: string }) {
      const task = await find(call, taskId);
      return (await push.list(task)).map((webhook) => show(task, webhook));
    },

    async deleteWebhook(call: Call, { taskId, id }: WebhookRequest) {
      await push.delete(await find(call, taskId), id);
    },
  };
}
