-- AlterTable
ALTER TABLE "failures" ADD COLUMN     "sealed" BYTEA,
ALTER COLUMN "evidence" DROP NOT NULL;

-- AlterTable
ALTER TABLE "script_recordings" ADD COLUMN     "sealed" BYTEA,
ALTER COLUMN "body" DROP NOT NULL;
