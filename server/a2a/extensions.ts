import type { HeaderReader } from "../callers/auth/caller";

export const billingExtension = "urn:berth:extension:billing:v1";
export const replayExtension = "urn:berth:extension:replay:v1";
export const webSocketBinding = "urn:berth:binding:websocket:v1";

/** The reply headers that confirm the extensions asked for. Both work whether or not they are asked for. */
export function confirmExtensions(headers: HeaderReader): Record<string, string> {
  const confirmed: Record<string, string> = {};
  for (const name of ["a2a-extensions", "x-a2a-extensions"]) {
    const asked = headers.get(name)?.split(/\s*,\s*/) ?? [];
    const known = [billingExtension, replayExtension].filter((uri) => asked.includes(uri));
    if (known.length > 0) confirmed[name] = known.join(",");
  }
  return confirmed;
}
