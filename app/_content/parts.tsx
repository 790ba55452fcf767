import { Download, FileText, Link2 } from "lucide-react";
import { useState } from "react";
import type { Part } from "@/lib/content";
import type { ShownPart } from "@/lib/contracts/timeline";
import { useApi } from "../_data/api";
import { Button, buttonClass } from "../_ui/button";
import { formatBytes, formatCount } from "../_ui/format";
import { DataTree } from "./data-tree";
import { Markdown, OutsideLink } from "./markdown";

/** Parsing more Markdown than this on every streamed chunk would stall the page. */
const longText = 20_000;

/** From A2A, which carries a file's bytes, or from the management API, which links to them. */
type AnyPart = Part & ShownPart;

interface PartsProps {
  parts: AnyPart[];
  /** The task that linked files belong to. */
  taskId?: string;
  /** For what a caller sent, where the exact characters matter. */
  verbatim?: boolean;
}

export function Parts({ parts, taskId = "", verbatim }: PartsProps) {
  return (
    <div className="min-w-0 space-y-2">
      {parts.map((part, index) => {
        if (part.text !== undefined) return <Text key={index} text={part.text} verbatim={verbatim} />;
        if (part.data !== undefined) return <DataTree key={index} label="data" value={part.data} />;
        return <File key={index} part={part} taskId={taskId} />;
      })}
    </div>
  );
}

function Text({ text, verbatim }: { text: string; verbatim?: boolean }) {
  const [whole, setWhole] = useState(false);
  const limit = verbatim ? 1200 : longText;
  const shown = whole ? text : text.slice(0, limit);
  return (
    <div className="space-y-2">
      {verbatim || shown.length > longText ? (
        <p className="leading-relaxed wrap-anywhere whitespace-pre-wrap">{shown}</p>
      ) : (
        <Markdown text={shown} />
      )}
      {shown.length < text.length && (
        <Button small onClick={() => setWhole(true)}>
          Show all {formatCount(text.length)} characters
        </Button>
      )}
    </div>
  );
}

function File({ part, taskId }: { part: AnyPart; taskId: string }) {
  const api = useApi();
  const { raw, file, url, filename, mediaType } = part;
  const name = filename || "file";
  const bytes = raw === undefined ? file?.bytes : Math.floor(raw.replace(/=+$/, "").length * 0.75);
  const Icon = url === undefined ? FileText : Link2;
  return (
    <div className="bg-sunken flex max-w-md items-center gap-3 rounded-lg border px-3 py-2">
      <Icon className="text-muted" />
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">
          {url === undefined ? name : <OutsideLink href={url}>{filename || url}</OutsideLink>}
        </p>
        <p className="text-muted truncate text-xs">
          {[mediaType, bytes !== undefined && formatBytes(bytes)].filter(Boolean).join(" · ")}
        </p>
      </div>
      {(file || raw !== undefined) && (
        <a
          download={filename ?? ""}
          aria-label={`Download ${name}`}
          // Never the part's own media type: a page or an SVG must not be opened from here.
          href={
            file
              ? api.urlOf("downloadFile", { params: { id: taskId, fileId: file.id } })
              : `data:application/octet-stream;base64,${raw}`
          }
          className={buttonClass({ small: true })}
        >
          <Download />
          Download
        </a>
      )}
    </div>
  );
}
