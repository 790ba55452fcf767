import type { draftRoutes } from "@/lib/contracts/drafts";
import { discardDraft, promoteDraft, requireDraft, saveDraft } from "../../agents/drafts";
import { getAgent, getDraft } from "../../agents/read-agents";
import { consequencesOf, strandedTasks } from "../consequences";
import type { ApiDeps, Handlers } from "../handler";

export function draftHandlers(deps: ApiDeps): Handlers<typeof draftRoutes> {
  const { db, runtimes, auth } = deps;
  const consequences = consequencesOf(deps);

  return {
    getDraft: ({ actor, id }) => getDraft(deps, actor, id),
    async saveDraft({ actor, id, body, warn }) {
      await runtimes.checkSpec(body);
      await saveDraft(deps, actor, id, { input: body, consequences, warn });
      auth.forget();
      return getDraft(deps, actor, id);
    },
    async discardDraft({ actor, id, query, warn }) {
      await discardDraft(deps, actor, id, { ...query, consequences: strandedTasks, warn });
      auth.forget();
    },
    async promoteDraft({ actor, id, body, warn }) {
      const draft = await requireDraft(db, actor, id);
      // A module may have gone or changed since the draft was saved.
      await runtimes.checkSpec(draft.spec);
      await promoteDraft(deps, actor, draft, { ...body, consequences, warn });
      auth.forget();
      return getAgent(deps, actor, id);
    },
  };
}
