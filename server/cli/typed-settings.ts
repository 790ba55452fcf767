// Settings as somebody typed or pasted them.

/** A settings file may leave its quotes on. */
export const unquoted = (value = "") =>
  value
    .trim()
    .replace(/^(["'])(.*)\1$/, "$2")
    .trim();

/** An address with no scheme is taken to use TLS, unless it can only be a local one. */
export function withScheme(typed: string): string {
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(typed)) return typed;
  const isLocal = /^([^./:]+|[^/:]+\.(localhost|local|internal)|[\d.]+|\[[\da-f:]+\])(:\d+)?([/?#]|$)/i.test(
    typed,
  );
  return `${isLocal ? "http" : "https"}://${typed}`;
}
