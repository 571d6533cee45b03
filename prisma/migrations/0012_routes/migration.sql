-- AlterTable
ALTER TABLE "failures" ADD COLUMN     "route" TEXT;

-- AlterTable
ALTER TABLE "traffic_rollups" DROP CONSTRAINT "traffic_rollups_pkey",
ADD COLUMN     "route" TEXT NOT NULL DEFAULT '',
ADD CONSTRAINT "traffic_rollups_pkey" PRIMARY KEY ("script_id", "step_seconds", "starts_at", "source", "route");
