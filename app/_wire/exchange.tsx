import { ArrowDownLeft, ArrowUpRight } from "lucide-react";
import type { WireExchange } from "@/lib/contracts/keys";
import type { WireFrame, WireRecord } from "@/lib/contracts/wire";
import { Body } from "../_content/body";
import { Markdown } from "../_content/markdown";
import { Badge } from "../_ui/badge";
import { Callout } from "../_ui/callout";
import { Card, Facts } from "../_ui/card";
import { CodeBlock, CopyButton } from "../_ui/copy";
import { Disclosure } from "../_ui/disclosure";
import { formatDuration, formatMoment, plural } from "../_ui/format";
import { Tabs } from "../_ui/tabs";
import { CallerCard } from "./caller-card";
import { summarize } from "./summary";

export function Outcome({ record }: { record: WireRecord }) {
  const { outcome, failed } = summarize(record);
  return <Badge tone={failed ? "bad" : record.durationMs === null ? "info" : "good"}>{outcome}</Badge>;
}

export function Exchange({
  exchange: { record, createdAt },
  keyId,
}: {
  exchange: WireExchange;
  keyId: string;
}) {
  return (
    <Card
      title={summarize(record).name}
      actions={
        <>
          <Outcome record={record} />
          {record.curl && <CopyButton spelled label="Copy as curl" text={record.curl} />}
        </>
      }
    >
      <Facts
        facts={{
          Request: (
            <code className="font-mono text-xs">
              {record.method} {record.url}
            </code>
          ),
          When:
            formatMoment(createdAt) +
            (record.durationMs === null ? "" : `, for ${formatDuration(record.durationMs)}`),
          Over: record.binding !== "http" && record.binding,
        }}
      />
      {record.hints.map((hint) => (
        <Callout key={hint} tone="warn">
          <Markdown text={hint} />
        </Callout>
      ))}
      <Tabs
        label="Parts of the exchange"
        panels={{
          Frames: <Frames {...record} />,
          Headers: (
            <div className="space-y-4">
              <Headers title="Request headers" headers={record.requestHeaders} />
              <Headers title="Response headers" headers={record.responseHeaders} />
            </div>
          ),
          ...(record.binding === "http" && { curl: <Curl command={record.curl} /> }),
          "The caller's Card": <CallerCard keyId={keyId} />,
        }}
      />
    </Card>
  );
}

function Curl({ command }: { command: string | null }) {
  if (!command)
    return (
      <p className="text-muted">There is no command, since the body was not kept whole, or holds a NUL.</p>
    );
  return (
    <div className="space-y-2">
      <p className="text-muted">
        It sends the same bytes again. Each credential is a shell variable: until you set it, the command says
        so and sends nothing.
      </p>
      <CodeBlock wrap label="curl command" code={command} />
    </div>
  );
}

function Headers({ title, headers }: { title: string; headers: Record<string, string> }) {
  const lines = Object.entries(headers).map((header) => header.join(": "));
  return (
    <div className="space-y-1.5">
      <h3 className="font-medium">{title}</h3>
      <CodeBlock wrap label={title} code={lines.join("\n") || "None"} />
    </div>
  );
}

function Frames({ frames, droppedFrames }: WireRecord) {
  if (frames.length === 0) return <p className="text-muted">Neither side sent a body.</p>;
  return (
    <ol aria-label="Frames" className="space-y-2">
      {frames.map((frame, index) => {
        const last = index === frames.length - 1;
        return (
          <li key={index} className="space-y-2">
            {last && droppedFrames > 0 && (
              <p className="text-muted text-xs">{plural(droppedFrames, "frame")} not kept here.</p>
            )}
            <Frame frame={frame} number={index + 1} startOpen={index === 0 || last} />
          </li>
        );
      })}
    </ol>
  );
}

function Frame({ frame, number, startOpen }: { frame: WireFrame; number: number; startOpen: boolean }) {
  const [Icon, who] = frame.direction === "in" ? [ArrowUpRight, "Caller"] : [ArrowDownLeft, "Berth"];
  return (
    <Disclosure
      startOpen={startOpen}
      summary={
        <span className="text-xs">
          <Icon className="text-accent mr-1 inline size-3.5 align-text-bottom" />
          <span className="text-ink font-medium">{who}</span> at {formatDuration(frame.atMs)}
          {frame.truncated && ", cut short"}
          {frame.encoding && ", not UTF-8, shown as Latin-1"} ·{" "}
          <span className="font-mono">{frame.text.slice(0, 200)}</span>
        </span>
      }
    >
      {() => <Body label={`frame ${number}`} text={frame.text} startFormatted={frame.direction === "out"} />}
    </Disclosure>
  );
}
