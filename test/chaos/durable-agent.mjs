// What the connectors run: an answer in pieces, with a `once` before each. It writes down when each begins and ends.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const witness = (entry) =>
  appendFileSync(process.env.WITNESS, `${JSON.stringify({ ...entry, at: Date.now() })}\n`);

export default {
  description: "Answers as the scripted model does.",
  async *run({ request: [{ text: prompt }], once }) {
    for (let piece = 0; piece < 8; piece++) {
      const text = await once(`piece ${piece}`, ({ idempotencyKey }) => {
        witness({ prompt, piece, idempotencyKey });
        return sleep(20, `[${prompt} ${piece}]`.padEnd(150, "."));
      });
      witness({ prompt, piece, isFinished: true });
      yield { type: "text", text };
    }
  },
};
