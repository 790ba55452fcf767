-- AlterTable
ALTER TABLE "providers" ADD COLUMN     "api" TEXT;
