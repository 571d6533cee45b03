-- CreateTable
CREATE TABLE "incidents" (
    "script_id" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "causes" TEXT[],
    "failures" DOUBLE PRECISION NOT NULL,
    "relapses" INTEGER NOT NULL,
    "failed_at" TIMESTAMPTZ(3) NOT NULL,
    "version" INTEGER NOT NULL,
    "recovers_at" TIMESTAMPTZ(3),
    "notices" INTEGER NOT NULL,
    "counted_from" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "incidents_pkey" PRIMARY KEY ("script_id","source","name")
);

-- CreateTable
CREATE TABLE "notices" (
    "id" TEXT NOT NULL,
    "sequence" BIGSERIAL NOT NULL,
    "topic" TEXT,
    "sealed" BYTEA,
    "settled" TEXT[],
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "problem" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "due_at" TIMESTAMPTZ(3),

    CONSTRAINT "notices_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "notices_due_at_idx" ON "notices"("due_at");

-- CreateIndex
CREATE INDEX "notices_topic_created_at_idx" ON "notices"("topic", "created_at");
