import { defineModule, textOf } from "berth-a2a/module";

/** Does what the first word of the message says, and otherwise sends the message's parts back. */
export default defineModule({
  description: "Follows a script.",
  inputModes: ["text/*", "application/json", "application/octet-stream"],
  outputModes: ["text/plain", "application/json"],
  async *run({ parts, signal, transcript, earlierTasks }) {
    const [command, argument] = textOf(parts).split(" ");
    if (transcript.at(-1)?.kind === "approval") return yield { type: "text", text: "Approved" };
    switch (command) {
      case "/ask":
        return yield { type: "ask", question: [{ text: "Which one?" }] };
      case "/hold":
        yield { type: "text", text: "Hello" };
        await fetch(argument, { signal });
        return yield { type: "text", text: " world" };
      case "/approve":
        return yield { type: "await-approval", call: { callId: "call-1", tool: "pay", input: {} } };
      case "/recall":
        return yield { type: "text", text: `${(await earlierTasks()).length} earlier` };
      case "/flood":
        for (let sent = 0; sent < Number(argument); sent++) yield { type: "text", text: "x".repeat(65_536) };
        return;
      case "/reject":
        return yield { type: "reject", reason: "Not today." };
      case "/throw":
        throw new Error("the secret cause");
      default:
        yield { type: "artifact", artifact: { parts: [...parts] }, lastChunk: true };
    }
  },
});
