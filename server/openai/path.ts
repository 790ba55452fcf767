import { unescape } from "node:querystring";
import { WireError } from "../callers/http/wire-error";

/** The path below the base URL. Some clients add `/v1` to that, and some expect it there. */
export const pathOf = (url: string) =>
  unescape(/\/api\/\w+(?:\/v1)*([^?]*?)\/?(?:\?|$)/.exec(url)?.[1] ?? "");

export const noSuchPath = () =>
  new WireError(
    "no-such-method",
    "Berth serves /chat/completions and /models here. Have the client use Chat Completions, not another of OpenAI's APIs.",
  );
