-- A constant default rewrites no row, and has each existing one stand for itself alone.
ALTER TABLE "audit_events" ADD COLUMN "alike_before" INTEGER DEFAULT 0;

-- Who made a call is read from what a row already holds, so earlier rows are found too.
-- The parameters are searched as text, since PostgreSQL cannot parse all JSON that a caller can send.
-- A quote inside a JSON string is escaped, so no value can pass for a field's name.
CREATE OR REPLACE FUNCTION audit_caller(source text, principal text, parameters text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
  SELECT CASE
    WHEN source = 'endpoint' THEN coalesce(
      nullif(split_part(split_part(parameters, '"email":"', 2), '"', 1), ''),
      nullif(split_part(split_part(parameters, '"console_user":"', 2), '"', 1), ''))
    WHEN starts_with(principal, 'user:') THEN substr(principal, 6)
  END
$$;

-- Other rows may hold objects that their caller wrote. The key is among their own last fields.
CREATE OR REPLACE FUNCTION audit_key_id(source text, parameters text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
  SELECT CASE
    WHEN source = 'endpoint' THEN
      nullif(split_part(split_part(parameters, '"key_id":"', 2), '"', 1), '')
    WHEN parameters ~ '[{,]"key_id":"[^"]+"(?:,"key_name":"(?:[^"\\]|\\.)*")?(?:,"[a-z_]+":true)*}$' THEN
      split_part(split_part(parameters, '"key_id":"', -1), '"', 1)
  END
$$;

CREATE INDEX "audit_events_caller_idx"
ON "audit_events" ((audit_caller(source, principal, parameters) COLLATE "C"), occurred_at, serial)
WHERE alike_before IS NOT NULL AND audit_caller(source, principal, parameters) IS NOT NULL;

CREATE INDEX "audit_events_key_id_idx"
ON "audit_events" ((audit_key_id(source, parameters) COLLATE "C"), occurred_at, serial)
WHERE alike_before IS NOT NULL AND audit_key_id(source, parameters) IS NOT NULL;
