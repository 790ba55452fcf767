-- DropForeignKey
ALTER TABLE "task_events" DROP CONSTRAINT "task_events_task_id_fkey";

-- What Prisma's schema language cannot say.

CREATE FUNCTION "delete_events"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM "task_events" WHERE "task_id" = ANY (ARRAY(SELECT "id" FROM "gone"));
  RETURN NULL;
END $$;

CREATE TRIGGER "delete_events" AFTER DELETE ON "tasks" REFERENCING OLD TABLE AS "gone"
  FOR EACH STATEMENT EXECUTE FUNCTION "delete_events"();

-- With room on its page, a write that changes no state leaves the indexes alone.
ALTER TABLE "tasks" SET (fillfactor = 85);
