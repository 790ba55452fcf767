-- AlterTable
ALTER TABLE "keys" ADD COLUMN     "allowed_origins" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "chat_link_created_at" TIMESTAMPTZ(3),
ADD COLUMN     "chat_token_hash" TEXT;

-- CreateIndex
CREATE UNIQUE INDEX "keys_chat_token_hash_key" ON "keys"("chat_token_hash");

-- CreateIndex
CREATE INDEX "keys_allowed_origins_idx" ON "keys" USING GIN ("allowed_origins");
