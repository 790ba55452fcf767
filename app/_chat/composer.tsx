import { ArrowUp, FileText, LoaderCircle, Paperclip, Square, X } from "lucide-react";
import {
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
  type KeyboardEvent,
  type Ref,
} from "react";
import { maxFiles, maxTextLength, type ChatMessage } from "@/lib/chat";
import { formatBytes, formatCount } from "../_ui/format";
import { keep, randomId, recall } from "./storage";

export interface ComposerHandle {
  focus(): void;
  fill(text: string): void;
}

interface ComposerProps {
  handle: Ref<ComposerHandle>;
  maxBytes: number;
  ready: boolean;
  /** The task whose question is open. */
  answers: string | undefined;
  /** Resolves with whether it was taken. What was not stays here, to be put right. */
  onSend: (message: ChatMessage) => Promise<boolean>;
  /** Given while the agent is at work. */
  onStop: (() => void) | undefined;
}

const encode = (file: File) =>
  new Promise<NonNullable<ChatMessage["files"]>[number]>((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`${file.name} could not be read. A folder cannot be sent.`));
    reader.onload = () =>
      resolve({ name: file.name, mediaType: file.type, base64: String(reader.result).split(",")[1] ?? "" });
    reader.readAsDataURL(file);
  });

function whatIsTooMuch(text: string, files: File[], maxBytes: number): string | undefined {
  if (text.length > maxTextLength)
    return `A message can have ${formatCount(maxTextLength)} characters. Attach a longer text as a file.`;
  if (files.length > maxFiles) return `A message can have ${maxFiles} files.`;
  if (new Blob([text, ...files]).size > maxBytes)
    return `The files of a message can come to ${formatBytes(maxBytes)}.`;
}

/** On a phone, Enter is the only way to a new line, and a focused field covers half of the page with a keyboard. */
const isTouch = () => matchMedia("(pointer: coarse)").matches;

export function Composer({ handle, maxBytes, ready, answers, onSend, onStop }: ComposerProps) {
  const [text, setText] = useState(() => recall("draft") ?? "");
  const [files, setFiles] = useState<File[]>([]);
  const [sending, setSending] = useState(false);
  const [unreadable, setUnreadable] = useState<string>();
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  /** The same draft keeps its id until it is taken, so that sending it again after a lost reply is a retry. */
  const unsure = useRef<{ id: string; text: string; files: File[]; answers?: string }>(undefined);

  const focus = () => void (isTouch() || field.current?.focus());
  const attach = (added: FileList | null | undefined) => setFiles([...files, ...(added ?? [])]);
  useImperativeHandle(handle, () => ({
    focus,
    fill(example) {
      setText(example);
      field.current?.focus();
    },
  }));

  // In a frame, taking the focus would scroll the page around it.
  useEffect(() => void (window.parent === window && focus()), []);
  useLayoutEffect(() => {
    keep("draft", text);
    const box = field.current;
    if (!box) return;
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
  }, [text]);

  // Anywhere on the page: a browser would otherwise leave it, to show the file.
  useEffect(() => {
    const onDrag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") attach(event.dataTransfer.files);
    };
    const listening = new AbortController();
    for (const type of ["dragover", "drop"] as const)
      addEventListener(type, onDrag, { signal: listening.signal });
    return () => listening.abort();
  });

  const tooMuch = whatIsTooMuch(text, files, maxBytes);
  const canSend = ready && !sending && !onStop && !tooMuch && (!!text.trim() || files.length > 0);

  async function send() {
    if (!canSend) return;
    const last = unsure.current;
    const id = last?.text === text && last.files === files && last.answers === answers ? last.id : randomId();
    unsure.current = { id, text, files, answers };
    setSending(true);
    setUnreadable(undefined);
    try {
      if (!(await onSend({ id, text, files: await Promise.all(files.map(encode)), taskId: answers }))) return;
      unsure.current = undefined;
      // What was added meanwhile stays.
      setText((typed) => (typed.startsWith(text) ? typed.slice(text.length) : typed));
      setFiles((attached) => attached.filter((file) => !files.includes(file)));
    } catch (error) {
      setUnreadable((error as Error).message);
    } finally {
      setSending(false);
      focus();
    }
  }

  function onKeyDown(event: KeyboardEvent) {
    // Enter also confirms a word in an input method. Safari tells of that only by the key code.
    const isComposing = event.nativeEvent.isComposing || event.keyCode === 229;
    if (event.key !== "Enter" || event.shiftKey || isComposing || isTouch()) return;
    event.preventDefault();
    void send();
  }

  return (
    <div className="composer">
      {files.length > 0 && (
        <ul aria-label="Files to send">
          {files.map((file, index) => (
            <li key={index} className="file">
              <FileText />
              <span>{file.name}</span>
              <button
                className="icon"
                aria-label={`Remove ${file.name}`}
                onClick={() => (setFiles(files.toSpliced(index, 1)), focus())}
              >
                <X />
              </button>
            </li>
          ))}
        </ul>
      )}
      {(tooMuch ?? unreadable) && <p role="alert">{tooMuch ?? unreadable}</p>}
      <div>
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget: input }) => {
            attach(input.files);
            input.value = "";
          }}
        />
        <button
          className="icon"
          aria-label="Attach files"
          title="Attach files"
          onClick={() => picker.current?.click()}
        >
          <Paperclip />
        </button>
        <textarea
          ref={field}
          aria-label="Message"
          placeholder={answers ? "Your answer" : "Write a message"}
          dir="auto"
          rows={1}
          value={text}
          onChange={({ currentTarget }) => setText(currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={(event) => {
            // Word and Excel put a picture of the text beside it.
            if (!event.clipboardData.types.includes("text/plain")) attach(event.clipboardData.files);
          }}
        />
        {/* One button, so that the focus stays on it. A double click on Send does not stop the answer. */}
        <button
          className="icon primary"
          aria-label={onStop ? "Stop" : "Send"}
          title={onStop ? "Stop" : "Send"}
          aria-disabled={!onStop && !canSend}
          onClick={({ detail }) => detail < 2 && (onStop ?? send)()}
        >
          {onStop ? <Square className="stop" /> : sending ? <LoaderCircle className="spin" /> : <ArrowUp />}
        </button>
      </div>
    </div>
  );
}
