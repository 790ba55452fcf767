-- AlterTable
ALTER TABLE "api_tokens" ADD COLUMN     "ancestor_ids" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "maker_name" TEXT;

-- AlterTable
ALTER TABLE "invitations" ADD COLUMN     "barred_ids" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "users" ADD COLUMN     "reset_expires_at" TIMESTAMPTZ(3),
ADD COLUMN     "reset_token_hash" TEXT;

-- CreateTable
CREATE TABLE "sessions" (
    "id" UUID NOT NULL,
    "user_id" UUID NOT NULL,
    "provider" TEXT,
    "user_agent" TEXT NOT NULL,
    "last_used_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "sessions_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "sessions_user_id_idx" ON "sessions"("user_id");

-- CreateIndex
CREATE UNIQUE INDEX "users_reset_token_hash_key" ON "users"("reset_token_hash");

-- AddForeignKey
ALTER TABLE "sessions" ADD CONSTRAINT "sessions_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- Somebody who was removed before this migration may hold an invitation too.
UPDATE "invitations" i SET "barred_ids" = ARRAY(
  SELECT "target_id" FROM "audit_entries" a
  WHERE a."workspace_id" = i."workspace_id" AND a."created_at" > i."created_at"
    AND a."action" IN ('member.remove', 'member.leave')
);
