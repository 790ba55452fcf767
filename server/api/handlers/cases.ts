import type { caseRoutes } from "@/lib/contracts/cases";
import type { testRunRoutes } from "@/lib/contracts/test-runs";
import { requireAgent } from "../../agents/read-agents";
import { getRun, listRuns } from "../../cases/read-runs";
import { deleteCase, insertCase, saveTaskAsCase, updateCase } from "../../cases/save-case";
import { startRun } from "../../cases/start-run";
import { findCases, getDefinition } from "../../cases/stored-case";
import type { ApiDeps, Handlers } from "../handler";

export function caseHandlers(deps: ApiDeps): Handlers<typeof caseRoutes & typeof testRunRoutes> {
  const { db, testRunner } = deps;
  return {
    async listCases({ actor, id }) {
      await requireAgent(db, actor, id);
      return { items: await findCases(db, { agentId: id }), nextCursor: null };
    },
    createCase: ({ actor, id, body }) => db.$transaction((tx) => insertCase(tx, actor, id, body)),
    saveTaskAsCase: ({ actor, id, body }) => saveTaskAsCase(deps, actor, id, body),
    getCase: ({ actor, id }) => getDefinition(db, actor, id),
    updateCase: ({ actor, id, body }) => updateCase(deps, actor, id, body),
    deleteCase: ({ actor, id }) => deleteCase(deps, actor, id),

    async startTestRun({ actor, id, body, warn }) {
      const runId = await startRun(deps, actor, id, body, warn);
      testRunner.wake();
      return getRun(db, actor, runId);
    },
    async listTestRuns({ actor, id, query }) {
      await requireAgent(db, actor, id);
      return listRuns(db, actor, id, query);
    },
    getTestRun: ({ actor, id }) => getRun(db, actor, id),
    cancelTestRun: ({ actor, id }) => testRunner.cancel(actor, id).then(() => getRun(db, actor, id)),
  };
}
