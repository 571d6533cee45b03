-- CreateTable
CREATE TABLE "replicas" (
    "id" TEXT NOT NULL,
    "seen_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "replicas_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "mcp_cancellations" (
    "id" TEXT NOT NULL,
    "request_key" TEXT NOT NULL,
    "sent_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "mcp_cancellations_pkey" PRIMARY KEY ("id")
);
