-- CreateTable
CREATE TABLE "connection_tokens" (
    "secret_name" TEXT NOT NULL,
    "sealed" BYTEA,
    "holder" TEXT NOT NULL,
    "held_until" TIMESTAMPTZ(3),

    CONSTRAINT "connection_tokens_pkey" PRIMARY KEY ("secret_name")
);

-- AddForeignKey
ALTER TABLE "connection_tokens" ADD CONSTRAINT "connection_tokens_secret_name_fkey" FOREIGN KEY ("secret_name") REFERENCES "secrets"("name") ON DELETE CASCADE ON UPDATE CASCADE;
