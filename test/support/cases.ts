import { eventually } from "./eventually";
import type { Owner } from "./owner";

export const untilEnded = ({ api }: Owner, run: { id: string }) =>
  eventually(async () => {
    const found = await api.getTestRun({ params: run });
    return found.hasEnded && found;
  });

export const runCases = async (owner: Owner, agent: { id: string }, body = {}) =>
  untilEnded(owner, await owner.api.startTestRun({ params: agent, body }));
