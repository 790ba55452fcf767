-- AlterTable
ALTER TABLE "remote_access" ADD COLUMN     "sealed_auth" TEXT;
