-- DropIndex
DROP INDEX "push_attempts_config_id_id_idx";

-- CreateIndex
CREATE INDEX "push_attempts_config_id_seq_id_idx" ON "push_attempts"("config_id", "seq", "id");
