import type { AgentCard } from "@a2a-js/sdk";
import { findingsOf, type Finding } from "./finding";

const { problem } = findingsOf("ready");

const causes = new Map([
  [
    "disk-full",
    "The disk of Berth's database is full, so it takes no new work. Free some room, or delete tasks.",
  ],
  ["database-away", "Berth cannot reach its database. Its log says why."],
]);

/** Asks Berth's own probe. Another kind of server has none, and a gateway need not forward it. */
export async function checkReady(card: AgentCard): Promise<Finding[]> {
  const endpoint = card.supportedInterfaces.find(({ url }) => /^https?:.*\/api\/a2a\//.test(url));
  if (!endpoint) return [];
  const probe = endpoint.url.replace(/\/api\/a2a\/.*/, "/api/ready");
  const answer = await fetch(probe, { redirect: "manual", signal: AbortSignal.timeout(15_000) })
    .then((response) => response.json())
    .catch(() => undefined);
  const cause = causes.get(answer?.status);
  return cause ? [problem(cause)] : [];
}
