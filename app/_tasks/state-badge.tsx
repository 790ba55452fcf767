import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleSlash,
  CircleX,
  LoaderCircle,
  MessageCircleQuestionMark,
  ShieldQuestionMark,
  type LucideIcon,
} from "lucide-react";
import type { TaskState } from "@/lib/task-state";
import { Badge, type Tone } from "../_ui/badge";

export const stateLooks: Record<TaskState, { name: string; tone: Tone; icon: LucideIcon }> = {
  submitted: { name: "Submitted", tone: "neutral", icon: CircleDashed },
  working: { name: "Working", tone: "info", icon: LoaderCircle },
  "input-required": { name: "Input required", tone: "warn", icon: MessageCircleQuestionMark },
  "auth-required": { name: "Auth required", tone: "warn", icon: ShieldQuestionMark },
  completed: { name: "Completed", tone: "good", icon: CircleCheck },
  failed: { name: "Failed", tone: "bad", icon: CircleX },
  canceled: { name: "Canceled", tone: "neutral", icon: CircleSlash },
  rejected: { name: "Rejected", tone: "bad", icon: Ban },
};

export function StateBadge({ state }: { state: TaskState }) {
  const { name, tone, icon: Icon } = stateLooks[state];
  return (
    <Badge tone={tone}>
      <Icon className={state === "working" ? "motion-safe:animate-spin" : undefined} />
      {name}
    </Badge>
  );
}
