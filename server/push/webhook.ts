import { z } from "zod";
import { httpUrl } from "@/lib/contracts/fields";
import type { Core } from "../core/core";
import { BerthError, invalid, parse } from "../core/errors";

/** Beside the protocol's versions: a trigger's result URL, which hears only of a task that has ended or paused. */
export const resultDialect = "result";

/** Protocol buffers cannot tell an empty string from none. */
const unlessEmpty = (schema: z.ZodString) => schema.transform((text) => text || undefined).optional();

const headerValue = z
  .string()
  .trim()
  .max(4096)
  .regex(/^[ -~]*$/, "Must be printable ASCII, since it is sent in a header");

const webhook = z.object({
  id: unlessEmpty(z.string().max(200)),
  url: httpUrl,
  token: unlessEmpty(headerValue),
  authentication: z
    .object({
      scheme: z
        .string()
        .trim()
        .regex(/^[\w!#$%&'*+.^`|~-]{1,100}$/, "Must be an HTTP authentication scheme, such as Bearer"),
      credentials: unlessEmpty(headerValue),
    })
    .optional(),
});

/** A push notification config, as a caller gives it. */
export type Webhook = z.infer<typeof webhook>;

/** What a config's `sealedSecrets` holds. */
export type WebhookSecrets = Pick<Webhook, "token" | "authentication">;

/** A config as a caller reads it back. Like every stored credential, its own are never returned. */
export interface WebhookView {
  id: string;
  url: string;
  authentication?: { scheme: string };
}

export const openSecrets = ({ secrets }: Pick<Core, "secrets">, sealed: string | null): WebhookSecrets =>
  sealed ? JSON.parse(secrets.open(sealed)) : {};

/** A name that does not resolve now may do so later, and each delivery checks the address again. */
export const checkAddress = ({ outbound }: Pick<Core, "outbound">, url: string, field: string) =>
  outbound.check(url).catch((error) => {
    if (error instanceof BerthError) throw invalid(field, error.message);
  });

/** Refuses a webhook that could never be delivered to. `field` is where it stands in the request. */
export async function checkWebhook(core: Pick<Core, "outbound">, given: Webhook, field: string) {
  const at = (name: string) => (field ? `${field}.${name}` : name);
  let checked: Webhook;
  try {
    checked = parse(webhook, given);
  } catch (error) {
    const [first] = error instanceof BerthError ? error.fields : [];
    throw first ? invalid(at(first.field), first.message) : error;
  }
  await checkAddress(core, checked.url, at("url"));
  return checked;
}
