import type { z } from "zod";
import type { ParamsOf, Route } from "@/lib/contracts/route";
import type { Routes } from "@/lib/contracts/routes";
import type { Authenticator } from "../callers/auth/authenticator";
import type { Account, Actor } from "../accounts/actor";
import type { TestRunner } from "../cases/runner";
import type { Core } from "../core/core";
import type { Warn } from "../core/warnings";
import type { Push } from "../push/push";
import type { Runtimes } from "../runtimes/runtimes";
import type { Signing } from "../signing/signing";
import type { Engine } from "../tasks/engine";
import type { Triggers } from "../triggers/triggers";

export interface ApiDeps extends Core {
  tasks: Engine;
  runtimes: Runtimes;
  signing: Signing;
  auth: Authenticator;
  push: Push;
  triggers: Triggers;
  testRunner: TestRunner;
}

/** What the router has established about a request, by the route's `access`. */
type Asker<R extends Route> = R["access"] extends "anyone"
  ? unknown
  : R["access"] extends "account"
    ? { account: Account; workspaceId: string | undefined }
    : { actor: Actor };

type Call<R extends Route> = Asker<R> &
  ParamsOf<R> &
  (R extends { warns: true } ? { warn: Warn } : unknown) & {
    request: Request;
    query: z.output<R["query"]>;
    body: z.output<R["body"]>;
  };

type Result<R extends Route> = R extends { response: infer Reply }
  ? z.input<Reply>
  : R extends { produces: string }
    ? Response
    : unknown;

/** One for each route of a table, so that a route without its handler does not compile. */
export type Handlers<Table extends Partial<Routes>> = {
  [Name in keyof Table & keyof Routes]: (
    call: Call<Routes[Name]>,
  ) => Result<Routes[Name]> | Promise<Result<Routes[Name]>>;
};
