// Next.js gives route files their own copy of every module, so they reach the running server through a
// global. This file imports nothing, which keeps the server's code out of Next's bundles.

export type Handler = (request: Request) => Response | Promise<Response>;

const slot = Symbol.for("berth.handler");
const holder = globalThis as { [slot]?: Handler };

export const publish = (handler: Handler) => void (holder[slot] = handler);

/** What every route file exports. */
export const route: Handler = (request) => {
  const handler = holder[slot];
  if (!handler) throw new Error("Start Berth with `npm start` or `npm run dev`, not with `next`.");
  return handler(request);
};
