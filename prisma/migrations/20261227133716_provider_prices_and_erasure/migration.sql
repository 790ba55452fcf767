-- AlterTable
ALTER TABLE "agents" ADD COLUMN     "retention_days" DOUBLE PRECISION;

-- AlterTable
ALTER TABLE "keys" ADD COLUMN     "erased_at" TIMESTAMPTZ(3);

-- AlterTable
ALTER TABLE "providers" ADD COLUMN     "model_prices" TEXT NOT NULL DEFAULT '[]';

-- AlterTable
ALTER TABLE "sends" ADD COLUMN     "expires_at" TIMESTAMPTZ(3),
ALTER COLUMN "task_id" DROP NOT NULL;

-- AlterTable
ALTER TABLE "tallies" DROP CONSTRAINT "tallies_pkey",
ADD COLUMN     "customer_id" UUID NOT NULL DEFAULT '00000000-0000-0000-0000-000000000000',
ADD CONSTRAINT "tallies_pkey" PRIMARY KEY ("workspace_id", "created_at", "agent_id", "key_id", "customer_id", "via", "state");

-- CreateTable
CREATE TABLE "erasures" (
    "id" UUID NOT NULL,
    "workspace_id" UUID NOT NULL,
    "subject" TEXT NOT NULL,
    "last_task_id" UUID NOT NULL,
    "due_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "erasures_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "provenances" (
    "task_id" UUID NOT NULL,
    "workspace_id" UUID NOT NULL,
    "key_id" UUID NOT NULL,
    "customer_id" UUID,
    "root_id" UUID NOT NULL,
    "context_hash" TEXT NOT NULL,

    CONSTRAINT "provenances_pkey" PRIMARY KEY ("task_id")
);

-- CreateIndex
CREATE INDEX "provenances_workspace_id_idx" ON "provenances"("workspace_id");

-- CreateIndex
CREATE INDEX "audit_entries_target_id_idx" ON "audit_entries"("target_id");

-- CreateIndex
CREATE INDEX "sends_expires_at_idx" ON "sends"("expires_at") WHERE (expires_at IS NOT NULL);

-- AddForeignKey
ALTER TABLE "erasures" ADD CONSTRAINT "erasures_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "provenances" ADD CONSTRAINT "provenances_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;
