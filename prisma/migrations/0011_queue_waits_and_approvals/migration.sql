-- DropIndex
DROP INDEX "script_runs_status_fire_time_sequence_idx";

-- AlterTable
ALTER TABLE "script_runs" ADD COLUMN     "depth" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "function" TEXT NOT NULL DEFAULT 'main',
ADD COLUMN     "key" BYTEA,
ADD COLUMN     "ordinal" INTEGER NOT NULL DEFAULT 1,
ADD COLUMN     "parent_id" TEXT,
ADD COLUMN     "retries" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "root_id" TEXT,
ADD COLUMN     "waiting_for" JSONB;

-- AlterTable
ALTER TABLE "scripts" ADD COLUMN     "max_concurrent_runs" INTEGER;

-- CreateTable
CREATE TABLE "approvals" (
    "id" TEXT NOT NULL,
    "sequence" BIGSERIAL NOT NULL,
    "status" TEXT NOT NULL,
    "sealed_question" BYTEA NOT NULL,
    "roles" TEXT[],
    "asker" TEXT NOT NULL,
    "script_id" TEXT,
    "run_id" TEXT,
    "place" INTEGER,
    "asked_at" TIMESTAMPTZ(3) NOT NULL,
    "expires_at" TIMESTAMPTZ(3),
    "decided_by" TEXT,
    "decided_at" TIMESTAMPTZ(3),
    "sealed_comment" BYTEA,

    CONSTRAINT "approvals_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "script_run_signals" (
    "sequence" BIGSERIAL NOT NULL,
    "run_id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "sealed_value" BYTEA NOT NULL,
    "taken" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "script_run_signals_pkey" PRIMARY KEY ("sequence")
);

-- CreateIndex
CREATE UNIQUE INDEX "approvals_sequence_key" ON "approvals"("sequence");

-- CreateIndex
CREATE INDEX "approvals_status_sequence_idx" ON "approvals"("status", "sequence");

-- CreateIndex
CREATE INDEX "approvals_run_id_place_idx" ON "approvals"("run_id", "place");

-- CreateIndex
CREATE INDEX "script_run_signals_run_id_taken_name_sequence_idx" ON "script_run_signals"("run_id", "taken", "name", "sequence");

-- CreateIndex
CREATE INDEX "script_runs_status_script_id_wake_at_fire_time_sequence_idx" ON "script_runs"("status", "script_id", "wake_at", "fire_time", "sequence");

-- CreateIndex
CREATE INDEX "script_runs_root_id_ordinal_idx" ON "script_runs"("root_id", "ordinal");

-- CreateIndex
CREATE UNIQUE INDEX "script_runs_script_id_key_key" ON "script_runs"("script_id", "key");

-- AddForeignKey
ALTER TABLE "approvals" ADD CONSTRAINT "approvals_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "script_runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "script_run_signals" ADD CONSTRAINT "script_run_signals_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "script_runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- The built-in `author` persona gains the tools of runs. It has a row only where someone has edited
-- it, and a row that no longer lets authors manage or run scripts is left as it is.
UPDATE "personas"
SET "allow_tools" = "allow_tools" ||
  ARRAY['platform:enqueue', 'platform:sleep', 'platform:wait', 'platform:signal', 'platform:ask']
WHERE "name" = 'author' AND "allow_tools" &&
  ARRAY['platform:manage_script', 'manage_script', 'platform:run_script', 'run_script'];
