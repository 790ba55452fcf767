import clsx from "clsx";
import type { ReactNode } from "react";

export const tones = {
  neutral: "bg-hover text-soft",
  accent: "bg-accent-wash text-accent",
  good: "bg-good-wash text-good",
  warn: "bg-warn-wash text-warn",
  bad: "bg-bad-wash text-bad",
  info: "bg-info-wash text-info",
};

export type Tone = keyof typeof tones;

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span
      className={clsx(
        "inline-flex max-w-full shrink-0 items-center gap-1 truncate rounded-full px-2 py-0.5 align-middle text-xs font-medium [&>svg]:size-3",
        tones[tone],
      )}
    >
      {children}
    </span>
  );
}
