import type { ReactNode } from "react";
import { Logo } from "../_ui/logo";

interface DoorwayProps {
  title: string;
  description?: ReactNode;
  footer?: ReactNode;
  children?: ReactNode;
}

/** The frame of a page outside the dashboard. */
export function Doorway({ title, description, footer, children }: DoorwayProps) {
  return (
    <main className="from-accent-wash flex min-h-dvh flex-col items-center gap-6 bg-radial-[80%_50%_at_50%_0] to-transparent px-4 pt-[12vh] pb-8">
      <Logo />
      <div className="bg-surface flex w-full max-w-sm flex-col gap-5 rounded-xl border p-6 shadow-sm">
        <div className="wrap-anywhere">
          <h1 className="text-lg font-semibold tracking-tight">{title}</h1>
          {description && <p className="text-muted mt-1">{description}</p>}
        </div>
        {children}
      </div>
      {footer && <p className="text-muted text-center wrap-anywhere">{footer}</p>}
    </main>
  );
}
