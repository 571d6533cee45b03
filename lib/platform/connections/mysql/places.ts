// Finds the column that each `?` of a statement is stored in or compared with, where the statement
// says so plainly. This is no parser: a parameter in any other expression has no place.

/** A column by its lower-cased name or by its position, or `text` for `CAST(? AS CHAR)`. */
export type Place = { table?: string; column: string | number } | "text";

interface Places {
  /** Quoted, and so safe to put in a statement. */
  tables: Set<string>;
  /** One for each `?`, in order. */
  places: (Place | undefined)[];
}

const NAME = String.raw`(?:\x60(?:[^\x60]|\x60\x60)*\x60|[\w$\u0080-\uffff]+)`;
const COMMENT = String.raw`#.*|--\s.*|/\*(?!M?!)[^]*?\*/`;
const STRING = String.raw`'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"`;
/** A dotted name is one token. The first group is everything but a comment. */
const TOKEN = new RegExp(String.raw`${COMMENT}|(${STRING}|${NAME}(?:\.${NAME})*|[<>=!]+|\S)`, "g");
const IS_NAME = new RegExp(`^${NAME}`);

const BEFORE_TABLE = /^(from|join|update|into|insert|replace|ignore)$/;
const NOT_A_TABLE = /^(into|ignore|select|set|dual|lateral)$/;
const COMPARES = /^([<>=!]+|like|between)$/;
const ARITHMETIC = /^[-+]$/;

function partsOf(name: string): string[] {
  const parts = name.match(new RegExp(NAME, "g")) ?? [];
  return parts.map((part) => part.replace(/^`|`$/g, "").replaceAll("``", "`"));
}

function quoted(parts: string[]): string {
  return parts.map((part) => `\`${part.replaceAll("`", "``")}\``).join(".");
}

class Statement {
  readonly tables = new Set<string>();
  private readonly tokens: string[];
  /** By a table's name or alias. */
  private readonly tableCalled = new Map<string, string>();
  /** For each token, the parenthesis that it is in, and how many commas precede it there. */
  private readonly lists: { opening: number; position: number }[] = [];
  /** For each closing parenthesis, its opening one. */
  private readonly openings = new Map<number, number>();

  constructor(sql: string) {
    this.tokens = Array.from(sql.matchAll(TOKEN), ([, token]) => token ?? []).flat();
    const outer: Statement["lists"] = [];
    let list = { opening: -1, position: 0 };
    for (const [at, token] of this.tokens.entries()) {
      this.lists.push(list);
      if (token === ",") list = { ...list, position: list.position + 1 };
      else if (token === "(") {
        outer.push(list);
        list = { opening: at, position: 0 };
      } else if (token === ")") {
        this.openings.set(at, list.opening);
        list = outer.pop() ?? list;
      } else if (BEFORE_TABLE.test(this.word(at))) this.noteTables(at + 1);
    }
  }

  places(): Places["places"] {
    const insertion = this.insertion();
    return this.tokens.flatMap((token, at) =>
      token === "?" ? [this.compared(at) ?? insertion.get(at)] : [],
    );
  }

  private word(at: number): string {
    return this.tokens[at]?.toLowerCase() ?? "";
  }

  private partsAt(at: number): string[] {
    const token = this.tokens[at] ?? "";
    return IS_NAME.test(token) ? partsOf(token) : [];
  }

  /** Reads `orders o, shop.items AS i`. */
  private noteTables(start: number): void {
    // What follows ON DUPLICATE KEY UPDATE is a column.
    if (this.word(start - 2) === "key") return;
    for (let at = start; ; at++) {
      const parts = this.partsAt(at);
      if (parts.length === 0 || parts.length > 2 || NOT_A_TABLE.test(this.word(at++))) return;
      const table = quoted(parts);
      this.tables.add(table);
      this.tableCalled.set(parts.at(-1) ?? "", table);
      if (this.word(at) === "as") at++;
      const [alias] = this.partsAt(at);
      if (alias !== undefined) {
        this.tableCalled.set(alias, table);
        at++;
      }
      if (this.word(at) !== ",") return;
    }
  }

  private columnAt(at: number): Place | undefined {
    const [column, owner] = this.partsAt(at).reverse();
    if (column === undefined) return undefined;
    return { table: owner && this.tableCalled.get(owner), column: column.toLowerCase() };
  }

  /** The column before the operator at `at`, past a NOT. */
  private leftOf(at: number): Place | undefined {
    return this.columnAt(this.word(at - 1) === "not" ? at - 2 : at - 1);
  }

  private compared(at: number): Place | undefined {
    const [before, after] = [this.word(at - 1), this.word(at + 1)];
    if (after === "as" && /^(char|binary)$/.test(this.word(at + 2))) return "text";
    if (ARITHMETIC.test(after) || ARITHMETIC.test(before)) return undefined;
    if (COMPARES.test(before)) return this.leftOf(at - 1);
    if (before === "and" && this.word(at - 3) === "between") return this.leftOf(at - 3);
    if (COMPARES.test(after)) return this.columnAt(at + 2);
    const opening = this.lists[at]?.opening ?? -1;
    return this.word(opening - 1) === "in" ? this.leftOf(opening - 1) : undefined;
  }

  /** The places of the bare parameters in the rows of an INSERT or REPLACE, by their tokens. */
  private insertion(): Map<number, Place> {
    const places = new Map<number, Place>();
    const [table] = this.tables;
    const isTop = (at: number): boolean => this.lists[at]?.opening === -1;
    const source = this.tokens.findIndex(
      (_, at) => isTop(at) && /^(values?|select)$/.test(this.word(at)),
    );
    if (!/^(insert|replace)$/.test(this.word(0)) || source < 0) return places;
    const names = this.openings.get(source - 1);
    const isSelect = this.word(source) === "select";
    const firstPosition = isSelect ? (this.lists[source]?.position ?? 0) : 0;
    for (let at = source + 1; at < this.tokens.length; at++) {
      if (isTop(at) && /^(on|from|union|returning)$/.test(this.word(at))) break;
      const { opening = -1, position = 0 } = this.lists[at] ?? {};
      const isInRow = isSelect ? isTop(at) : isTop(opening);
      const isBare =
        /^([(,]|select)$/.test(this.word(at - 1)) && !ARITHMETIC.test(this.word(at + 1));
      if (this.word(at) !== "?" || !isInRow || !isBare) continue;
      const index = position - firstPosition;
      const column =
        names === undefined ? index : this.partsAt(names + 1 + 2 * index)[0]?.toLowerCase();
      if (column !== undefined) places.set(at, { table, column });
    }
    return places;
  }
}

export function findPlaces(sql: string): Places {
  const statement = new Statement(sql);
  return { tables: statement.tables, places: statement.places() };
}

/** Puts each `?` that has a type in `types` inside a CAST. */
export function withCasts(sql: string, types: readonly (string | undefined)[]): string {
  if (!types.some(Boolean)) return sql;
  let index = 0;
  return sql.replace(TOKEN, (token) => {
    const type = token === "?" && types[index++];
    return type ? `CAST(? AS ${type})` : token;
  });
}
