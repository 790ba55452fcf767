/** An inbound webhook's template: text with places such as {{body.issue.title}} or {{headers.x-github-event}}. */

const place = /\{\{([^{}]*)\}\}/;

/** A browser adds these by itself, and a task is no place for them. */
const privateHeaders = ["authorization", "proxy-authorization", "cookie"];

/** `items[0].name` is `items.0.name`. */
const pathOf = (written: string) =>
  written
    .trim()
    .replace(/\[(\d+)\]/g, ".$1")
    .split(".");

/** What is wrong with a template, if anything. */
export function templateProblem(template: string): string | undefined {
  for (const [whole, written = ""] of template.matchAll(new RegExp(place, "g"))) {
    const [root, name, ...rest] = pathOf(written);
    if (root === "body") continue;
    if (root !== "headers" || !name || rest.length > 0)
      return `${whole} must be {{body}}, a field such as {{body.issue.title}}, or {{headers.NAME}}`;
    if (privateHeaders.includes(name.toLowerCase())) return `${whole} would put a credential in the message`;
  }
  return undefined;
}

const fieldOf = (value: unknown, name: string): unknown =>
  typeof value === "object" && value !== null && Object.hasOwn(value, name)
    ? Reflect.get(value, name)
    : undefined;

export interface TemplateValues {
  body: unknown;
  /** By their names in lower case. */
  headers: Record<string, string>;
}

/** The filled template, piece by piece, so that its reader can stop at a limit. A value is never read as a template. */
export function* fill(template: string, { body, headers }: TemplateValues): Generator<string> {
  for (const [index, piece] of template.split(place).entries()) {
    if (index % 2 === 0) {
      yield piece;
      continue;
    }
    const [root, ...path] = pathOf(piece);
    const value = root === "body" ? path.reduce(fieldOf, body) : fieldOf(headers, path.join().toLowerCase());
    if (value != null) yield typeof value === "string" ? value : JSON.stringify(value);
  }
}
