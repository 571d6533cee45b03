// What upkeep.ts asks the catalog. A script's tables cannot shadow these names, since PostgreSQL
// searches its own catalog first, and each call's `search_path` is reset.
import { MIB } from "./disk";

/** The parts of each table: its rows, and its large values. */
const PARTS = `
  SELECT owner.oid::regclass AS owner, owner.reloptions, part.oid, part.oid = owner.oid AS is_rows,
    greatest(part.reltuples, 0) AS live, part.relpages * 8192::bigint AS vacuumed_size,
    pg_relation_size(part.oid) AS size, age(part.relfrozenxid) AS age
  FROM pg_class AS owner JOIN pg_class AS part ON part.oid IN (owner.oid, owner.reltoastrelid)
  WHERE owner.relkind IN ('r', 'm') AND owner.relpersistence <> 't'`;

/**
 * The `VACUUM` and `ANALYZE` commands that are due, by rules like autovacuum's. The counters are lost
 * when the process is killed, so two rules stand without their history: a table that has dead rows
 * and was never vacuumed since, and a table that has grown. The caps in bytes keep the waste in a
 * large table bounded, and each of its vacuums short.
 */
export const DUE_COMMANDS = `
  SELECT CASE WHEN bool_or(wasteful OR grown) THEN 'VACUUM (ANALYZE) ' ELSE 'ANALYZE ' END || owner
  FROM (${PARTS}) AS parts,
    LATERAL pg_stat_get_dead_tuples(oid) AS dead,
    LATERAL (SELECT
      dead > 50 + live / 10
        OR dead * vacuumed_size / greatest(live, 1) > ${32 * MIB}
        OR dead > 0 AND size > ${MIB} AND pg_stat_get_vacuum_count(oid) = 0
        OR age > 150000000 AS wasteful,
      size - vacuumed_size > ${MIB} + least(vacuumed_size / 5, ${32 * MIB}) AS grown,
      is_rows AND owner <> 'pg_statistic'::regclass
        AND pg_stat_get_mod_since_analyze(oid) > 50 + live / 10 AS changed) AS rules
  GROUP BY owner HAVING bool_or(wasteful OR grown OR changed)`;

export interface WastefulTable {
  name: string;
  size: number;
  /** An estimate of its size after a rewrite. */
  needed: number;
}

/** As JSON, each table that is mostly empty space, which a plain `VACUUM` reuses and seldom frees. */
export const WASTEFUL_TABLES = `
  SELECT json_build_object('name', owner::text, 'size', size, 'needed', needed) FROM (
    SELECT owner, sum(size) AS size, sum(live * CASE WHEN is_rows THEN 32 + (
        SELECT coalesce(sum(avg_width), 0) FROM pg_stats
        WHERE (schemaname, tablename) = (
          SELECT nspname, relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
          WHERE pg_class.oid = owner) AND NOT inherited
      ) ELSE 2048 END) AS needed
    FROM (SELECT *, sum(size) OVER (PARTITION BY owner) AS whole FROM (${PARTS} OFFSET 0) AS each) AS parts
    WHERE whole > ${16 * MIB} AND coalesce(reloptions::text, '') !~ 'fillfactor'
    GROUP BY owner
  ) AS tables
  WHERE size - needed > greatest(needed, ${16 * MIB})`;

export const LOG_SINCE_CHECKPOINT =
  "SELECT pg_current_wal_insert_lsn() - redo_lsn FROM pg_control_checkpoint()";
