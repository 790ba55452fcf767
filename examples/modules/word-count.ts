import { defineModule, documentModes, z } from "berth-a2a/module";

export default defineModule({
  description: "Counts the words of a text.",
  inputModes: documentModes,
  options: z.object({ top: z.int().min(1).default(3) }),

  async *run({ parts, options, readText }) {
    const texts = await Promise.all(parts.filter((part) => part.data === undefined).map(readText));
    const words = texts
      .join(" ")
      .toLowerCase()
      .match(/\p{L}+/gu);
    if (!words) return yield { type: "ask", question: [{ text: "Which text?" }] };

    const counts = new Map<string, number>();
    for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    const commonest = [...counts].sort((one, other) => other[1] - one[1]).slice(0, options.top);

    yield { type: "text", text: `${words.length} words.` };
    yield {
      type: "artifact",
      artifact: { name: "commonest", parts: [{ data: Object.fromEntries(commonest) }] },
    };
  },
});
