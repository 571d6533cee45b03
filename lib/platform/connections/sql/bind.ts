import { PorticoError } from "@/lib/kernel/base/errors";
import type { Data } from "@/lib/kernel/data/data";
import { dictGet, isList } from "@/lib/kernel/data/dict";
import type { SqlStatement } from "../driver";
import { type Dialect, scanSql } from "./scan";

/** Both protocols count parameters in 16 bits. */
const MAX_PARAMETERS = 65_535;

/** Enough of the text before a parameter to hold `NOT IN (`, however it is indented. */
const LOOK_BEHIND = 200;
const IN_BEFORE = /\b(not\s+)?in\s*(\(\s*)?$/i;
const NULL_TEST_AFTER = /^\s+is\s+(not\s+)?null\b/i;

const READS = /^(select|with|values|table|show|explain|describe|desc)\b/;
const TRANSACTION_CONTROL =
  /^(begin(?!\s+not\s+atomic)|start\s+transaction|commit|end|rollback|abort|xa|prepare\s+transaction)\b/;
const MYSQL_BEYOND_READING = /\/\*m?!|\binto\s+(outfile|dumpfile)\b/;

export interface Parameter {
  name: string;
  value: Data;
  /** It is only tested for NULL, which tells the database nothing of its type. */
  nullTest?: boolean;
}

export interface BoundSql {
  /** With the driver's own placeholders. */
  text: string;
  parameters: Parameter[];
  /** See `ScannedSql`. */
  code: string;
}

function refuse(message: string): PorticoError {
  return new PorticoError("invalid_input", message);
}

/** The database enforces read-only. This keeps a statement from leaving its transaction. */
function checkKind(code: string, dialect: Dialect, access: "read" | "write"): void {
  if (code === "") throw refuse("The SQL holds no statement.");
  if (TRANSACTION_CONTROL.test(code)) {
    const advice =
      "Use platform.transaction, or give platform.execute a list of (sql, params) pairs.";
    throw refuse(`SQL cannot begin or end a transaction here. ${advice}`);
  }
  if (/^(copy|load\s+(data|xml))\b/.test(code)) {
    throw refuse("COPY and LOAD DATA are not supported. Use SELECT or INSERT.");
  }
  if (access === "write") return;
  if (!READS.test(code) || (dialect === "mysql" && MYSQL_BEYOND_READING.test(code))) {
    const advice = "Use platform.execute for a write, or allow writes in the console.";
    throw refuse(`A query is read-only, and takes SELECT, WITH, SHOW or EXPLAIN. ${advice}`);
  }
}

/** `IN ()` is not SQL, and `NOT IN (NULL)` would match no row where it should match them all. */
function emptyListTest(dialect: Dialect, negated: boolean): string {
  if (dialect === "postgres") return negated ? " <> ALL('{}')" : " = ANY('{}')";
  return `${negated ? "NOT " : ""}IN (SELECT NULL FROM DUAL WHERE FALSE)`;
}

class Placeholders {
  readonly parameters: Parameter[] = [];
  private readonly byName = new Map<string, string>();

  constructor(private readonly dialect: Dialect) {}

  add(parameter: Parameter): string {
    const number = this.parameters.push(parameter);
    if (number > MAX_PARAMETERS) throw refuse("A statement takes at most 65,535 values.");
    return this.dialect === "postgres" ? `$${number}` : "?";
  }

  /** PostgreSQL matches an expression to the same one in GROUP BY only if they share a number. */
  shared(name: string, value: Data): string {
    const placeholder = this.byName.get(name) ?? this.add({ name, value });
    if (this.dialect === "postgres" && value !== null) this.byName.set(name, placeholder);
    return placeholder;
  }

  /** An item that is itself a list is a row, for `(a, b) IN :pairs`. */
  list(name: string, items: readonly Data[]): string {
    const each = (value: Data): string =>
      isList(value) ? this.list(name, value) : this.add({ name, value });
    return `(${items.map(each).join(", ")})`;
  }
}

/** Turns `:name` into the driver's placeholders. No value ever becomes part of the text. */
export function bindSql(
  { sql, params }: SqlStatement,
  dialect: Dialect,
  access: "read" | "write",
): BoundSql {
  if (sql.includes("\0")) throw refuse("The SQL holds a NUL character.");
  const { pieces, names, code } = scanSql(sql.replace(/^\ufeff/, ""), dialect);
  checkKind(code, dialect, access);

  const placeholders = new Placeholders(dialect);
  let text = "";
  let before = pieces[0] ?? "";
  names.forEach((name, index) => {
    const value = params && dictGet(params, name);
    if (value === undefined) throw refuse(`The SQL uses :${name}, which is not in params.`);
    let after = pieces[index + 1] ?? "";
    const membership = isList(value) && IN_BEFORE.exec(before.slice(-LOOK_BEHIND));
    if (membership) {
      const [matched, not, parenthesis] = membership;
      if (parenthesis && !/^\s*\)/.test(after)) {
        throw refuse(`The list :${name} must be alone in its parentheses.`);
      }
      if (parenthesis) after = after.slice(after.indexOf(")") + 1);
      text += before.slice(0, -matched.length);
      text +=
        value.length === 0
          ? emptyListTest(dialect, Boolean(not))
          : `${not ?? ""}IN ${placeholders.list(name, value)}`;
    } else if (NULL_TEST_AFTER.test(after)) {
      text += before + placeholders.add({ name, value, nullTest: true });
    } else {
      text += before + placeholders.shared(name, value);
    }
    before = after;
  });
  return { text: text + before, parameters: placeholders.parameters, code };
}
