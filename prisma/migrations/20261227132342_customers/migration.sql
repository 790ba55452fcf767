-- AlterTable
ALTER TABLE "balances" DROP CONSTRAINT "balances_pkey",
ADD COLUMN     "customer_id" UUID,
ADD COLUMN     "id" UUID NOT NULL DEFAULT gen_random_uuid(),
ADD COLUMN     "lowered" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "month" TIMESTAMPTZ(3),
ADD COLUMN     "month_spent" BIGINT NOT NULL DEFAULT 0,
ADD COLUMN     "period" TEXT NOT NULL DEFAULT 'lifetime',
ALTER COLUMN "key_id" DROP NOT NULL,
ADD CONSTRAINT "balances_pkey" PRIMARY KEY ("id");

-- AlterTable
ALTER TABLE "keys" ADD COLUMN     "customer_id" UUID;

-- AlterTable
ALTER TABLE "ledger" ADD COLUMN     "customer_id" UUID,
ADD COLUMN     "model" TEXT,
ADD COLUMN     "provider_cost" BIGINT;

-- AlterTable
ALTER TABLE "tasks" ADD COLUMN     "customer_id" UUID;

-- CreateTable
CREATE TABLE "customers" (
    "id" UUID NOT NULL,
    "workspace_id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "external_id" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "deleted_at" TIMESTAMPTZ(3),

    CONSTRAINT "customers_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "statements" (
    "customer_id" UUID NOT NULL,
    "month" TIMESTAMPTZ(3) NOT NULL,
    "body" TEXT NOT NULL,

    CONSTRAINT "statements_pkey" PRIMARY KEY ("customer_id","month")
);

-- CreateIndex
CREATE INDEX "customers_workspace_id_id_idx" ON "customers"("workspace_id", "id");

-- CreateIndex
CREATE UNIQUE INDEX "customers_workspace_id_external_id_key" ON "customers"("workspace_id", "external_id") WHERE (deleted_at IS NULL);

-- CreateIndex
CREATE UNIQUE INDEX "balances_key_id_key" ON "balances"("key_id");

-- CreateIndex
CREATE UNIQUE INDEX "balances_customer_id_key" ON "balances"("customer_id");

-- CreateIndex
CREATE INDEX "keys_customer_id_id_idx" ON "keys"("customer_id", "id");

-- CreateIndex
CREATE INDEX "ledger_customer_id_id_idx" ON "ledger"("customer_id", "id") WHERE (customer_id IS NOT NULL);

-- CreateIndex
CREATE INDEX "ledger_statement_idx" ON "ledger"("customer_id", "created_at", "agent_id", "key_id", "amount", "input_tokens", "output_tokens", "turn", "step") WHERE (customer_id IS NOT NULL);

-- CreateIndex
CREATE INDEX "tasks_customer_id_id_idx" ON "tasks"("customer_id", "id") WHERE (customer_id IS NOT NULL);

-- AddForeignKey
ALTER TABLE "balances" ADD CONSTRAINT "balances_customer_id_fkey" FOREIGN KEY ("customer_id") REFERENCES "customers"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "customers" ADD CONSTRAINT "customers_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "statements" ADD CONSTRAINT "statements_customer_id_fkey" FOREIGN KEY ("customer_id") REFERENCES "customers"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "keys" ADD CONSTRAINT "keys_customer_id_fkey" FOREIGN KEY ("customer_id") REFERENCES "customers"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- What Prisma's schema language cannot say.

ALTER TABLE "balances" ADD CONSTRAINT "one_payer" CHECK (num_nonnulls("key_id", "customer_id") = 1);

-- Refunds of an earlier month's charges can take `month_spent` below zero. They leave no more than the whole budget.
ALTER TABLE "balances" DROP CONSTRAINT "within_budget", ADD CONSTRAINT "within_budget" CHECK (
  "budget" IS NULL OR "lowered"
  OR "held" + CASE "period" WHEN 'month' THEN greatest("month_spent", 0) ELSE "spent" END <= "budget"
);

-- The first moment of this month in UTC. It reads the clock anew, since a statement may have waited for its locks.
CREATE FUNCTION "current_month"() RETURNS timestamptz LANGUAGE sql VOLATILE AS $$
  SELECT date_trunc('month', clock_timestamp(), 'UTC')
$$;

-- A task that is made while its agent is being deleted goes with its key, still open. The customer outlives both.
CREATE FUNCTION "release_customers_hold"() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE "balances" SET "held" = "held" - OLD."held" WHERE "customer_id" = OLD."customer_id";
  RETURN NULL;
END $$;

CREATE TRIGGER "release_hold" AFTER DELETE ON "tasks"
  FOR EACH ROW WHEN (OLD."held" <> 0 AND OLD."customer_id" IS NOT NULL) EXECUTE FUNCTION "release_customers_hold"();
