-- AlterTable
ALTER TABLE "agent_versions" ADD COLUMN     "from_version" INTEGER;

-- AlterTable
ALTER TABLE "agents" ADD COLUMN     "draft_revision" INTEGER;

-- AlterTable
ALTER TABLE "keys" ADD COLUMN     "uses_draft" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "remote_access" ADD COLUMN     "is_draft" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "tasks" ADD COLUMN     "draft_revision" INTEGER;

-- The playground talks to the draft.
UPDATE "keys" SET "uses_draft" = true WHERE "is_playground";
