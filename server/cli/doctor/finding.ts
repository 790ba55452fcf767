export interface Finding {
  check: "card" | "versions" | "urls" | "endpoint" | "ready" | "stream";
  /** A `problem` stops or harms callers. A `warning` touches only some of them, or could not be checked. */
  level: "ok" | "warning" | "problem";
  message: string;
}

export const findingsOf = (check: Finding["check"]) => ({
  ok: (message: string): Finding => ({ check, level: "ok", message }),
  warning: (message: string): Finding => ({ check, level: "warning", message }),
  problem: (message: string): Finding => ({ check, level: "problem", message }),
});
