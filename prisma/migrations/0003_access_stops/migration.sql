-- CreateTable
CREATE TABLE "access_stops" (
    "subject" TEXT NOT NULL,
    "stopped_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "access_stops_pkey" PRIMARY KEY ("subject")
);

-- A restore drops tables and leaves functions, so this one may be there already.
CREATE OR REPLACE FUNCTION note_access_stop() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  subjects text[] := ARRAY[OLD.id];
BEGIN
  IF TG_TABLE_NAME = 'users' AND TG_OP = 'UPDATE' THEN
    subjects := ARRAY(
      SELECT OLD.id WHERE NEW.disabled AND NOT OLD.disabled
      UNION SELECT OLD.id || ' ' || lost FROM unnest(OLD.roles) lost WHERE lost <> ALL (NEW.roles));
  END IF;
  INSERT INTO access_stops SELECT unnest(subjects), clock_timestamp()
  ON CONFLICT (subject) DO UPDATE SET stopped_at = EXCLUDED.stopped_at;
  RETURN NULL;
END $$;

CREATE TRIGGER note_stop AFTER DELETE OR UPDATE OF "disabled", "roles" ON "users"
  FOR EACH ROW EXECUTE FUNCTION note_access_stop();
CREATE TRIGGER note_stop AFTER DELETE OR UPDATE OF "revoked_at" ON "api_keys"
  FOR EACH ROW EXECUTE FUNCTION note_access_stop();
CREATE TRIGGER note_stop AFTER DELETE ON "oauth_grants"
  FOR EACH ROW EXECUTE FUNCTION note_access_stop();
