import clsx from "clsx";
import { Check, Copy } from "lucide-react";
import { useEffect, useId, useState } from "react";
import { toast } from "sonner";
import { Button, IconButton } from "./button";

interface CopyButtonProps {
  text: string;
  label: string;
  /** Shows the label, not only an icon. */
  spelled?: boolean;
  onCopy?: () => void;
}

export function CopyButton({ text, label, spelled, onCopy }: CopyButtonProps) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      onCopy?.();
    } catch {
      toast.error("The browser allows copying only over HTTPS or on localhost. Select the text and copy it.");
    }
  }

  const icon = copied ? Check : Copy;
  return (
    <>
      {spelled ? (
        <Button small icon={icon} onClick={copy}>
          {label}
        </Button>
      ) : (
        <IconButton icon={icon} label={label} onClick={copy} />
      )}
      <span aria-live="polite" className="sr-only">
        {copied && "Copied"}
      </span>
    </>
  );
}

/** A value to take elsewhere. One click selects it all. */
export function CopyField({ label, value, onCopy }: { label: string; value: string; onCopy?: () => void }) {
  const labelId = useId();
  return (
    <div role="group" aria-labelledby={labelId} className="space-y-1.5">
      <p id={labelId} className="font-medium">
        {label}
      </p>
      <div className="bg-sunken flex items-center gap-2 rounded-md border py-1 pr-1 pl-3">
        <code onCopy={onCopy} className="min-w-0 flex-1 font-mono text-xs break-all select-all">
          {value}
        </code>
        <CopyButton text={value} label={`Copy ${label}`} onCopy={onCopy} />
      </div>
    </div>
  );
}

export function CopyId({ id, name }: { id: string; name: string }) {
  return (
    <span className="-my-1 flex items-center gap-1">
      <code className="truncate font-mono text-xs">{id}</code>
      <CopyButton text={id} label={`Copy ${name}`} />
    </span>
  );
}

interface CodeBlockProps {
  label: string;
  code: string;
  /** Long lines wrap, rather than scroll. */
  wrap?: boolean;
  /** What the button copies, where `code` has been laid out for reading. */
  copied?: string;
  onCopy?: () => void;
}

export function CodeBlock({ label, code, wrap, copied = code, onCopy }: CodeBlockProps) {
  return (
    <div className="bg-sunken relative min-w-0 rounded-lg border">
      <pre
        role="group"
        aria-label={label}
        tabIndex={0}
        onCopy={onCopy}
        className={clsx(
          "max-h-96 overflow-auto rounded-lg p-3 pr-10 font-mono text-xs leading-5",
          wrap && "wrap-anywhere whitespace-pre-wrap",
        )}
      >
        {code}
      </pre>
      <div className="bg-sunken absolute top-1.5 right-1.5 flex rounded-md">
        <CopyButton text={copied} label={`Copy ${label}`} onCopy={onCopy} />
      </div>
    </div>
  );
}
