import { defineModule, textOf } from "berth-a2a/module";

export default defineModule({
  description: "Reports its progress as many times as it is told to.",
  *run({ parts }) {
    const count = Number(textOf(parts));
    for (let step = 1; step <= count; step++)
      yield { type: "progress", parts: [{ text: `Step ${step} of ${count}` }] };
  },
});
