import { expect, test } from "vitest";
import { bindSql } from "../sql/bind";
import { timesAmong } from "./zoned-times";

const TABLES: Record<string, Record<string, string>> = {
  "`log`": { id: "int(11)", Note: "varchar(40)", made: "datetime(6)" },
  "`shop`.`old log`": { made: "text" },
};

async function sentAs(sql: string, t = "2026-03-01T09:00:00Z") {
  const bound = bindSql({ sql, params: { t, all: [t, t] } }, "mysql", "write");
  const times = await timesAmong(bound, async (table) =>
    Object.entries(TABLES[table] ?? {}).map(([name, type]) => ({ name, type })),
  );
  return bound.parameters.map((_, index) => (times[index] ? "time" : "text")).join(" ");
}

test.each([
  ["INSERT INTO log VALUES (1, :t, :t), (f(1, 2), :t, :t)", "text time text time"],
  [
    "INSERT IGNORE log (made, `note`) VALUES (:t, :t) ON DUPLICATE KEY UPDATE note = :t",
    "time text text",
  ],
  ["REPLACE INTO log (note, made) SELECT :t, :t FROM log WHERE made < :t", "text time time"],
  ["INSERT INTO log (id, note) VALUES (f(1, :t), :t - INTERVAL 1 DAY)", "time time"],
  ["INSERT INTO log SET note = :t, made = :t", "text time"],
  ["UPDATE log SET note=:t WHERE made>=:t OR :t <> note", "text time text"],
  ["DELETE FROM log WHERE note NOT IN :all AND made IN :all", "text text time time"],
  [
    "SELECT 1 FROM log WHERE note BETWEEN :t AND :t AND made BETWEEN :t AND :t",
    "text text time time",
  ],
  ["SELECT 1 FROM log l, shop.`old log` AS o WHERE o.made = :t AND l.made = :t", "text time"],
  ["SELECT 1 FROM log JOIN shop.`old log` o ON o.made = :t WHERE log.made = :t", "text time"],
  [
    "SELECT '?', \"?\" /* note = ? */ FROM log # ?\nWHERE made = :t -- ?\nAND note = :t",
    "time text",
  ],
  ["SELECT 1 FROM log WHERE note > :t - INTERVAL 1 DAY", "time"],
  ["CALL stamp(:t, CAST(:t AS CHAR))", "time text"],
])("%s binds %s", async (sql, kinds) => {
  expect(await sentAs(sql)).toBe(kinds);
});

test.each([
  ["2026-03-01t09:00z", "time"],
  ["2026-03-01 09:00:00.123456789+0530", "time"],
  ["2026-03-01 09:00:00-03", "time"],
  ["2026-03-01T09:00:00", "text"],
  ["2026-02-30T09:00:00Z", "text"],
  ["2026-03-01T09:00:00+99:00", "text"],
  ["2026-03-01T09:00:00Z and more", "text"],
])("%s goes as %s", async (value, kind) => {
  expect(await sentAs("SELECT :t", value)).toBe(kind);
});
