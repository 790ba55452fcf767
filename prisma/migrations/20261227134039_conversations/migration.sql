-- AlterTable
ALTER TABLE "sends" ADD COLUMN     "conversation" TEXT;

-- AlterTable
ALTER TABLE "tallies" ALTER COLUMN "customer_id" SET DEFAULT '00000000-0000-0000-0000-000000000000';

-- CreateIndex
CREATE INDEX "sends_conversation_task_id_idx" ON "sends"("conversation", "task_id") WHERE (conversation IS NOT NULL);
