-- AlterTable
ALTER TABLE "secrets" ADD COLUMN     "previous_valid_until" TIMESTAMPTZ(3),
ADD COLUMN     "sealed_previous" BYTEA;
