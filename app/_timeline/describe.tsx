import {
  ArrowRightLeft,
  Brain,
  CheckCheck,
  CircleDashed,
  Coins,
  Cpu,
  GitBranch,
  Hourglass,
  Inbox,
  LifeBuoy,
  MessageSquare,
  Moon,
  Package,
  Play,
  ShieldCheck,
  StickyNote,
  Undo2,
  UserRound,
  Webhook,
  Wrench,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { TaskDetail } from "@/lib/contracts/tasks";
import { formatMicroUsd } from "@/lib/money";
import { isEnded } from "@/lib/task-state";
import { DataTree } from "../_content/data-tree";
import { Parts } from "../_content/parts";
import { stateLooks } from "../_tasks/state-badge";
import type { Tone } from "../_ui/badge";
import { Disclosure } from "../_ui/disclosure";
import { formatDuration, formatTokens, msBetween, plural } from "../_ui/format";
import { Link } from "../_ui/link";
import { describeRecovery } from "../_usage/recovery-decisions";
import type { EntryOf, TimelineRow } from "./fold";
import { History } from "./history";

export interface Description {
  icon: LucideIcon;
  tone?: Tone;
  title: ReactNode;
  /** Short facts that follow the title. */
  notes?: (string | false | null | undefined)[];
  body?: ReactNode;
  /** Where the log's last entry about it came later than its real end. */
  endedAt?: string;
}

const data = (label: string, value: unknown, startOpen = false) => (
  <Disclosure summary={label} startOpen={startOpen}>
    {() => <DataTree label={label} value={value} />}
  </Disclosure>
);

const sum = (entries: EntryOf<"step">["entries"]) =>
  entries.reduce((total, entry) => total + entry.amountMicroUsd, 0);

const held = (amount: number) => amount > 0 && `${formatMicroUsd(amount)} held`;

/** One that a module or a remote agent made, and that is charged by itself. */
function describeMeteredCall(entry: EntryOf<"held">, { end, reply }: TimelineRow): Description {
  const call = { icon: Cpu, tone: "info", title: "Model call" } as const;
  if (end?.type !== "charged") return { ...call, notes: [entry.model, held(entry.amountMicroUsd)] };
  if (end.error) return { ...call, tone: "bad", notes: [entry.model, "failed, and free"], body: end.error };
  return {
    ...call,
    notes: [entry.model, `charged ${formatMicroUsd(sum(end.entries))}`, ...end.entries.map(formatTokens)],
    body: reply && data("Reply", reply.value),
  };
}

export function describe(row: TimelineRow, task: TaskDetail): Description {
  const { entry, end, turn, step, goesOn } = row;
  switch (entry.type) {
    case "opened":
      return { icon: CircleDashed, title: "Submitted", notes: [held(entry.priceMicroUsd)] };
    case "message": {
      const fromCaller = entry.message.role === "ROLE_USER";
      return {
        icon: fromCaller ? UserRound : MessageSquare,
        tone: "accent",
        title: fromCaller ? "Caller" : "Agent",
        body: (
          <>
            {entry.history && <History messages={entry.history} taskId={task.id} />}
            <Parts parts={entry.message.parts} taskId={task.id} verbatim={fromCaller} />
          </>
        ),
      };
    }
    case "claimed":
      return goesOn
        ? { icon: Play, title: `Turn ${turn} goes on`, notes: [`step ${step}`] }
        : {
            icon: Play,
            title: `Turn ${turn}`,
            notes: [entry.version < 0 ? `draft ${-entry.version}` : `version ${entry.version}`],
          };
    case "queued":
      if (entry.sleep) {
        const until = entry.notBefore && `until ${new Date(entry.notBefore).toLocaleString()}`;
        return { icon: Moon, title: "Sleep", notes: [until ?? "over at once"] };
      }
      return entry.notBefore
        ? {
            icon: Hourglass,
            title: `Next attempt in ${formatDuration(msBetween(entry.at, entry.notBefore))}`,
          }
        : { icon: ArrowRightLeft, title: "Handed over", notes: ["its worker was stopping"] };
    case "read":
      return { icon: Inbox, title: `Read ${plural(entry.count, "new message")}` };
    case "held":
      if (entry.callId) return describeMeteredCall(entry, row);
      return {
        icon: Cpu,
        tone: "info",
        title: "Model call",
        notes: [`step ${step}`, held(entry.amountMicroUsd)],
      };
    case "artifact":
      return {
        icon: Package,
        tone: "accent",
        title: "Artifact",
        notes: [entry.artifact.name],
        body: <Parts parts={entry.artifact.parts} taskId={task.id} />,
      };
    case "tool-call":
    case "tool-result": {
      const result = end?.type === "tool-result" ? end : entry.type === "tool-result" ? entry : undefined;
      return {
        icon: Wrench,
        tone: result?.isError ? "bad" : "info",
        title: entry.tool,
        notes: [result?.isError ? "tool error" : "tool call"],
        body: (
          <>
            {entry.type === "tool-call" && data("Arguments", entry.input)}
            {result && data(result.isError ? "Error" : "Result", result.output, result.isError)}
            {result?.files && <Parts parts={result.files} taskId={task.id} />}
          </>
        ),
      };
    }
    case "reasoning":
      return {
        icon: Brain,
        title: "Reasoning",
        notes: [entry.text ? "not shown to the caller" : "kept hidden by the provider"],
        body: entry.text && (
          <Disclosure summary="Thoughts">
            {() => <Parts parts={[{ text: entry.text }]} taskId={task.id} />}
          </Disclosure>
        ),
      };
    case "memo":
      return { icon: StickyNote, title: "Note", notes: [entry.name], body: data("Value", entry.value) };
    case "once":
      return {
        icon: CheckCheck,
        tone: "info",
        title: entry.name,
        notes: ["done once"],
        body: entry.value !== undefined && data("Result", entry.value),
      };
    case "step":
      return {
        icon: Coins,
        title: `Charged ${formatMicroUsd(sum(entry.entries))}`,
        notes: [`step ${step}`, !entry.outcome && "cut short", ...entry.entries.map(formatTokens)],
      };
    case "refunded":
      return { icon: Undo2, tone: "warn", title: `Refunded ${formatMicroUsd(Math.abs(sum(entry.entries)))}` };
    case "approval":
      return {
        icon: ShieldCheck,
        tone: entry.approved ? "good" : "bad",
        title: entry.approved ? "Approved" : "Denied",
        notes: [`by ${entry.by}`],
        body: entry.reason,
      };
    case "child": {
      const child = task.children.find(({ id }) => id === entry.childId);
      const receipt = end?.type === "child" ? end.receipt : entry.receipt;
      return {
        icon: GitBranch,
        tone: "info",
        title: (
          <Link href={`/tasks/${entry.childId}`} className="link">
            {child?.agentName ?? "Another agent"}
          </Link>
        ),
        notes: [
          "child task",
          child && stateLooks[child.state].name.toLowerCase(),
          receipt && formatMicroUsd(receipt.costMicroUsd),
        ],
        endedAt: child && isEnded(child.state) ? child.statusAt : undefined,
      };
    }
    case "settled":
      return { icon: GitBranch, title: "Child tasks settled" };
    case "recovered":
      return {
        icon: LifeBuoy,
        tone: "warn",
        title: "Recovered after a lost worker",
        notes: [`attempt ${entry.attempt}`],
        body: describeRecovery(entry),
      };
    case "status": {
      const { name, icon, tone } = stateLooks[entry.state];
      return {
        icon,
        tone,
        title: name,
        body: entry.message && <Parts parts={entry.message.parts} taskId={task.id} />,
      };
    }
    case "delivery":
      return {
        icon: Webhook,
        tone: entry.error ? "bad" : "neutral",
        title: entry.error ? "Webhook failed" : "Webhook delivered",
        notes: [
          entry.httpStatus !== null && `HTTP ${entry.httpStatus}`,
          formatDuration(entry.durationMs),
          entry.url,
        ],
        body: entry.error,
      };
  }
}
