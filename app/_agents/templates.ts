import { Cable, Braces, Globe, Repeat2, Scale, Sparkles, type LucideIcon } from "lucide-react";
import type { FormStart } from "../_editor/agent-form";

export interface Template {
  id: string;
  title: string;
  summary: string;
  icon: LucideIcon;
  needs?: string;
  values: FormStart;
}

export const templates: Template[] = [
  {
    id: "echo",
    title: "Echo",
    summary: "Says back what it is sent. The quickest way to check your wiring.",
    icon: Repeat2,
    values: {
      name: "Echo",
      description: "Says back what it is sent.",
      runtime: { kind: "module", name: "echo" },
    },
  },
  {
    id: "contract-review",
    title: "Contract review",
    summary: "Checks a Word, PDF or text contract, in English or Chinese, against your clauses.",
    icon: Scale,
    values: {
      name: "Contract review",
      description: "Finds missing and risky clauses in a contract, and suggests changes.",
      runtime: { kind: "module", name: "contract-review" },
    },
  },
  {
    id: "assistant",
    title: "Assistant",
    summary: "A model with your instructions. It streams, asks questions and can use tools.",
    icon: Sparkles,
    needs: "Needs a model",
    values: {
      name: "Assistant",
      description: "Answers questions, and asks when something is unclear.",
      runtime: {
        kind: "model",
        instructions:
          "Answer briefly and plainly. If the request is unclear, ask one question before you answer.",
      },
    },
  },
  {
    id: "triage",
    title: "Ticket triage",
    summary: "A model that answers with data, checked against a JSON Schema.",
    icon: Braces,
    needs: "Needs a model",
    values: {
      name: "Ticket triage",
      description: "Sorts a support ticket by topic and urgency.",
      runtime: {
        kind: "model",
        instructions: "Read the support ticket. Sum it up in one sentence, and give its topic and urgency.",
        askCaller: false,
        outputSchema: {
          type: "object",
          properties: {
            summary: { type: "string" },
            topic: { type: "string", enum: ["billing", "bug", "question", "other"] },
            urgency: { type: "string", enum: ["low", "normal", "high"] },
          },
          required: ["summary", "topic", "urgency"],
          additionalProperties: false,
        },
      },
    },
  },
  {
    id: "remote",
    title: "Bring your own",
    summary: "Give an A2A server that you already run keys, durable tasks and billing.",
    icon: Globe,
    needs: "Needs its URL",
    values: { runtime: { kind: "remote" } },
  },
  {
    id: "connected",
    title: "Connect your code",
    summary: "Run a module or an A2A server on your own machine. It needs no public address.",
    icon: Cable,
    needs: "Needs one command",
    values: { runtime: { kind: "connected" } },
  },
];
