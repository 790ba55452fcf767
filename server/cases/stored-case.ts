/** A case's row. Its outline is kept beside it, so that no list loads its files. */
import { asList, defaultTimeoutSeconds, messagesOf, type TestCase } from "@/lib/contracts/cases";
import { noSuch, type Actor } from "../accounts/actor";
import type { Prisma, Tx } from "../core/database";

export const inOrder = { position: "asc" } as const;

export const definitionOf = (row: { definition: string }): TestCase => JSON.parse(row.definition);

function outlineOf(definition: TestCase) {
  const messages = messagesOf(definition);
  return {
    preview: messages[0]?.message?.slice(0, 200) ?? "",
    messages: messages.length,
    files: messages.flatMap(({ files = [] }) => files).length,
    approve: asList(definition.approve),
    timeoutSeconds: definition.timeoutSeconds ?? defaultTimeoutSeconds,
    expect: definition.expect ?? {},
  };
}

export const readOutline = (row: { outline: string }): ReturnType<typeof outlineOf> =>
  JSON.parse(row.outline);

export const columnsOf = (definition: TestCase) => ({
  name: definition.name,
  definition: JSON.stringify(definition),
  outline: JSON.stringify(outlineOf(definition)),
  changedAt: new Date(),
});

export async function findCases(db: Tx, where: Prisma.TestCaseWhereInput) {
  const rows = await db.testCase.findMany({ where, orderBy: inOrder, omit: { definition: true } });
  return rows.map((row) => ({ ...row, ...readOutline(row) }));
}

export const requireCase = async (db: Tx, { workspaceId }: Actor, id: string) =>
  (await findCases(db, { id, workspaceId }))[0] ?? noSuch("test case");

export const getDefinition = async (db: Tx, { workspaceId }: Actor, id: string) =>
  definitionOf((await db.testCase.findUnique({ where: { id, workspaceId } })) ?? noSuch("test case"));
