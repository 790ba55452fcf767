import type { ReactNode } from "react";
import { SessionGate } from "../_shell/session-gate";
import { Shell } from "../_shell/shell";

export default function DashboardLayout({ children }: { children: ReactNode }) {
  return (
    <SessionGate>
      <Shell>{children}</Shell>
    </SessionGate>
  );
}
