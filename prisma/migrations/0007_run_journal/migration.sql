-- AlterTable
ALTER TABLE "script_runs" ADD COLUMN     "claimed_at" TIMESTAMPTZ(3),
ADD COLUMN     "lease" TEXT,
ADD COLUMN     "progress" INTEGER,
ADD COLUMN     "stalls" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "used_ms" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "wake_at" TIMESTAMPTZ(3);

-- CreateTable
CREATE TABLE "script_run_calls" (
    "run_id" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "sealed" BYTEA NOT NULL,
    "outcome" TEXT,

    CONSTRAINT "script_run_calls_pkey" PRIMARY KEY ("run_id","number")
);

-- CreateIndex
CREATE INDEX "script_runs_wake_at_idx" ON "script_runs"("wake_at");

-- AddForeignKey
ALTER TABLE "script_run_calls" ADD CONSTRAINT "script_run_calls_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "script_runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;
