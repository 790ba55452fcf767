import { appendFileSync } from "node:fs";

export default {
  description: "Writes down which process ran which task.",
  async *run({ taskId }) {
    appendFileSync(process.env.TALLY_FILE, `${taskId} ${process.pid}\n`);
    yield { type: "text", text: "Done" };
  },
};
