import { Parts } from "../_content/parts";
import { Disclosure } from "../_ui/disclosure";
import { plural } from "../_ui/format";
import type { EntryOf } from "./fold";

type Message = EntryOf<"message">["message"];

const speakerOf = ({ role, metadata }: Message) =>
  role === "ROLE_AGENT" ? "Agent" : metadata?.role === "system" ? "Caller's system message" : "Caller";

/** What a caller sent as the conversation before its message. */
export function History({ messages, taskId }: { messages: Message[]; taskId: string }) {
  if (messages.length === 0) return null;
  return (
    <Disclosure summary={`Sent with ${plural(messages.length, "earlier message")}`}>
      {() => (
        <div className="my-2 space-y-2 border-l-2 pl-3">
          {messages.map((message) => (
            <div key={message.messageId}>
              <p className="text-xs font-medium">{speakerOf(message)}</p>
              <Parts parts={message.parts} taskId={taskId} verbatim />
            </div>
          ))}
        </div>
      )}
    </Disclosure>
  );
}
