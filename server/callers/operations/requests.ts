/** What the operations are asked, once a way in has read it. */
import type { Message } from "@/lib/content";
import type { TaskState } from "@/lib/task-state";
import type { Webhook } from "../../push/push";
import type { ExtraWrite } from "../../tasks/engine";
import type { Conversation } from "../../tasks/history";
import type { Detail } from "./shown";

/** Of any id that a caller makes. */
export const maxIdLength = 256;

/** The protocol versions that Berth speaks. */
export type Dialect = "1.0" | "0.3" | "0.1";

export interface SendRequest {
  /** What `webhook` is sent in: 1.0 by default. */
  dialect?: Dialect;
  message: Message & { taskId?: string; contextId?: string };
  /** A first-generation caller's own id for the task. */
  alias?: string;
  conversation?: Conversation;
  /** In place of the Idempotency-Key header. */
  idempotencyKey?: string;
  acceptedOutputModes?: string[];
  historyLength?: number;
  returnImmediately?: boolean;
  webhook?: Webhook;
  /** What a way in stores with the message, in place of `webhook`. */
  extraWrite?: ExtraWrite;
}

export interface TaskRequest {
  id: string;
  historyLength?: number;
}

export interface ListRequest extends Detail {
  contextId?: string;
  status?: TaskState;
  statusTimestampAfter?: Date;
  pageSize: number;
  pageToken?: string;
}

export interface SetWebhookRequest {
  dialect: Dialect;
  taskId: string;
  webhook: Webhook;
}

export interface WebhookRequest {
  taskId: string;
  id: string;
}
