import { LRUCache } from "lru-cache";

export type Dialect = "postgres" | "mysql";

/** A statement cut at its `:name` parameters. */
interface ScannedSql {
  /** The text around the parameters: one piece more than there are names. */
  pieces: string[];
  names: string[];
  /** Lower-cased, with strings, quoted names and comments blanked: for finding keywords. */
  code: string;
}

const WORD = String.raw`[\w\u0080-\uffff][\w$\u0080-\uffff]*`;

/** What opens a string, a quoted name or a comment; a cast; a word; a parameter. */
const TOKENS: Record<Dialect, RegExp> = {
  postgres: new RegExp(
    String.raw`[eE]'|['"]|--|/\*|\$(?:[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$|::|${WORD}|:[A-Za-z_]\w*`,
    "g",
  ),
  // `/*!` and `/*M!` hold code that MySQL and MariaDB run, so they are not comments.
  mysql: new RegExp(String.raw`['"\x60#]|--(?=\s|$)|/\*(?!M?!)|${WORD}|:[A-Za-z_]\w*`, "g"),
};

function endOfQuoted(sql: string, from: number, quote: string, backslashes: boolean): number {
  for (let at = from; at < sql.length; at++) {
    if (backslashes && sql[at] === "\\") at++;
    else if (sql[at] === quote && sql[++at] !== quote) return at;
  }
  return sql.length;
}

function endOfNestedComment(sql: string, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0;) {
    const mark = marks.exec(sql);
    if (!mark) return sql.length;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return marks.lastIndex;
}

function endOf(sql: string, from: number, closer: string): number {
  const at = sql.indexOf(closer, from);
  return at < 0 ? sql.length : at + closer.length;
}

/** Where the string, name or comment that `token` opens ends. Undefined for any other token. */
function endOfInert(
  sql: string,
  from: number,
  token: string,
  dialect: Dialect,
): number | undefined {
  const mysql = dialect === "mysql";
  switch (token) {
    case "e'":
    case "E'":
      return endOfQuoted(sql, from, "'", true);
    case "'":
    case '"':
      return endOfQuoted(sql, from, token, mysql);
    case "`":
      return endOfQuoted(sql, from, token, false);
    case "--":
    case "#":
      return Math.min(endOf(sql, from, "\n"), mysql ? Infinity : endOf(sql, from, "\r"));
    case "/*":
      return mysql ? endOf(sql, from, "*/") : endOfNestedComment(sql, from);
    default:
      return token.startsWith("$") ? endOf(sql, from, token) : undefined;
  }
}

function scan(sql: string, dialect: Dialect): ScannedSql {
  const tokens = new RegExp(TOKENS[dialect]);
  const scanned: ScannedSql = { pieces: [], names: [], code: "" };
  let pieceStart = 0;
  let codeStart = 0;
  for (let match = tokens.exec(sql); match; match = tokens.exec(sql)) {
    const [token] = match;
    const inertEnd = endOfInert(sql, tokens.lastIndex, token, dialect);
    if (inertEnd !== undefined) {
      scanned.code += `${sql.slice(codeStart, match.index)} `;
      codeStart = tokens.lastIndex = inertEnd;
    } else if (/^:\w/.test(token) && !/[\w)\]]/.test(sql[match.index - 1] ?? "")) {
      // A colon straight after a value is a slice, as in `items[1:n]`.
      scanned.pieces.push(sql.slice(pieceStart, match.index));
      scanned.names.push(token.slice(1));
      pieceStart = tokens.lastIndex;
    }
  }
  scanned.pieces.push(sql.slice(pieceStart));
  scanned.code = (scanned.code + sql.slice(codeStart)).toLowerCase().replace(/^[\s;(]+/, "");
  return scanned;
}

function newCache(): LRUCache<string, ScannedSql> {
  return new LRUCache({ maxSize: 2_000_000, sizeCalculation: (_, sql) => sql.length + 100 });
}

const caches = { postgres: newCache(), mysql: newCache() };

export function scanSql(sql: string, dialect: Dialect): ScannedSql {
  let scanned = caches[dialect].get(sql);
  if (!scanned) caches[dialect].set(sql, (scanned = scan(sql, dialect)));
  return scanned;
}
