import clsx from "clsx";
import { CircleCheck, CircleX, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { tones } from "./badge";

const icons = { info: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleX };

interface CalloutProps {
  tone: keyof typeof icons;
  title?: string;
  children?: ReactNode;
}

export function Callout({ tone, title, children }: CalloutProps) {
  const Icon = icons[tone];
  return (
    <div
      role={tone === "bad" ? "alert" : "status"}
      className={clsx("flex gap-2.5 rounded-lg border border-current/20 px-3 py-2.5", tones[tone])}
    >
      <Icon className="mt-0.5" />
      <div className="min-w-0 flex-1 space-y-1 wrap-anywhere">
        {title && <p className="font-medium">{title}</p>}
        {children && <div className="text-ink space-y-2">{children}</div>}
      </div>
    </div>
  );
}
