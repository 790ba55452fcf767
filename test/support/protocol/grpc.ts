import * as sdk from "@a2a-js/sdk";
import { A2AService } from "@a2a-js/sdk/server/grpc";
import { Client, credentials, Metadata, type StatusObject } from "@grpc/grpc-js";
import type { Access } from "../caller";
import { onCleanUp } from "../cleanup";

const definitionOf = (method: string) => A2AService[method[0].toLowerCase() + method.slice(1)];

export const requestTypeOf = (method: string) =>
  sdk[`${method.replace("Streaming", "")}Request`] ?? sdk.TaskPushNotificationConfig;

export const encodeRequest = (method: string, params: object): Buffer =>
  definitionOf(method).requestSerialize(requestTypeOf(method).fromJSON(params));

/** Calls over gRPC in bytes, and gives the bytes and the status that come back. */
export async function rawGrpc({ cardUrl, key }: Access) {
  const card = await (await fetch(cardUrl)).json();
  const { url } = card.supportedInterfaces.find((each) => each.protocolBinding === "GRPC");
  const client = new Client(url, credentials.createInsecure());
  onCleanUp(() => client.close());

  return (method: string, request: Buffer, headers = {}, meddle?: (call) => void) => {
    const metadata = new Metadata();
    const all = { authorization: `Bearer ${key}`, "a2a-version": "1.0", ...headers };
    for (const [name, value] of Object.entries(all)) if (value) metadata.set(name, value);
    const same = (bytes: Buffer) => bytes;
    const call = client.makeServerStreamRequest(definitionOf(method).path, same, same, request, metadata);
    meddle?.(call);
    const replies: Buffer[] = [];
    let head = {};
    call.on("data", (reply) => replies.push(reply)).on("error", () => {});
    call.on("metadata", (received) => (head = received.getMap()));
    return new Promise<StatusObject>((resolve) => call.on("status", resolve)).then(
      ({ code, details, metadata }) => {
        const { date: _, ...trailers } = metadata.getMap();
        return { code, details, head, trailers, replies };
      },
    );
  };
}
