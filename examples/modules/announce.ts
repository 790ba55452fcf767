import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineModule, z } from "berth-a2a/module";

export default defineModule({
  description: "Drafts an announcement, and publishes it some time after its owner has approved it.",
  options: z.object({ delayHours: z.number().min(0).default(24) }),

  async *run({ request, options, model, approve, sleep, once }) {
    const draft = yield* model({ instructions: "Write a short announcement.", prompt: request });

    const { approved, reason } = await approve("publish", { text: draft.text });
    if (!approved) return yield { type: "reject", reason: reason ?? "The owner declined." };

    const interruption = await sleep({ hours: options.delayHours });
    if (interruption.length > 0) return yield { type: "text", text: "\nCalled off." };

    const name = await once("publish", async ({ idempotencyKey }) => {
      // A second try writes the same file, so a crash here publishes nothing twice.
      await writeFile(join(process.env.OUTBOX ?? tmpdir(), `${idempotencyKey}.md`), draft.text);
      return `${idempotencyKey}.md`;
    });
    yield { type: "text", text: `\nPublished as ${name}.` };
  },
});
