import { inspect } from "node:util";
import { defineModule } from "berth-a2a/module";

/** Makes a model call, and tells its caller all that it can see. */
export default defineModule({
  description: "Shows what a module is given.",
  async *run(turn) {
    const reply = await turn.model({ prompt: turn.request });
    const seen = [reply, turn, await turn.earlierTasks()];
    yield { type: "text", text: inspect(seen, { depth: 8, getters: true }) };
  },
});
