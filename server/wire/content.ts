/** Fields whose values are what a caller or an agent has to say, or what a Card says of its agent. */
const contentField = /^(parts|content|metadata|skills|capabilities|securitySchemes)$/;
const webhookField = /push_?notification/i;

const token =
  /\s*(?:"(?<text>(?:[^"\\]|\\.)*)(?:"(?<colon>\s*:)?|\\?$)|(?<bracket>[{}[\]])|[-+.,\deE]+|true|false|null)/gy;

/**
 * The stretches of a JSON text that are content, by their offsets. The text may be cut short or broken: nothing
 * after a break is content, and nor is a webhook that a missing bracket has left inside it.
 */
export function findContent(text: string): [from: number, to: number][] {
  // A server-sent event has its own fields first.
  const start = Math.max(0, text.search(/[{[]/));
  const found: [number, number][] = [];
  let current: [number, number] | undefined;
  let depth = 0;
  let field = "";

  for (const { 0: match, index, groups = {} } of text.slice(start).matchAll(token)) {
    const at = start + index;
    const opens = groups.bracket === "{" || groups.bracket === "[";
    if (!current && opens && contentField.test(field)) found.push((current = [at, at]));
    field = (groups.colon && groups.text) || "";
    if (!current) continue;
    current[1] = at + match.length;
    if (groups.bracket) depth += opens ? 1 : -1;
    if (depth === 0 || webhookField.test(field)) [current, depth] = [undefined, 0];
  }
  return found;
}
