-- AlterTable
ALTER TABLE "ledger" ADD COLUMN     "via" TEXT NOT NULL DEFAULT 'a2a';

-- AlterTable
ALTER TABLE "tallies" DROP CONSTRAINT "tallies_pkey",
ADD COLUMN     "via" TEXT NOT NULL DEFAULT 'a2a',
ADD CONSTRAINT "tallies_pkey" PRIMARY KEY ("workspace_id", "created_at", "agent_id", "key_id", "via", "state");

-- AlterTable
ALTER TABLE "tasks" ADD COLUMN     "via" TEXT NOT NULL DEFAULT 'a2a';
