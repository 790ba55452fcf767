import { z } from "zod";
import type { WireRecord } from "@/lib/contracts/wire";
import { tryParseJson } from "@/lib/json";

/** The JSON-RPC methods of 1.0, each with its name in 0.3. */
const methods: [current: string, older?: string][] = [
  ["SendMessage", "message/send"],
  ["SendStreamingMessage", "message/stream"],
  ["GetTask", "tasks/get"],
  ["ListTasks"],
  ["CloseStream"],
  ["CancelTask", "tasks/cancel"],
  ["SubscribeToTask", "tasks/resubscribe"],
  ["CreateTaskPushNotificationConfig", "tasks/pushNotificationConfig/set"],
  ["GetTaskPushNotificationConfig", "tasks/pushNotificationConfig/get"],
  ["ListTaskPushNotificationConfigs", "tasks/pushNotificationConfig/list"],
  ["DeleteTaskPushNotificationConfig", "tasks/pushNotificationConfig/delete"],
  ["GetExtendedAgentCard", "agent/getAuthenticatedExtendedCard"],
];
const firstGeneration = /^(tasks\/(send|sendSubscribe|pushNotification\/[gs]et)|agentCard\/get)$/;

const fields = z.record(z.string(), z.unknown()).catch({});
const letters = (name = "") => name.toLowerCase().replace(/[^a-z]/g, "");

function credentialHint({ requestHeaders, url, kind }: WireRecord): string {
  const { authorization, "berth-identity": identity } = requestHeaders;
  if (kind === "token") return "client_id must be the key's id, and client_secret the key itself.";
  if (url.includes("berth_key_") || authorization === undefined)
    return "Berth reads the key only from the header `Authorization: Bearer KEY`. A Card URL is not enough to call.";
  if (authorization.includes("berth_card_")) return "This is the token of the Card URL. Calls need the key.";
  if (!/^bearer\s+\S+$/i.test(authorization))
    return "The header must be the word Bearer, once, and then the key.";
  if (identity)
    return "Either the credential or the end user's token in Berth-Identity is bad. The reply says which.";
  return "Check that the key is not revoked, rotated or expired, and that any token is still good.";
}

function methodHint(method: string, version: string | undefined): string | undefined {
  const isCurrent = version?.startsWith("1") ?? false;
  const known = methods.find((names) => names.some((name) => name && letters(name) === letters(method)));
  if (firstGeneration.test(method))
    return version && `${method} is a first-generation method, which works only with no A2A-Version header.`;
  if (!known) return "A2A has no such method. To send a message, use SendMessage with `A2A-Version: 1.0`.";

  const [current, older] = known;
  if (method === current)
    return isCurrent
      ? undefined
      : `${current} is a 1.0 method: send \`A2A-Version: 1.0\`. No header means 0.3.`;
  if (method === older)
    return isCurrent ? `${older} is a 0.3 method. In 1.0 it is called ${current}.` : undefined;
  return `Method names are exact. This one is spelled ${letters(older) === letters(method) ? older : current}.`;
}

function* messageHints(value: unknown, isCurrent: boolean): Generator<string> {
  const example = isCurrent ? '{"text": "Hello"}' : '{"kind": "text", "text": "Hello"}';
  const { parts, role } = fields.parse(value);
  if (!Array.isArray(parts) || parts.length === 0 || parts.some((part) => typeof part !== "object")) {
    yield `A message carries its content as a list of objects: "parts": [${example}].`;
    return;
  }
  if (role !== (isCurrent ? "ROLE_USER" : "user"))
    yield 'A caller\'s role is "ROLE_USER" in 1.0, and "user" in 0.3.';
  const shapes = parts.map((part) => fields.parse(part));
  if (isCurrent && shapes.some((part) => part.kind ?? part.type ?? part.file))
    yield `A 1.0 part has no "kind", "type" or "file". It has one of text, raw, url and data, as in ${example}.`;
  if (!isCurrent && shapes.some((part) => !(part.kind ?? part.type)))
    yield `A 0.3 part says what it is, as in ${example}. For 1.0 parts, send \`A2A-Version: 1.0\`.`;
}

/** Where none is named, HTTP means 0.3 or older, and the other bindings go by the method's name. */
const versionOf = ({ requestHeaders, url, binding, method }: WireRecord) =>
  requestHeaders["a2a-version"] ??
  /[?&]A2A-Version=([^&]+)/.exec(url)?.[1] ??
  (binding === "http" || method.includes("/") ? undefined : "1.0");

function* callHints(record: WireRecord): Generator<string> {
  const { url, frames } = record;
  const version = versionOf(record);
  if (version && !/^(1\.0|0\.3)(\.\d+)?$/.test(version)) yield "A2A-Version must be 1.0 or 0.3.";
  if (!version && /\/rest\/(?!v1\/)/.test(url)) yield "This is a 1.0 path: send `A2A-Version: 1.0`.";

  const sent = frames.find(({ direction }) => direction === "in");
  if (!sent || sent.truncated) return;
  if (sent.encoding) return yield "The body is not UTF-8. Save or encode it as UTF-8.";
  const json = tryParseJson(sent.text.replace(/^\ufeff/, ""));
  if (json === undefined)
    return yield "The body is not JSON. Look for a trailing comma, or quotes lost in a shell.";
  if (Array.isArray(json)) return yield "Batches are not supported. Send one call at a time.";

  const body = fields.parse(json);
  if (typeof body.method === "string") {
    if (body.jsonrpc !== "2.0") yield 'A JSON-RPC call needs "jsonrpc": "2.0".';
    const hint = methodHint(body.method, version);
    if (hint) return yield hint;
  }
  const message = fields.parse(body.params).message ?? body.message;
  const isCurrent = version?.startsWith("1") ?? false;
  if (message !== undefined && (isCurrent || body.method)) yield* messageHints(message, isCurrent);
}

/** Plain words on the usual mistakes. A request that worked gets none, since it has nothing to explain. */
export function hintsFor(record: WireRecord): string[] {
  const { status, binding, kind, frames } = record;
  if (status === (binding === "grpc" ? 16 : 401)) return [credentialHint(record)];
  if (status === 429)
    return ["A limit was reached, which the reply names. Wait for as long as Retry-After says."];
  if (kind === "card" && status === 404)
    return ["A Card URL stops working when its key is revoked or expires."];

  const reply = frames.find(({ direction }) => direction === "out")?.text ?? "";
  const replyError = fields.parse(tryParseJson(reply.replace(/^(?:.*\n)*?data: ?/, ""))).error;
  const failed = replyError !== undefined || (status ?? 0) >= (binding === "grpc" ? 1 : 400);
  // The rest are mistakes in A2A.
  return failed && kind === "call" && !/\/mcp\/?(\?|$)|\/api\/openai\//.test(record.url)
    ? [...callHints(record)]
    : [];
}
