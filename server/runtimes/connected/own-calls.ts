/** Answers what the connector itself asks in a run, and leaves the rest to the server's side of a module. */
import { context, propagation } from "@opentelemetry/api";
import { z } from "zod";
import { describeError } from "../../core/errors";
import type { StepInput } from "../../tasks/runtime";
import { UnreadableFile, withBytes } from "../files";
import type { Run } from "../module/protocol";
import { modelHeaders } from "../remote/model-access";
import { identityHeaders, type RemoteDeps } from "../remote/remote-runner";
import { anyMode } from "../runner";

const text = z.string().optional();

const ownCall = z.object({
  id: z.int().negative(),
  call: z.discriminatedUnion("method", [
    z.object({ method: z.literal(["sync", "headers"]) }),
    z.object({
      method: z.literal("fetchFile"),
      file: z.object({ url: z.string(), filename: text, mediaType: text }),
    }),
  ]),
});

const isOwn = (message: unknown) => Object(message).id < 0;

export function withOwnCalls(
  deps: RemoteDeps,
  input: StepInput,
  run: Run<unknown>,
  signal: AbortSignal,
): Run<unknown> {
  async function replyTo(call: z.infer<typeof ownCall>["call"]): Promise<unknown> {
    switch (call.method) {
      case "sync":
        return null;
      case "headers": {
        // If the connector named the token's audience, it could get one for any other server.
        const headers = await identityHeaders(deps, input, `https://${input.agent.agentId}.berth.invalid`);
        propagation.inject(context.active(), headers);
        return { ...headers, ...modelHeaders(deps, input) };
      }
      case "fetchFile":
        return withBytes(deps, call.file, anyMode, signal);
    }
  }

  async function answer({ id, call }: z.infer<typeof ownCall>): Promise<void> {
    try {
      run.receive({ type: "reply", id, value: await replyTo(call) });
    } catch (error) {
      run.receive({
        type: "failure",
        id,
        message: describeError(error),
        rejects: error instanceof UnreadableFile,
      });
    }
  }

  async function* others() {
    for await (const message of run.messages) {
      if (isOwn(message)) await answer(ownCall.parse(message));
      else yield message;
    }
  }
  return { messages: others(), receive: run.receive };
}
