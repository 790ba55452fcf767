-- AlterTable
ALTER TABLE "agents" ADD COLUMN     "paused_at" TIMESTAMPTZ(3);

-- AlterTable
ALTER TABLE "remote_access" ADD COLUMN "id" UUID;
UPDATE "remote_access" SET "id" = "agent_id";
ALTER TABLE "remote_access" DROP CONSTRAINT "remote_access_pkey",
ALTER COLUMN "id" SET NOT NULL,
ADD CONSTRAINT "remote_access_pkey" PRIMARY KEY ("id");

-- CreateTable
CREATE TABLE "deleted_names" (
    "id" UUID NOT NULL,
    "workspace_id" UUID NOT NULL,
    "name" TEXT NOT NULL,

    CONSTRAINT "deleted_names_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "deleted_names_workspace_id_idx" ON "deleted_names"("workspace_id");

-- CreateIndex
CREATE INDEX "remote_access_agent_id_idx" ON "remote_access"("agent_id");

-- AddForeignKey
ALTER TABLE "deleted_names" ADD CONSTRAINT "deleted_names_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- The audit log still has the last name of each agent and key that was deleted before now.
INSERT INTO "deleted_names" ("id", "workspace_id", "name")
SELECT DISTINCT ON (e."target_id") e."target_id"::uuid, e."workspace_id", e."detail"::json ->> 'name'
FROM "audit_entries" e
WHERE e."action" IN ('agent.delete', 'key.create', 'key.update')
  AND NOT EXISTS (SELECT FROM "keys" k WHERE k."id"::text = e."target_id")
ORDER BY e."target_id", e."id" DESC;
