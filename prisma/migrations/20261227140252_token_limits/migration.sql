-- AlterTable
ALTER TABLE "api_tokens" ADD COLUMN     "expires_at" TIMESTAMPTZ(3),
ADD COLUMN     "role" TEXT;

-- AlterTable
ALTER TABLE "tallies" ALTER COLUMN "customer_id" SET DEFAULT '00000000-0000-0000-0000-000000000000';
