-- AlterTable
ALTER TABLE "approvals" ADD COLUMN     "caller_id" TEXT,
ADD COLUMN     "tool_call" JSONB;

-- AlterTable
ALTER TABLE "script_runs" ADD COLUMN     "tool_call" JSONB;
