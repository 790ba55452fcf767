/** Each binding's real client behind one interface, which speaks the JSON of A2A 1.0 and throws RpcErrors. */
import * as sdk from "@a2a-js/sdk";
import { collect, officialClient, officialClient03, RpcError, type Access } from "../caller";
import { requestTypeOf } from "./grpc";
import { openSocket } from "./socket";

export interface Driver {
  call(method: string, params?, headers?: Record<string, string>);
  stream(method: string, params?, headers?: Record<string, string>);
}

const codesByName = {
  TaskNotFound: -32001,
  TaskNotCancelable: -32002,
  UnsupportedOperation: -32004,
  ContentTypeNotSupported: -32005,
  RequestMalformed: -32602,
};

/** The code comes from the type of error that the client chose or, where it has no type for it, from its words. */
function rethrow(error): never {
  const { name, constructor } = error.cause instanceof Error && !error.reason ? error.cause : error;
  const typed = Object.entries(codesByName).find(([type]) => `${name} ${constructor.name}`.includes(type));
  const code = typed?.[1] ?? Number(/Code: (-\d+)/.exec(error.message)?.[1]);
  throw new RpcError({ code, message: error.message });
}

function driver(
  invoke: (method: string, params, options) => unknown,
  read: (method: string, result) => unknown,
): Driver {
  async function* results(method: string, params = {}, serviceParameters = {}) {
    try {
      const outcome = await invoke(method, params, { serviceParameters });
      for await (const each of outcome?.[Symbol.asyncIterator] ? (outcome as never) : [outcome]) {
        yield JSON.parse(JSON.stringify(read(method, each) ?? {}));
      }
    } catch (error) {
      rethrow(error);
    }
  }
  return { stream: results, call: async (...args) => (await collect(results(...args)))[0] };
}

const current = {
  SendMessage: [
    "sendMessage",
    (result) =>
      "status" in result ? { task: sdk.Task.toJSON(result) } : { message: sdk.Message.toJSON(result) },
  ],
  SendStreamingMessage: ["sendMessageStream", sdk.StreamResponse.toJSON],
  GetTask: ["getTask", sdk.Task.toJSON],
  ListTasks: ["listTasks", sdk.ListTasksResponse.toJSON],
  CancelTask: ["cancelTask", sdk.Task.toJSON],
  SubscribeToTask: ["resubscribeTask", sdk.StreamResponse.toJSON],
  CreateTaskPushNotificationConfig: [
    "createTaskPushNotificationConfig",
    sdk.TaskPushNotificationConfig.toJSON,
  ],
  GetTaskPushNotificationConfig: ["getTaskPushNotificationConfig", sdk.TaskPushNotificationConfig.toJSON],
  ListTaskPushNotificationConfigs: [
    "listTaskPushNotificationConfig",
    sdk.ListTaskPushNotificationConfigsResponse.toJSON,
  ],
  DeleteTaskPushNotificationConfig: ["deleteTaskPushNotificationConfig", () => ({})],
  GetExtendedAgentCard: ["getAgentCard", (card) => card],
} as const;

async function currentDriver(access: Access, binding: Parameters<typeof officialClient>[1]) {
  const client = await officialClient(access, binding);
  return driver(
    (method, params, options) =>
      method === "GetExtendedAgentCard"
        ? client.getAgentCard(options)
        : client[current[method][0]](requestTypeOf(method).fromJSON(params), options),
    (method, result) => current[method][1](result),
  );
}

const olderPart = ({ text, data, raw, url, mediaType, filename }) => {
  if (text !== undefined) return { kind: "text", text };
  if (data) return { kind: "data", data };
  return {
    kind: "file",
    file: { ...(raw ? { bytes: raw } : { uri: url }), mimeType: mediaType, name: filename },
  };
};

const olderWebhook = ({ id, url, token, authentication: auth }) => ({
  id,
  url,
  token,
  authentication: auth && { schemes: [auth.scheme], credentials: auth.credentials },
});

function olderSend({
  message,
  configuration: { returnImmediately, taskPushNotificationConfig: push, ...rest } = {} as never,
}) {
  return {
    message: { ...message, kind: "message", role: "user", parts: message.parts.map(olderPart) },
    configuration: {
      ...rest,
      blocking: !returnImmediately,
      pushNotificationConfig: push && olderWebhook(push),
    },
  };
}

const wrappers = {
  task: "task",
  message: "message",
  "status-update": "statusUpdate",
  "artifact-update": "artifactUpdate",
};

/** What a 0.3 client gives, respelled as 1.0. */
const respelled = (value) =>
  JSON.parse(JSON.stringify(value), (key, each) => {
    if (key === "state") return `TASK_STATE_${each.toUpperCase().replace("-", "_")}`;
    if (key === "role") return `ROLE_${each.toUpperCase()}`;
    if (each?.file)
      return {
        raw: each.file.bytes,
        url: each.file.uri,
        mediaType: each.file.mimeType,
        filename: each.file.name,
      };
    if (each?.pushNotificationConfig) return { taskId: each.taskId, ...each.pushNotificationConfig };
    return key === "kind" ? undefined : each;
  });

const asEvent = (result) => ({ [wrappers[result.kind]]: respelled(result) });
const asIs = (params) => params;
const configId = ({ taskId, id }) => ({ id: taskId, pushNotificationConfigId: id });

const older = {
  SendMessage: ["sendMessage", olderSend, asEvent],
  SendStreamingMessage: ["sendMessageStream", olderSend, asEvent],
  GetTask: ["getTask", asIs, respelled],
  CancelTask: ["cancelTask", asIs, respelled],
  SubscribeToTask: ["resubscribeTask", asIs, asEvent],
  CreateTaskPushNotificationConfig: [
    "setTaskPushNotificationConfig",
    (params) => ({ taskId: params.taskId, pushNotificationConfig: olderWebhook(params) }),
    respelled,
  ],
  GetTaskPushNotificationConfig: ["getTaskPushNotificationConfig", configId, respelled],
  ListTaskPushNotificationConfigs: [
    "listTaskPushNotificationConfig",
    configId,
    (all) => ({ configs: respelled(all) }),
  ],
  DeleteTaskPushNotificationConfig: ["deleteTaskPushNotificationConfig", configId, () => ({})],
  GetExtendedAgentCard: ["getAgentCard", asIs, asIs],
} as const;

async function olderDriver(access: Access, binding: Parameters<typeof officialClient03>[1]) {
  const client = await officialClient03(access, binding);
  return driver(
    (method, params, options) => client[older[method][0]](older[method][1](params), options),
    (method, result) => older[method][2](result),
  );
}

interface Binding {
  name: string;
  version: "1.0" | "0.3";
  connect(access: Access): Promise<Driver>;
  /** The client leaves `append` out of what it returns, whatever was on the wire. */
  dropsAppend?: true;
}

export const drivers: Binding[] = [
  { name: "JSON-RPC", version: "1.0", connect: (access) => currentDriver(access, "JSONRPC") },
  { name: "HTTP+JSON", version: "1.0", connect: (access) => currentDriver(access, "HTTP+JSON") },
  { name: "gRPC", version: "1.0", connect: (access) => currentDriver(access, "GRPC") },
  { name: "WebSocket", version: "1.0", connect: (access) => openSocket(access, { "a2a-version": "1.0" }) },
  { name: "JSON-RPC", version: "0.3", connect: (access) => olderDriver(access, "JSONRPC") },
  {
    name: "HTTP+JSON",
    version: "0.3",
    connect: (access) => olderDriver(access, "HTTP+JSON"),
    dropsAppend: true,
  },
];
