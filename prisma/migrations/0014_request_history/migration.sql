-- CreateTable
CREATE TABLE "request_batches" (
    "id" TEXT NOT NULL,
    "sequence" BIGSERIAL NOT NULL,
    "script_id" TEXT NOT NULL,
    "first_at" TIMESTAMPTZ(3) NOT NULL,
    "last_at" TIMESTAMPTZ(3) NOT NULL,
    "count" INTEGER NOT NULL,
    "skipped" INTEGER NOT NULL,
    "length" INTEGER NOT NULL,
    "request_ids" TEXT[],
    "labels" TEXT[],
    "sealed" BYTEA NOT NULL,

    CONSTRAINT "request_batches_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "request_batches_script_id_sequence_idx" ON "request_batches"("script_id", "sequence");
