-- CreateTable
CREATE TABLE "triggers" (
    "id" UUID NOT NULL,
    "workspace_id" UUID NOT NULL,
    "agent_id" UUID NOT NULL,
    "key_id" UUID NOT NULL,
    "owns_key" BOOLEAN NOT NULL,
    "definition" TEXT NOT NULL,
    "token_hash" TEXT,
    "sealed_secret" TEXT,
    "next_run_at" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "triggers_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "trigger_runs" (
    "id" UUID NOT NULL,
    "trigger_id" UUID NOT NULL,
    "cause" TEXT NOT NULL,
    "scheduled_for" TIMESTAMPTZ(3),
    "task_id" UUID,
    "skipped" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "trigger_runs_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "triggers_token_hash_key" ON "triggers"("token_hash");

-- CreateIndex
CREATE INDEX "triggers_agent_id_id_idx" ON "triggers"("agent_id", "id");

-- CreateIndex
CREATE INDEX "triggers_key_id_idx" ON "triggers"("key_id");

-- CreateIndex
CREATE INDEX "triggers_next_run_at_idx" ON "triggers"("next_run_at");

-- CreateIndex
CREATE INDEX "trigger_runs_trigger_id_id_idx" ON "trigger_runs"("trigger_id", "id");

-- CreateIndex
CREATE INDEX "trigger_runs_skipped_idx" ON "trigger_runs"("trigger_id", "id") WHERE (task_id IS NULL);

-- CreateIndex
CREATE INDEX "trigger_runs_task_id_idx" ON "trigger_runs"("task_id");

-- AddForeignKey
ALTER TABLE "triggers" ADD CONSTRAINT "triggers_key_id_fkey" FOREIGN KEY ("key_id") REFERENCES "keys"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "trigger_runs" ADD CONSTRAINT "trigger_runs_trigger_id_fkey" FOREIGN KEY ("trigger_id") REFERENCES "triggers"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "trigger_runs" ADD CONSTRAINT "trigger_runs_task_id_fkey" FOREIGN KEY ("task_id") REFERENCES "tasks"("id") ON DELETE CASCADE ON UPDATE CASCADE;
