import { parse, TomlError } from "smol-toml";
import type { z } from "zod";
import { messageOf } from "@/lib/kernel/base/errors";
import { parseInput } from "@/lib/kernel/operations/parse-input";
import { readTextWithin } from "./read-files";

/** What word processors put in place of quotes and spaces, which is hard to see in an editor. */
const LOOKALIKE = /[\u00a0\u2018\u2019\u201c\u201d]/;

function explain(error: TomlError, text: string): string {
  const pasted = LOOKALIKE.exec(text.split("\n")[error.line - 1] ?? "")?.[0];
  const [reason = ""] = error.message.split("\n");
  if (!pasted) return reason;
  const code = pasted.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  const name = pasted === "\u00a0" ? "a no-break space" : `a curly quote ${pasted}`;
  return `${reason}. The line has ${name} (U+${code}): type it again as a plain one`;
}

/** Checks what a file declares, and names the file and the field when it is wrong. */
export function checkDeclared<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
  value: unknown,
): z.output<Schema> {
  try {
    return parseInput(schema, value);
  } catch (error) {
    throw new Error(`${file}: ${messageOf(error)}`);
  }
}

export function readToml<Schema extends z.ZodType>(
  folder: string,
  file: string,
  schema: Schema,
): z.output<Schema> {
  const text = readTextWithin(folder, file).replaceAll("\r\n", "\n");
  try {
    return checkDeclared(file, schema, parse(text));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new Error(`${file}:${error.line}:${error.column}: ${explain(error, text)}`);
  }
}
