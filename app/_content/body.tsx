import { useMemo, useState } from "react";
import { tryParseJson } from "@/lib/json";
import { Checkbox } from "../_ui/checkbox";
import { CodeBlock } from "../_ui/copy";
import { formatCount, formatJson } from "../_ui/format";

/** More than this would stall the page. */
const longest = 100_000;

interface BodyProps {
  label: string;
  text: string;
  /** For what Berth wrote itself, which is one long line. */
  startFormatted?: boolean;
}

/** A body as it was sent, which is also what is copied. JSON can be laid out for reading. */
export function Body({ label, text, startFormatted = false }: BodyProps) {
  const [formats, setFormats] = useState(startFormatted);
  const formatted = useMemo(() => {
    const value = text.length > longest ? undefined : tryParseJson(text);
    return value === undefined ? undefined : formatJson(value);
  }, [text]);

  return (
    <div className="space-y-1.5">
      {formatted && (
        <label className="text-muted flex min-h-6 w-fit items-center gap-2 text-xs">
          <Checkbox checked={!formats} onChange={({ target }) => setFormats(!target.checked)} />
          Exactly as sent
        </label>
      )}
      <CodeBlock wrap label={label} code={(formats && formatted) || text.slice(0, longest)} copied={text} />
      {text.length > longest && (
        <p className="text-muted text-xs">
          This is the start of {formatCount(text.length)} characters. Copy it to get them all.
        </p>
      )}
    </div>
  );
}
