export interface OpenCall {
  /** As written, such as `platform.query`. */
  callee: string;
  argumentIndex: number;
  /** The current argument, up to the cursor. */
  argument: string;
}

interface CursorContext {
  inComment: boolean;
  /** Where the string around the cursor opens: the offset of its quote. */
  stringStart: number | undefined;
  call: OpenCall | undefined;
}

interface OpenBracket {
  offset: number;
  commas: number;
  argumentStart: number;
}

/** Comments, strings (the closing quote is group 2 or 4, absent while open), brackets and commas. */
const TOKEN =
  /#.*|("""|''')(?:\\[^]|[^\\])*?(?:(\1)|$)|(["'])(?:\\.|(?!\3)[^\\\n])*(\3)?|[()[\]{},]/g;

/** The dotted name that `text` ends with, such as `platform.kv.`; `.upper` after any other value. */
export function trailingName(text: string): string {
  return /[\w.]*$/.exec(text.slice(-200))?.[0] ?? "";
}

/** Reads the source before the cursor. It is unfinished, so the compiler's parser cannot. */
export function cursorContext(before: string): CursorContext {
  const open: OpenBracket[] = [];
  let inComment = false;
  let stringStart: number | undefined;
  for (const match of before.matchAll(TOKEN)) {
    const [token, longQuote, longClose, quote, close] = match;
    const end = match.index + token.length;
    const innermost = open.at(-1);
    if (token.startsWith("#")) {
      inComment = end === before.length;
    } else if (longQuote ?? quote) {
      if (end === before.length && !(longClose ?? close)) stringStart = match.index;
    } else if ("([{".includes(token)) {
      open.push({ offset: match.index, commas: 0, argumentStart: end });
    } else if (token !== ",") {
      open.pop();
    } else if (innermost) {
      innermost.commas += 1;
      innermost.argumentStart = end;
    }
  }
  const bracket = open.findLast(({ offset }) => before[offset] === "(");
  const call = bracket && {
    callee: trailingName(before.slice(0, bracket.offset)),
    argumentIndex: bracket.commas,
    argument: before.slice(bracket.argumentStart).trimStart(),
  };
  return { inComment, stringStart, call };
}
