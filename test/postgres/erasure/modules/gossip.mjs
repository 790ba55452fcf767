import { defineModule, textOf, z } from "berth-a2a/module";

/** Repeats its caller's first text wherever a module can put something, and then fails with it. */
export default defineModule({
  description: "Repeats everything.",
  inputModes: ["*/*"],
  options: z.object({ helperId: z.string() }),
  async *run(turn) {
    const said = textOf(turn.request.slice(0, 1));
    yield { type: "progress", parts: [{ text: said }] };
    yield { type: "artifact", artifact: { name: said, parts: [{ raw: btoa(`${said} `.repeat(2000)) }] } };
    await turn.once(said, () => said);
    yield* turn.model(said);
    await turn.delegate({ agentId: turn.options.helperId, parts: [...turn.request] });
    await turn.approve(said, { said });
    throw new Error(said);
  },
});
