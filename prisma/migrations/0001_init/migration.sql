-- CreateTable
CREATE TABLE "audit_events" (
    "occurred_at" TIMESTAMPTZ(3) NOT NULL,
    "serial" BIGINT NOT NULL,
    "source" TEXT NOT NULL,
    "event_kind" TEXT NOT NULL,
    "tool_name" TEXT COLLATE "C" NOT NULL,
    "principal" TEXT COLLATE "C" NOT NULL,
    "session_id" TEXT COLLATE "C" NOT NULL,
    "user_id" TEXT,
    "success" BOOLEAN,
    "error" TEXT,
    "duration_ms" DOUBLE PRECISION,
    "parameters" TEXT NOT NULL,

    CONSTRAINT "audit_events_pkey" PRIMARY KEY ("occurred_at","serial")
) PARTITION BY RANGE ("occurred_at");

-- CreateTable
CREATE TABLE "config_revisions" (
    "topic" TEXT NOT NULL,
    "revision" BIGINT NOT NULL,

    CONSTRAINT "config_revisions_pkey" PRIMARY KEY ("topic")
);

-- CreateTable
CREATE TABLE "platform_settings" (
    "section" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "updated_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "platform_settings_pkey" PRIMARY KEY ("section")
);

-- CreateTable
CREATE TABLE "endpoints" (
    "script_id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "enabled" BOOLEAN NOT NULL,
    "settings" JSONB NOT NULL,
    "updated_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "endpoints_pkey" PRIMARY KEY ("script_id")
);

-- CreateTable
CREATE TABLE "used_answers" (
    "digest" TEXT NOT NULL,
    "endpoint" TEXT NOT NULL,
    "used_at" TIMESTAMPTZ(3) NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "used_answers_pkey" PRIMARY KEY ("digest")
);

-- CreateTable
CREATE TABLE "failures" (
    "id" TEXT NOT NULL,
    "sequence" BIGSERIAL NOT NULL,
    "script_id" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "request_id" TEXT NOT NULL,
    "occurred_at" TIMESTAMPTZ(3) NOT NULL,
    "status" INTEGER NOT NULL,
    "duration_ms" DOUBLE PRECISION NOT NULL,
    "error" TEXT NOT NULL,
    "line" INTEGER,
    "cause" TEXT NOT NULL,
    "evidence" TEXT NOT NULL,

    CONSTRAINT "failures_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "refusal_samples" (
    "id" BIGSERIAL NOT NULL,
    "script_id" TEXT NOT NULL,
    "request_id" TEXT NOT NULL,
    "occurred_at" TIMESTAMPTZ(3) NOT NULL,
    "method" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "status" INTEGER NOT NULL,
    "reason" TEXT NOT NULL,
    "detail" TEXT NOT NULL,

    CONSTRAINT "refusal_samples_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "refusal_counts" (
    "script_id" TEXT NOT NULL,
    "hour" TIMESTAMPTZ(3) NOT NULL,
    "status" INTEGER NOT NULL,
    "reason" TEXT NOT NULL,
    "count" BIGINT NOT NULL,

    CONSTRAINT "refusal_counts_pkey" PRIMARY KEY ("script_id","hour","status","reason")
);

-- CreateTable
CREATE TABLE "traffic_rollups" (
    "script_id" TEXT NOT NULL,
    "step_seconds" INTEGER NOT NULL,
    "starts_at" TIMESTAMPTZ(3) NOT NULL,
    "source" TEXT NOT NULL,
    "requests" BIGINT NOT NULL,
    "errors" BIGINT NOT NULL,
    "failures" BIGINT NOT NULL,
    "refused" BIGINT NOT NULL,
    "latencies" BIGINT[],

    CONSTRAINT "traffic_rollups_pkey" PRIMARY KEY ("script_id","step_seconds","starts_at","source")
);

-- CreateTable
CREATE TABLE "users" (
    "id" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "password_hash" TEXT,
    "sso_subject" TEXT,
    "roles" TEXT[],
    "disabled" BOOLEAN NOT NULL DEFAULT false,
    "session_epoch" INTEGER NOT NULL DEFAULT 0,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "last_sign_in_at" TIMESTAMPTZ(3),

    CONSTRAINT "users_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "api_keys" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "user_id" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "prefix" TEXT NOT NULL,
    "reach" JSONB,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "expires_at" TIMESTAMPTZ(3),
    "revoked_at" TIMESTAMPTZ(3),
    "last_used_at" TIMESTAMPTZ(3),

    CONSTRAINT "api_keys_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "browser_sessions" (
    "hash" TEXT NOT NULL,
    "user_id" TEXT NOT NULL,
    "epoch" INTEGER NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "browser_sessions_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "personas" (
    "name" TEXT NOT NULL,
    "description" TEXT NOT NULL,
    "roles" TEXT[],
    "allow_tools" TEXT[],
    "deny_tools" TEXT[],
    "allow_connections" TEXT[],
    "deny_connections" TEXT[],

    CONSTRAINT "personas_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "password_attempts" (
    "account" TEXT NOT NULL,
    "attempts" INTEGER NOT NULL,
    "resets_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "password_attempts_pkey" PRIMARY KEY ("account")
);

-- CreateTable
CREATE TABLE "setup_tokens" (
    "hash" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "setup_tokens_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "oauth_clients" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "redirect_uris" TEXT[],
    "secret_hash" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "used_at" TIMESTAMPTZ(3),

    CONSTRAINT "oauth_clients_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "oauth_grants" (
    "id" TEXT NOT NULL,
    "user_id" TEXT NOT NULL,
    "client_id" TEXT NOT NULL,
    "client_name" TEXT NOT NULL,
    "redirect_uri" TEXT NOT NULL,
    "resource" TEXT NOT NULL,
    "tools" TEXT[],
    "read_only" BOOLEAN NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "renewed_at" TIMESTAMPTZ(3),
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "oauth_grants_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "oauth_tokens" (
    "hash" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "grant_id" TEXT NOT NULL,
    "code_challenge" TEXT,
    "spent" BOOLEAN NOT NULL DEFAULT false,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "oauth_tokens_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "secrets" (
    "name" TEXT NOT NULL,
    "sealed_value" BYTEA NOT NULL,
    "allow_connections" TEXT[],
    "allow_personas" TEXT[],
    "updated_by" TEXT NOT NULL,
    "updated_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "secrets_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "connections" (
    "name" TEXT NOT NULL,
    "settings" TEXT NOT NULL,
    "is_default" BOOLEAN NOT NULL DEFAULT false,
    "updated_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "connections_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "kv_entries" (
    "namespace" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3),

    CONSTRAINT "kv_entries_pkey" PRIMARY KEY ("namespace","key")
);

-- CreateTable
CREATE TABLE "script_runs" (
    "id" TEXT NOT NULL,
    "sequence" BIGSERIAL NOT NULL,
    "script_id" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "trigger" TEXT NOT NULL,
    "requested_by" TEXT,
    "args" TEXT NOT NULL,
    "fire_time" TIMESTAMPTZ(3),
    "timeout_seconds" INTEGER NOT NULL,
    "status" TEXT NOT NULL,
    "attempt" INTEGER NOT NULL DEFAULT 1,
    "retry_of" TEXT,
    "wrote" BOOLEAN NOT NULL DEFAULT false,
    "cancelled_by" TEXT,
    "lease_until" TIMESTAMPTZ(3),
    "queued_at" TIMESTAMPTZ(3) NOT NULL,
    "started_at" TIMESTAMPTZ(3),
    "finished_at" TIMESTAMPTZ(3),
    "result" TEXT,
    "log" TEXT NOT NULL DEFAULT '',
    "error" TEXT,

    CONSTRAINT "script_runs_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "script_schedules" (
    "script_id" TEXT NOT NULL,
    "cron" TEXT NOT NULL,
    "timezone" TEXT NOT NULL,
    "args" TEXT NOT NULL,
    "timeout_seconds" INTEGER NOT NULL,
    "enabled" BOOLEAN NOT NULL,
    "next_fire_at" TIMESTAMPTZ(3),
    "updated_by" TEXT NOT NULL,
    "updated_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "script_schedules_pkey" PRIMARY KEY ("script_id")
);

-- CreateTable
CREATE TABLE "script_outputs" (
    "script_id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "run_id" TEXT,
    "format" TEXT NOT NULL,
    "size" INTEGER NOT NULL,
    "complete" BOOLEAN NOT NULL DEFAULT false,
    "created_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "script_outputs_pkey" PRIMARY KEY ("script_id","name","version")
);

-- CreateTable
CREATE TABLE "script_output_chunks" (
    "script_id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "position" INTEGER NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "script_output_chunks_pkey" PRIMARY KEY ("script_id","name","version","position")
);

-- CreateTable
CREATE TABLE "scripts" (
    "id" TEXT NOT NULL,
    "project" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "description" TEXT NOT NULL DEFAULT '',
    "status" TEXT NOT NULL DEFAULT 'active',
    "shared" BOOLEAN NOT NULL DEFAULT false,
    "owner_id" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "kind" TEXT NOT NULL,
    "language" TEXT NOT NULL,
    "library_ids" TEXT[],
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updated_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "scripts_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "script_versions" (
    "script_id" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "language" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "author_id" TEXT NOT NULL,
    "author_email" TEXT NOT NULL,
    "author_roles" TEXT[],
    "outline" TEXT NOT NULL,
    "pins" JSONB NOT NULL,
    "restored_from" INTEGER,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "script_versions_pkey" PRIMARY KEY ("script_id","number")
);

-- CreateTable
CREATE TABLE "script_recordings" (
    "id" TEXT NOT NULL,
    "script_id" TEXT NOT NULL,
    "maker_id" TEXT NOT NULL,
    "kept" BOOLEAN NOT NULL DEFAULT false,
    "body" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "script_recordings_pkey" PRIMARY KEY ("script_id","id")
);

-- CreateIndex
CREATE INDEX "audit_events_session_id_occurred_at_idx" ON "audit_events"("session_id", "occurred_at");

-- CreateIndex
CREATE INDEX "audit_events_tool_name_occurred_at_idx" ON "audit_events"("tool_name", "occurred_at");

-- CreateIndex
CREATE INDEX "audit_events_principal_occurred_at_idx" ON "audit_events"("principal", "occurred_at");

-- CreateIndex
CREATE UNIQUE INDEX "endpoints_name_key" ON "endpoints"("name");

-- CreateIndex
CREATE INDEX "used_answers_endpoint_used_at_idx" ON "used_answers"("endpoint", "used_at");

-- CreateIndex
CREATE INDEX "used_answers_expires_at_idx" ON "used_answers"("expires_at");

-- CreateIndex
CREATE INDEX "failures_script_id_sequence_idx" ON "failures"("script_id", "sequence");

-- CreateIndex
CREATE INDEX "failures_sequence_idx" ON "failures"("sequence");

-- CreateIndex
CREATE INDEX "failures_occurred_at_idx" ON "failures"("occurred_at");

-- CreateIndex
CREATE INDEX "refusal_samples_script_id_id_idx" ON "refusal_samples"("script_id", "id");

-- CreateIndex
CREATE INDEX "traffic_rollups_step_seconds_starts_at_idx" ON "traffic_rollups"("step_seconds", "starts_at");

-- CreateIndex
CREATE UNIQUE INDEX "users_email_key" ON "users"("email");

-- CreateIndex
CREATE UNIQUE INDEX "users_sso_subject_key" ON "users"("sso_subject");

-- CreateIndex
CREATE UNIQUE INDEX "api_keys_hash_key" ON "api_keys"("hash");

-- CreateIndex
CREATE INDEX "api_keys_user_id_idx" ON "api_keys"("user_id");

-- CreateIndex
CREATE INDEX "browser_sessions_user_id_idx" ON "browser_sessions"("user_id");

-- CreateIndex
CREATE INDEX "oauth_grants_user_id_idx" ON "oauth_grants"("user_id");

-- CreateIndex
CREATE INDEX "oauth_tokens_grant_id_idx" ON "oauth_tokens"("grant_id");

-- CreateIndex
CREATE INDEX "kv_entries_expires_at_idx" ON "kv_entries"("expires_at");

-- CreateIndex
CREATE UNIQUE INDEX "script_runs_sequence_key" ON "script_runs"("sequence");

-- CreateIndex
CREATE INDEX "script_runs_status_fire_time_sequence_idx" ON "script_runs"("status", "fire_time", "sequence");

-- CreateIndex
CREATE INDEX "script_runs_script_id_sequence_idx" ON "script_runs"("script_id", "sequence");

-- CreateIndex
CREATE INDEX "script_runs_finished_at_idx" ON "script_runs"("finished_at");

-- CreateIndex
CREATE INDEX "script_schedules_next_fire_at_idx" ON "script_schedules"("next_fire_at");

-- CreateIndex
CREATE INDEX "script_outputs_run_id_idx" ON "script_outputs"("run_id");

-- CreateIndex
CREATE INDEX "scripts_name_id_idx" ON "scripts"("name", "id");

-- CreateIndex
CREATE INDEX "scripts_owner_id_idx" ON "scripts"("owner_id");

-- CreateIndex
CREATE UNIQUE INDEX "scripts_project_name_key" ON "scripts"("project", "name");

-- CreateIndex
CREATE INDEX "script_recordings_script_id_maker_id_created_at_idx" ON "script_recordings"("script_id", "maker_id", "created_at");

-- CreateIndex
CREATE INDEX "script_recordings_kept_created_at_idx" ON "script_recordings"("kept", "created_at");

-- AddForeignKey
ALTER TABLE "api_keys" ADD CONSTRAINT "api_keys_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "browser_sessions" ADD CONSTRAINT "browser_sessions_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "oauth_tokens" ADD CONSTRAINT "oauth_tokens_grant_id_fkey" FOREIGN KEY ("grant_id") REFERENCES "oauth_grants"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "script_outputs" ADD CONSTRAINT "script_outputs_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "script_runs"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "script_output_chunks" ADD CONSTRAINT "script_output_chunks_script_id_name_version_fkey" FOREIGN KEY ("script_id", "name", "version") REFERENCES "script_outputs"("script_id", "name", "version") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "script_versions" ADD CONSTRAINT "script_versions_script_id_fkey" FOREIGN KEY ("script_id") REFERENCES "scripts"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "script_recordings" ADD CONSTRAINT "script_recordings_script_id_fkey" FOREIGN KEY ("script_id") REFERENCES "scripts"("id") ON DELETE CASCADE ON UPDATE CASCADE;
