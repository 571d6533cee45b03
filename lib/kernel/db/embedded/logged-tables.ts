/**
 * Makes every `UNLOGGED` table and sequence an ordinary one. Recovery empties them, and the embedded
 * database is cancelled by ending its process, so a slow read would delete their rows.
 *
 * A logged table may not refer to an unlogged one, and references can form a circle, so those
 * between them are taken off meanwhile. A table cannot be altered while a deferred check waits on it.
 */
export const LOG_EVERY_TABLE = `
  DO $$
  DECLARE
    unlogged pg_catalog.oid[] := ARRAY(
      SELECT oid FROM pg_catalog.pg_class WHERE relpersistence = 'u' AND relkind IN ('r', 'S'));
    step text;
  BEGIN
    IF unlogged = '{}' THEN RETURN; END IF;
    SET CONSTRAINTS ALL IMMEDIATE;
    FOREACH step IN ARRAY ARRAY(
      WITH reference AS (
        SELECT oid, conrelid::regclass AS source, conname FROM pg_catalog.pg_constraint
        WHERE contype = 'f' AND conparentid = 0 AND confrelid = ANY (unlogged))
      SELECT sql FROM (
        SELECT 1, format('ALTER TABLE %s DROP CONSTRAINT %I', source, conname) FROM reference
        UNION ALL
        SELECT 2, format('ALTER TABLE %s SET LOGGED', id::regclass) FROM unnest(unlogged) AS id
        UNION ALL
        SELECT 3, format('ALTER TABLE %s ADD CONSTRAINT %I %s',
          source, conname, pg_get_constraintdef(oid)) FROM reference
      ) AS steps (place, sql) ORDER BY place)
    LOOP
      EXECUTE step;
    END LOOP;
  END $$`;
