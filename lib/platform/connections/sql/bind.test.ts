import { expect, test } from "vitest";
import { bindSql } from "./bind";

const params = { a: 1, b: 2 };

test.each([
  ["postgres", "SELECT :a::text, :b, :a", "SELECT $1::text, $2, $1"],
  ["postgres", `SELECT ':x', 'it''s :x', ":x", :a`, `SELECT ':x', 'it''s :x', ":x", $1`],
  ["postgres", "SELECT E'\\' :x', '\\', :a", "SELECT E'\\' :x', '\\', $1"],
  ["postgres", "SELECT date'\\', :a", "SELECT date'\\', $1"],
  [
    "postgres",
    "SELECT $$ :x $$, $q$ $$ :x $q$, a$b$, :a",
    "SELECT $$ :x $$, $q$ $$ :x $q$, a$b$, $1",
  ],
  ["postgres", "-- :x\r\nSELECT /* /* :x */ :x */ :a;", "-- :x\r\nSELECT /* /* :x */ :x */ $1;"],
  ["postgres", "SELECT list[1:n], f(x := :a), list[:b]", "SELECT list[1:n], f(x := $1), list[$2]"],
  ["postgres", "\ufeffSELECT doc ? 'key', doc #> :a", "SELECT doc ? 'key', doc #> $1"],
  ["mysql", "SELECT '\\' :x', `:x`, \":x\", :a, :a", "SELECT '\\' :x', `:x`, \":x\", ?, ?"],
  ["mysql", "SELECT 1--:a, @v := :b # :x\n-- :x", "SELECT 1--?, @v := ? # :x\n-- :x"],
] as const)("%s: %s", (dialect, sql, text) => {
  expect(bindSql({ sql, params }, dialect, "read").text).toBe(text);
});

test.each([
  ["  -- nothing", "no statement"],
  ["/* first */ ;COMMIT", "Use platform.transaction"],
  ["COPY items FROM STDIN", "not supported"],
  ["SELECT 1 WHERE 1 IN (:ids, 4)", "alone in its parentheses"],
  ["SELECT :constructor", "not in params"],
  ["SELECT 1 WHERE 1 IN :many", "65,535"],
])("%s is refused", (sql, reason) => {
  const lists = { ids: [1], many: Array(70_000).fill(1) };
  expect(() => bindSql({ sql, params: lists }, "postgres", "write")).toThrow(reason);
});
