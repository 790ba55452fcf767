import { Check, Copy, Hourglass, Link2 } from "lucide-react";
import { memo, useEffect, useState } from "react";
import type { ChatEntry, ChatPart, ChatTask } from "@/lib/chat";
import { Markdown, OutsideLink } from "../_content/markdown";
import type { Conversation } from "./conversation";
import { Attachment, type FetchFile } from "./attachment";

/** Parsing more Markdown than this, on every chunk while it streams, would stall the page. */
const longText = { streaming: 20_000, whole: 200_000 };

interface TurnProps {
  task: ChatTask;
  agentName: string;
  conversation: Conversation;
  /** False once the link has ended, and nothing more will be heard of the task. */
  live: boolean;
}

const isBlank = (part: ChatPart) => "text" in part && !part.text.trim();

/** All that was said in one task, and how it stands. */
export const Turn = memo(function Turn({ task, agentName, conversation, live }: TurnProps) {
  const { id, state, entries, progress, notice } = task;
  const working = live && (state === "submitted" || state === "working");
  const said = entries.filter(({ parts }) => !parts.every(isBlank));
  const fetchFile: FetchFile = (fileId) => conversation.client.file(id, fileId);
  return (
    <div className="turn">
      {said.map((entry) => (
        <Entry key={entry.id} entry={entry} agentName={agentName} streaming={working} fetchFile={fetchFile} />
      ))}
      {working && (
        <p className="standing">
          <span className="pulse" aria-hidden />
          {progress ?? <span className="unseen">{agentName} is answering.</span>}
        </p>
      )}
      {live && state === "auth-required" && (
        <p className="standing">
          <Hourglass />
          Waiting for a person to approve the next step. You can close this page and come back.
        </p>
      )}
      {notice && <p className={state === "canceled" ? "standing" : "notice"}>{notice}</p>}
      {state === "completed" && said.at(-1)?.from !== "agent" && <p className="standing">Done.</p>}
      {live && state === "input-required" && (
        <p className="standing">
          {!notice && "Waiting for your answer."}
          <button className="link" onClick={() => conversation.stop(id)}>
            Ask something else
          </button>
        </p>
      )}
    </div>
  );
});

interface EntryProps {
  entry: ChatEntry;
  agentName: string;
  streaming: boolean;
  fetchFile: FetchFile;
}

function Entry({ entry: { from, parts }, agentName, streaming, fetchFile }: EntryProps) {
  const byAgent = from === "agent";
  const markdownUpTo = !byAgent ? 0 : streaming ? longText.streaming : longText.whole;
  const text = parts.flatMap((part) => ("text" in part ? part.text : [])).join("\n\n");
  return (
    // While it is busy, a screen reader waits for the whole answer.
    <article className={from} aria-label={byAgent ? agentName : "You"} aria-busy={byAgent && streaming}>
      {parts.map((part, index) => (
        <Part key={index} part={part} markdownUpTo={markdownUpTo} fetchFile={fetchFile} />
      ))}
      {/* A page over plain HTTP has no clipboard. */}
      {byAgent && !streaming && text && "clipboard" in navigator && <CopyButton text={text} />}
    </article>
  );
}

function Part({
  part,
  markdownUpTo,
  fetchFile,
}: {
  part: ChatPart;
  markdownUpTo: number;
  fetchFile: FetchFile;
}) {
  if ("file" in part) return <Attachment key={part.file.id} file={part.file} fetchFile={fetchFile} />;
  if ("data" in part) return <pre>{JSON.stringify(part.data, null, 2)}</pre>;
  if ("url" in part) {
    return (
      <p className="file">
        <Link2 />
        <OutsideLink href={part.url}>{part.name || part.url}</OutsideLink>
      </p>
    );
  }
  return part.text.length > markdownUpTo ? (
    <p className="plain" dir="auto">
      {part.text}
    </p>
  ) : (
    <div dir="auto">
      <Markdown text={part.text} />
    </div>
  );
}

function CopyButton({ text }: { text: string }) {
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(setOutcome, 2000, undefined);
    return () => clearTimeout(timer);
  }, [outcome]);

  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => "Copied",
      () => "Select the text to copy it",
    );
  return (
    <p className="copy">
      <button
        className="icon"
        aria-label="Copy this answer"
        title="Copy"
        onClick={() => copy().then(setOutcome)}
      >
        {outcome === "Copied" ? <Check /> : <Copy />}
      </button>
      {outcome}
    </p>
  );
}
