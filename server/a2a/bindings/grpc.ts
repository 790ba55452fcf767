import { once } from "node:events";
import { promisify } from "node:util";
import {
  Metadata,
  Server,
  ServerCredentials,
  setLogger,
  status,
  type ServerDuplexStream,
} from "@grpc/grpc-js";
import type { Config } from "../../core/config";
import { describeError, OperatorError } from "../../core/errors";
import type { Call } from "../../callers/call";
import type { Callers } from "../../callers/callers";
import { unsupportedVersion, versionOf, type Dialects } from "../dialects/dialects";
import { relay } from "../dialects/method";
import type { V1Method } from "../dialects/v1/methods";
import { confirmExtensions } from "../extensions";
import { callerGone } from "../../callers/waits";
import { failureOf, type Failure } from "../failures";
import { WireError } from "../../callers/http/wire-error";
import { InFlight } from "../../callers/in-flight";
import { parseJson, tooDeep, tooLarge, tooWide } from "../../callers/http/json";
import { encodeStatus, protobufCodecs, TooManyValues } from "./protobuf";

type Stream = ServerDuplexStream<Buffer, Buffer>;

function metadataOf(headers: Record<string, string>): Metadata {
  const metadata = new Metadata();
  for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
  return metadata;
}

const short = (text: string, length: number) => text.slice(0, length).toWellFormed();

/** Clients drop a reply whose trailers pass 8 KiB, and an error may quote the caller's or the agent's text. */
const fitForTrailers = (failure: Failure): Failure => ({
  ...failure,
  message: short(failure.message, 300),
  fieldViolations: failure.fieldViolations
    .slice(0, 5)
    .map(({ field, description }) => ({ field, description: short(description, 120) })),
});

async function readRequest(stream: Stream, gone: AbortSignal, config: Config): Promise<Buffer> {
  const { BERTH_MAX_REQUEST_SECONDS: seconds } = config;
  const late = `No request came within ${seconds} seconds (BERTH_MAX_REQUEST_SECONDS).`;
  const timer = setTimeout(() => stream.emit("late", new WireError("bad-request", late)), seconds * 1000);
  try {
    const [first] = await Promise.race([once(stream, "data", { signal: gone }), once(stream, "late")]);
    if (first instanceof Error) throw first;
    return first;
  } catch (error) {
    throw gone.aborted ? callerGone : error;
  } finally {
    clearTimeout(timer);
  }
}

/** The request as JSON text, so that it meets the same limits as on the other bindings. */
function decodeRequest(name: V1Method, bytes: Buffer, config: Config): string {
  if (bytes.length > config.BERTH_MAX_REQUEST_BYTES) throw tooLarge(config);
  try {
    return JSON.stringify(protobufCodecs[name].decode(bytes, config.BERTH_MAX_VALUES));
  } catch (error) {
    if (error instanceof TooManyValues) throw tooWide(config);
    if (error instanceof RangeError && error.message.includes("call stack")) throw tooDeep(config);
    throw new WireError("bad-request", `The request is not a valid protobuf message for ${name}.`);
  }
}

async function serve(deps: Callers, dialects: Dialects, name: V1Method, stream: Stream): Promise<void> {
  const { auth, config, log, wire } = deps;
  const given = new Map(Object.entries(stream.metadata.getMap()).map(([key, value]) => [key, String(value)]));
  const headers = { get: (key: string) => given.get(key.toLowerCase()) };
  const replyHeaders = confirmExtensions(headers);
  const inFlight = new InFlight();
  const gone = new AbortController();
  stream.on("cancelled", () => gone.abort());

  const keyId = await auth.inspectedKeyId(headers);
  const recorder = keyId
    ? wire.record(keyId, { binding: "grpc", method: name, url: stream.getPath(), headers: given })
    : undefined;

  async function start() {
    const caller = await auth.authenticate(headers);
    const bytes = await readRequest(stream, gone.signal, config);
    await inFlight.admit(deps, caller, bytes.length);
    const text = decodeRequest(name, bytes, config);
    recorder?.frame("in", text);
    if (versionOf(headers.get("a2a-version")) !== "1.0") {
      throw unsupportedVersion(
        "Over gRPC this agent speaks A2A 1.0 only. Send the metadata a2a-version: 1.0.",
      );
    }
    const { value, problem } = parseJson(text, config);
    if (problem) throw problem;
    const call: Call = { via: "a2a", caller, headers, inFlight, signal: gone.signal, replyHeaders };
    return dialects.v1[name].run(call, value);
  }

  async function send({ result }: { result: unknown }): Promise<void> {
    recorder?.frame("out", JSON.stringify(result));
    if (stream.write(protobufCodecs[name].encode(result))) return;
    await once(stream, "drain", { signal: gone.signal });
  }

  try {
    const reply = await start();
    stream.sendMetadata(metadataOf(replyHeaders));
    await ("frames" in reply ? relay(reply.frames, send) : send(reply));
    stream.end();
    recorder?.end(status.OK);
  } catch (error) {
    const failure = fitForTrailers(failureOf(gone.signal.aborted ? callerGone : error, log));
    const code = status[failure.grpcStatus];
    const metadata = metadataOf(failure.headers);
    metadata.set("grpc-status-details-bin", encodeStatus(code, failure));
    recorder?.frame("out", JSON.stringify({ code: failure.grpcStatus, message: failure.message }));
    stream.emit("error", { code, details: failure.message, metadata });
    recorder?.end(code);
  } finally {
    inFlight.release();
  }
}

/** Listens, and returns the function that stops. */
export async function listenGrpc(deps: Callers, dialects: Dialects): Promise<() => Promise<void>> {
  const { config, log } = deps;
  const { BERTH_HOST: host, BERTH_GRPC_PORT: port, BERTH_HEARTBEAT_SECONDS: heartbeat } = config;
  setLogger({ error: (...said) => log.debug({ said }, "The gRPC library reported an error") });
  const server = new Server({
    // The library's own refusal cannot name the setting, so it is only the backstop.
    "grpc.max_receive_message_length": config.BERTH_MAX_REQUEST_BYTES * 2,
    ...(heartbeat > 0 && { "grpc.keepalive_time_ms": heartbeat * 1000 }),
  });

  // On the wire every call is a two-way stream. Taking each as one lets a stranger be refused before its body is read.
  const bytes = (value: Buffer) => value;
  for (const name of Object.keys(protobufCodecs) as V1Method[]) {
    const handle = (stream: Stream) => void serve(deps, dialects, name, stream);
    server.register(protobufCodecs[name].path, handle, bytes, bytes, "bidi");
  }

  const address = `${host.includes(":") ? `[${host}]` : host}:${port}`;
  await promisify(server.bindAsync.bind(server))(address, ServerCredentials.createInsecure()).catch(
    (error) => {
      throw new OperatorError(`Cannot listen on port ${port} (BERTH_GRPC_PORT): ${describeError(error)}`);
    },
  );

  return async () => {
    const impatience = setTimeout(() => server.forceShutdown(), 1000);
    await new Promise((resolve) => server.tryShutdown(resolve));
    clearTimeout(impatience);
  };
}
