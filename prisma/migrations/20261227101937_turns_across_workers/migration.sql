-- AlterTable
ALTER TABLE "ledger" ADD COLUMN     "cache_read_tokens" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "cache_write_tokens" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "cut" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "parent_task_id" UUID,
ADD COLUMN     "reasoning_tokens" INTEGER NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "recoveries" ADD COLUMN     "attempt" INTEGER NOT NULL DEFAULT 1;

-- AlterTable
-- Left without a default, so that a replica of format 1 which is still running can add no event.
ALTER TABLE "task_events" ADD COLUMN     "format" SMALLINT NOT NULL DEFAULT 1;
ALTER TABLE "task_events" ALTER COLUMN "format" DROP DEFAULT;

-- AlterTable
ALTER TABLE "tasks" ADD COLUMN     "children_spent" BIGINT NOT NULL DEFAULT 0,
ADD COLUMN     "claim_seq" INTEGER,
ADD COLUMN     "due_at" TIMESTAMPTZ(3);

-- CreateIndex
CREATE INDEX "ledger_parent_task_id_idx" ON "ledger"("parent_task_id") WHERE (parent_task_id IS NOT NULL);

-- CreateIndex
CREATE INDEX "tasks_key_id_agent_id_due_at_id_idx" ON "tasks"("key_id", "agent_id", "due_at", "id") WHERE (due_at IS NOT NULL);

-- What Prisma's schema language cannot say.

-- Each writer passes its own format. The next format replaces this function, and so turns this one's replicas away.
CREATE FUNCTION "stored_format"("writer" integer) RETURNS smallint LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF "writer" = 2 THEN RETURN "writer"; END IF;
  RAISE EXCEPTION 'A newer Berth has migrated this database. Upgrade this replica.' USING ERRCODE = 'operator_intervention';
END $$;

UPDATE "tasks" SET "due_at" = least("status_at", now()) WHERE "state" = 'submitted';

UPDATE "tasks" SET "claim_seq" = (
  SELECT max("seq") FROM "task_events" WHERE "task_id" = "tasks"."id" AND starts_with("body", '{"type":"claimed"')
) WHERE "state" = 'working';

WITH RECURSIVE "shares" AS (
  SELECT "parent_id" AS "id", "spent" FROM "tasks" WHERE "parent_id" IS NOT NULL
  UNION ALL
  SELECT t."parent_id", s."spent" FROM "shares" s JOIN "tasks" t USING ("id") WHERE t."parent_id" IS NOT NULL
)
UPDATE "tasks" SET "children_spent" = s."total"
FROM (SELECT "id", sum("spent") AS "total" FROM "shares" GROUP BY "id") s WHERE "tasks"."id" = s."id";

-- No amount changes: the rows of child tasks only learn whose cost they are a part of.
ALTER TABLE "ledger" DISABLE TRIGGER "append_only";
UPDATE "ledger" SET "parent_task_id" = t."parent_id" FROM "tasks" t WHERE t."id" = "task_id" AND t."parent_id" IS NOT NULL;
ALTER TABLE "ledger" ENABLE TRIGGER "append_only";
