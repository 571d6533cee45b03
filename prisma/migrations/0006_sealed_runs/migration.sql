-- AlterTable
ALTER TABLE "script_runs" ADD COLUMN     "sealed_args" BYTEA,
ADD COLUMN     "sealed_error" BYTEA,
ADD COLUMN     "sealed_report" BYTEA,
ALTER COLUMN "args" DROP NOT NULL;
