-- CreateIndex
CREATE INDEX "ledger_lost_idx" ON "ledger"("workspace_id", "created_at") WHERE ((kind = 'refund'::text) OR (outcome = ANY (ARRAY['fault'::text, 'void'::text])));
