import { ArrowUp, Paperclip, X } from "lucide-react";
import { useRef, useState, type ReactNode } from "react";
import { toast } from "sonner";
import type { Part } from "@/lib/content";
import { readAsPart } from "../_content/read-as-part";
import { Button, IconButton } from "../_ui/button";

interface ComposerProps {
  placeholder: string;
  sending: boolean;
  /** Resolves with whether it was taken. What was not stays here, to be put right. */
  onSend: (parts: Part[]) => Promise<boolean>;
  /** More buttons. */
  children: ReactNode;
}

export function Composer({ placeholder, sending, onSend, children }: ComposerProps) {
  const [text, setText] = useState("");
  const [files, setFiles] = useState<Part[]>([]);
  const picker = useRef<HTMLInputElement>(null);
  const parts = [...(text.trim() ? [{ text }] : []), ...files];

  async function send() {
    if (parts.length === 0 || !(await onSend(parts))) return;
    // What was added meanwhile stays.
    setText((typed) => (typed === text ? "" : typed));
    setFiles((attached) => attached.filter((file) => !files.includes(file)));
  }

  async function attach(input: HTMLInputElement) {
    try {
      const added = await Promise.all(Array.from(input.files ?? [], readAsPart));
      setFiles((earlier) => [...earlier, ...added]);
    } catch {
      toast.error("The browser could not read that file.");
    }
    input.value = "";
  }

  return (
    <div className="space-y-2 border-t p-3">
      <textarea
        aria-label="Message"
        placeholder={placeholder}
        rows={2}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={(event) => {
          // Enter also confirms a word in an input method, such as one for Chinese.
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          void send();
        }}
        className="control block field-sizing-content max-h-48 min-h-14 resize-none"
      />
      <div className="flex flex-wrap items-center gap-2">
        <input ref={picker} type="file" multiple hidden onChange={({ target }) => attach(target)} />
        <Button icon={Paperclip} onClick={() => picker.current?.click()}>
          Attach
        </Button>
        {files.map((file, index) => (
          <span key={index} className="bg-sunken flex max-w-56 items-center rounded-md border pl-2 text-xs">
            <span className="truncate">{file.filename}</span>
            <IconButton
              icon={X}
              label={`Remove ${file.filename}`}
              onClick={() => setFiles(files.toSpliced(index, 1))}
            />
          </span>
        ))}
        <span className="ml-auto flex gap-2">
          {children}
          <Button
            variant="primary"
            icon={ArrowUp}
            busy={sending}
            disabled={parts.length === 0}
            onClick={send}
          >
            Send
          </Button>
        </span>
      </div>
    </div>
  );
}
