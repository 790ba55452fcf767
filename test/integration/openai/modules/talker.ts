import { defineModule, textOf } from "berth-a2a/module";

const wordsOf = (entry) =>
  entry.kind === "memo" ? `memo ${entry.value}` : textOf((entry.message ?? entry.artifact).parts);

const into = (artifactId: string, text: string) => ({
  type: "text" as const,
  text,
  artifact: { artifactId },
});

export default defineModule({
  description: "Follows a script.",
  inputModes: ["text/*", "image/png"],
  async *run({ parts, signal, transcript, earlierTasks }) {
    const [command, argument] = textOf(parts).split(" ");
    switch (command) {
      case "/ask":
        yield { type: "text", text: "Looked." };
        return yield { type: "ask", question: [{ text: "Which one?" }] };
      case "/note":
        yield { type: "note", note: { kind: "memo", name: "note", value: argument } };
        return yield { type: "text", text: "Noted" };
      case "/recall": {
        const earlier = (await earlierTasks()).map((task) => task.map(wordsOf));
        return yield { type: "artifact", artifact: { parts: [{ data: earlier }] } };
      }
      case "/mixed":
        yield into("left", "One");
        yield into("right", "Three");
        await fetch(argument, { signal });
        yield into("left", " two");
        yield {
          type: "artifact",
          artifact: {
            parts: [{ data: { n: 4 } }, { url: "https://example.com/a (1).pdf", filename: "[a].pdf" }],
          },
        };
        return yield { type: "complete", reply: [{ text: "Done." }] };
      case "/revise":
        yield into("answer", "A draft");
        await fetch(argument, { signal });
        return yield {
          type: "artifact",
          artifact: { artifactId: "answer", parts: [{ text: "The answer" }] },
        };
      case "/reject":
        return yield { type: "reject", reason: "Not today." };
      case "/throw":
        throw new Error("A fault");
      default:
        yield { type: "text", text: transcript.map(wordsOf).join(" | ") };
    }
  },
});
