import { anyMode } from "../runner";
import { defineModule } from "./api";

export default defineModule({
  description: "Sends back what it is sent. It needs no model, and is for checking the wiring.",
  skills: [
    {
      id: "echo",
      name: "Echo",
      description: "Returns the text, files and data of a message unchanged.",
      tags: ["test"],
      examples: ["Hello"],
    },
  ],
  inputModes: anyMode,
  outputModes: anyMode,
  *run({ messages }) {
    for (const { parts } of messages) {
      yield { type: "artifact", artifact: { name: "echo", parts }, lastChunk: true };
    }
  },
});
