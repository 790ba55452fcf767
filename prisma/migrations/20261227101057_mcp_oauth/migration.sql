-- AlterTable
ALTER TABLE "mcp_servers" ADD COLUMN     "sealed_auth" TEXT;
