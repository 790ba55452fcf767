/** Between gRPC's bytes and the JSON of A2A 1.0, by way of the official SDK's codecs. */
import { randomBytes } from "node:crypto";
import * as sdk from "@a2a-js/sdk";
import { A2AService } from "@a2a-js/sdk/server/grpc";
import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import type { V1Method } from "../dialects/v1/methods";
import { typeUrl, type Failure } from "../failures";

/**
 * The SDK's codecs assign keys to plain objects, and so lose one named __proto__. It passes through them under
 * a stand-in of the same length, which leaves protobuf's lengths right.
 */
const lostKey = "__proto__";
const standIn = `\u0001${randomBytes(6).toString("base64url")}`;

const swapInBytes = (bytes: Uint8Array, from: string, to: string) => {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return buffer.includes(from)
    ? Buffer.from(buffer.toString("latin1").replaceAll(from, to), "latin1")
    : buffer;
};

function swap<Value>(value: Value, from: string, to: string): Value;
function swap(value: unknown, from: string, to: string): unknown {
  if (typeof value === "string") return value.replaceAll(from, to);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Uint8Array) return swapInBytes(value, from, to);
  if (Array.isArray(value)) return value.map((each) => swap(each, from, to));
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [
      key.replaceAll(from, to),
      // The SDK also reads a part whose data is null as a part with no content.
      key === "content" && each === undefined ? { $case: "data", value: null } : swap(each, from, to),
    ]),
  );
}

export class TooManyValues extends Error {}

/**
 * Gives up before a few megabytes of empty fields fill the heap. No value takes more than eight varints, and one
 * that is zero, such as the length of an empty message, is a value by itself.
 */
function meteredReader(bytes: Uint8Array, maxValues: number): BinaryReader {
  const reader = new BinaryReader(bytes);
  const read = reader.uint32.bind(reader);
  let [varints, zeros] = [0, 0];
  reader.uint32 = () => {
    const value = read();
    if (++varints > maxValues * 8 || (value === 0 && ++zeros > maxValues)) throw new TooManyValues();
    return value;
  };
  return reader;
}

interface JsonCodec<Message> {
  fromJSON(json: unknown): Message;
  toJSON(message: Message): unknown;
}

function codec<Request, Response>(
  definition: {
    path: string;
    requestDeserialize(bytes: Buffer): Request;
    responseSerialize(response: Response): Buffer;
  },
  request: JsonCodec<Request>,
  response: Pick<JsonCodec<Response>, "fromJSON">,
) {
  return {
    path: definition.path,
    decode(bytes: Buffer, maxValues: number): unknown {
      // The tab is a key's length, 9. Without it, the match could begin in some other field's length.
      const masked = swapInBytes(bytes, `\t${lostKey}`, `\t${standIn}`);
      // The definition hands its argument to a decoder, which takes a reader as well as bytes.
      const decoded = definition.requestDeserialize(meteredReader(masked, maxValues) as never);
      return request.toJSON(bytes.includes(lostKey) ? swap(decoded, standIn, lostKey) : decoded);
    },
    encode: (json: unknown) =>
      swapInBytes(
        definition.responseSerialize(swap(response.fromJSON(json), lostKey, standIn)),
        standIn,
        lostKey,
      ),
  };
}

export const protobufCodecs: Record<V1Method, ReturnType<typeof codec>> = {
  SendMessage: codec(A2AService.sendMessage, sdk.SendMessageRequest, sdk.SendMessageResponse),
  SendStreamingMessage: codec(A2AService.sendStreamingMessage, sdk.SendMessageRequest, sdk.StreamResponse),
  GetTask: codec(A2AService.getTask, sdk.GetTaskRequest, sdk.Task),
  ListTasks: codec(A2AService.listTasks, sdk.ListTasksRequest, sdk.ListTasksResponse),
  CancelTask: codec(A2AService.cancelTask, sdk.CancelTaskRequest, sdk.Task),
  SubscribeToTask: codec(A2AService.subscribeToTask, sdk.SubscribeToTaskRequest, sdk.StreamResponse),
  CreateTaskPushNotificationConfig: codec(
    A2AService.createTaskPushNotificationConfig,
    sdk.TaskPushNotificationConfig,
    sdk.TaskPushNotificationConfig,
  ),
  GetTaskPushNotificationConfig: codec(
    A2AService.getTaskPushNotificationConfig,
    sdk.GetTaskPushNotificationConfigRequest,
    sdk.TaskPushNotificationConfig,
  ),
  ListTaskPushNotificationConfigs: codec(
    A2AService.listTaskPushNotificationConfigs,
    sdk.ListTaskPushNotificationConfigsRequest,
    sdk.ListTaskPushNotificationConfigsResponse,
  ),
  DeleteTaskPushNotificationConfig: codec(
    A2AService.deleteTaskPushNotificationConfig,
    sdk.DeleteTaskPushNotificationConfigRequest,
    { fromJSON: () => ({}) },
  ),
  GetExtendedAgentCard: codec(
    A2AService.getExtendedAgentCard,
    sdk.GetExtendedAgentCardRequest,
    sdk.AgentCard,
  ),
};

/** A message of length-delimited fields, numbered from 1. */
function fields(...values: (string | Uint8Array | Uint8Array[])[]): Uint8Array {
  const writer = new BinaryWriter();
  values.forEach((value, index) => {
    for (const each of [value].flat()) {
      writer
        .tag(index + 1, WireType.LengthDelimited)
        .bytes(typeof each === "string" ? Buffer.from(each) : each);
    }
  });
  return writer.finish();
}

/** A google.rpc.Status. The SDK's encoder has no room for the fields at fault. */
export function encodeStatus(code: number, { message, info, fieldViolations }: Failure): Buffer {
  const violations = fieldViolations.map(({ field, description }) => fields(field, description));
  const details = [
    fields(typeUrl("ErrorInfo"), fields(info.reason, info.domain)),
    ...(violations.length > 0 ? [fields(typeUrl("BadRequest"), fields(violations))] : []),
  ];
  return Buffer.concat([
    new BinaryWriter().tag(1, WireType.Varint).int32(code).finish(),
    fields([], message, details),
  ]);
}
