/** Everything under /api/chat. The link's token is the only credential: no cookie and no key is read here. */
import { Hono, type Context } from "hono";
import type { Callers } from "../callers/callers";
import { jsonResponse } from "../callers/http/http";
import { refusalOf } from "../callers/http/refusal";
import { BerthError } from "../core/errors";
import { downloadFile, readHistory, stopTask } from "./conversation";
import { createLimits } from "./limits";
import { agentOf, chatHeaders, chatPage, createAssets, errorPage } from "./page";
import { sendMessage } from "./send";
import { streamTask } from "./stream";
import { findTask, visitOf, type Visit } from "./visit";
import { chatErrorOf } from "./wording";

const link = "/api/chat/:token";
const conversation = `${link}/conversations/:conversation` as const;

export function createChat(deps: Callers): (request: Request) => Promise<Response> {
  const { auth, config, log, tasks } = deps;
  const limits = createLimits(config);
  const serveAsset = createAssets(config);

  async function admit(
    { req }: Context<object, typeof conversation>,
    kind: "message" | "other" = "other",
  ): Promise<Visit> {
    const visit = visitOf(req.raw, await auth.forChatLink(req.param("token")), req.param("conversation"));
    limits.count(visit, kind);
    // Only now does it count against the key.
    await auth.renew(visit.call.caller);
    return visit;
  }

  function refuse(thrown: unknown, request: Request) {
    const { error, status, headers } = refusalOf(thrown, log, request.headers.get("x-request-id"));
    // A link is a place rather than a credential to ask for again, so one that has ended is simply not there.
    const isGone = error.code === "unauthenticated";
    return { error: chatErrorOf(error), status: isGone ? 404 : status, headers: isGone ? {} : headers };
  }

  const app = new Hono({ strict: false })
    .get(link, async ({ req }) => {
      try {
        return await chatPage(req.raw, agentOf(deps, await auth.forChatLink(req.param("token"))));
      } catch (thrown) {
        const { error, status, headers } = refuse(thrown, req.raw);
        return errorPage(req.raw, error.message, status, headers);
      }
    })
    // They are the same for every link, and the page of one that has ended needs them too.
    .get(`${link}/assets/chat.js`, ({ req }) => serveAsset(req.raw, "chat.js"))
    .get(`${link}/assets/chat.css`, ({ req }) => serveAsset(req.raw, "chat.css"))
    .get(conversation, async (c) =>
      jsonResponse(await readHistory(tasks, await admit(c), c.req.query("cursor")), 200),
    )
    .post(`${conversation}/messages`, async (c) => {
      const visit = await admit(c, "message");
      return streamTask(deps, limits, visit, () => sendMessage(deps, visit, c.req.raw));
    })
    .get(`${conversation}/tasks/:id/events`, async (c) => {
      const visit = await admit(c);
      return streamTask(deps, limits, visit, () => findTask(tasks, visit, c.req.param("id")));
    })
    .post(`${conversation}/tasks/:id/stop`, async (c) =>
      jsonResponse(await stopTask(tasks, await admit(c), c.req.param("id")), 200),
    )
    .get(`${conversation}/tasks/:id/files/:fileId`, async (c) =>
      downloadFile(tasks, await admit(c), c.req.param("id"), c.req.param("fileId")),
    )
    .all("*", () => {
      throw new BerthError("not-found", "There is nothing at this URL.");
    })
    .onError((thrown, { req }) => {
      const { error, status, headers } = refuse(thrown, req.raw);
      return jsonResponse({ error }, status, headers);
    });

  return async (request) => {
    const response = await app.fetch(request);
    for (const [name, value] of Object.entries(chatHeaders)) response.headers.set(name, value);
    return response;
  };
}
