import { setTimeout as sleep } from "node:timers/promises";
import { defineModule, textOf } from "berth-a2a/module";

const file = (mediaType: string, content: string) => ({ mediaType, raw: btoa(content) });
const give = (...parts) => ({ type: "artifact", artifact: { parts } });
const [text, image, resource] = [{ text: "state-ok" }, file("image/png", "PNG"), file("text/plain", "Text")];

const content = {
  test_image_content: [image],
  test_audio_content: [file("audio/wav", "WAV")],
  test_embedded_resource: [resource],
  test_multiple_content_types: [text, image, resource],
};

const questionsOf = (name: string) =>
  name.endsWith("multi_round") ? 2 : Number(/elicitation|input_required|confirm_delete/.test(name));

/** Longer than Berth waits before it hands out a task. */
const slowMs = 3000;

/** Plays each tool that the conformance suite calls. Its first message is the call, as JSON. */
export default defineModule({
  description: "The conformance suite's tools.",
  async *run({ transcript, turn, signal }) {
    const { name, arguments: given } = JSON.parse(textOf(transcript[0].message.parts));
    if (turn === 1 && (given?.seconds || /job|confirm_delete/.test(name)))
      await sleep(Math.max(slowMs, (given?.seconds ?? 0) * 1000), undefined, { signal });
    if (/error|failing/.test(name)) throw new Error("As the scenario asks");
    if (turn <= questionsOf(name)) return yield { type: "ask", question: [{ text: `Question ${turn}?` }] };
    if (name.includes("progress"))
      for (const step of ["One", "Two", "Three"]) yield { type: "progress", parts: [{ text: step }] };
    if (name === "greet") return yield give({ text: `Hello, ${given.name}!` });
    yield give(...(content[name] ?? [text]));
  },
});
