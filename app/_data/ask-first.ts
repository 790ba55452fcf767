import { ApiError, type ApiClient } from "@/lib/api-client";
import type { Route } from "@/lib/contracts/route";
import { routes, type RouteName } from "@/lib/contracts/routes";
import { ask } from "../_ui/ask";
import { Declined } from "./errors";

type Call = (input: object) => Promise<unknown>;

const askingBefore =
  (call: Call, { method }: Route): Call =>
  (input) =>
    call({ onWarning: "refuse", ...input }).catch(async (error) => {
      if (!(error instanceof ApiError) || error.warnings.length === 0) throw error;
      const agreed = await ask({
        title: "Before you go on",
        description: "Nothing has been changed yet.",
        warnings: error.warnings,
        yes: method === "DELETE" ? "Delete anyway" : "Go on anyway",
        no: "Go back",
      });
      if (!agreed) throw new Declined();
      return call(input);
    });

/** A client that makes no change with warnings until the user has read them, unless it is given `onWarning`. */
export function askingFirst(api: ApiClient): ApiClient {
  const warning = (Object.entries(routes) as [RouteName, Route][]).filter(([, route]) => route.warns);
  const asking = warning.map(([name, route]) => [name, askingBefore(api[name] as Call, route)]);
  return { ...api, ...Object.fromEntries(asking) };
}
