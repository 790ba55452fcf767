/** A version as indented lines, so that a change to one line of the instructions is one line of a diff. */
export function specLines(value: unknown, indent = ""): string[] {
  if (typeof value !== "object" || value === null) {
    return String(value)
      .split("\n")
      .map((line) => indent + line);
  }
  return Object.entries(value).flatMap(([key, child]: [string, unknown]) => {
    const name = indent + (Array.isArray(value) ? "-" : `${key}:`);
    const lines = specLines(child, `${indent}  `);
    const oneLine = lines.length <= 1 && (typeof child !== "object" || child === null || lines.length === 0);
    return oneLine ? [`${name} ${lines[0]?.slice(indent.length + 2) ?? "none"}`] : [name, ...lines];
  });
}
