/** `template.format(…)`. */
import {
  ascii,
  error,
  format,
  getAttribute,
  getItem,
  hold,
  isPython,
  repr,
  run,
  str,
  valueError,
} from "../../runtime";
import type { Dict, Outcome, Steps, Value } from "../../runtime";
import { joined } from "../text/pieces";

const CONVERSIONS = new Map(Object.entries({ s: str, r: repr, a: ascii }));
const BRACE = /[{}]/g;

function nextBrace(template: string, from: number): number {
  BRACE.lastIndex = from;
  return BRACE.test(template) ? BRACE.lastIndex - 1 : -1;
}

/** The position of the brace that closes the field that opens at `start`. */
function fieldEnd(template: string, start: number): number {
  let depth = 0;
  for (let at = start; at >= 0; at = nextBrace(template, at + 1)) {
    if (template[at] === "}" && --depth === 0) return at;
    const isNested = template[at] === "{" && ++depth > 1;
    if (isNested && (!isPython() || depth > 3 || !template.slice(start, at).includes(":"))) {
      const starlark = "format: nested replacement fields not supported";
      throw valueError("unexpected '{' in field name", starlark);
    }
  }
  const python =
    start === template.length - 1
      ? "Single '{' encountered in format string"
      : "expected '}' before end of string";
  throw valueError(python, "format: unmatched '{' in format");
}

class Formatter {
  /** How many fields have been numbered automatically; -1 once one has its own number. */
  private automatic = 0;

  constructor(
    private readonly args: readonly Value[],
    private readonly named: Value,
  ) {}

  *fill(template: string, depth = 0): Steps<string> {
    if (depth > 1) throw valueError("Max string recursion exceeded");
    const parts = hold<string[]>([]);
    let done = 0;
    for (let at; (at = nextBrace(template, done)) >= 0;) {
      if (template[at + 1] === template[at]) {
        parts.push(template.slice(done, at + 1));
        done = at + 2;
        continue;
      }
      if (template[at] === "}")
        throw valueError("Single '}' encountered in format string", "format: single '}' in format");
      const end = fieldEnd(template, at);
      parts.push(template.slice(done, at));
      const text =
        end === at + 1
          ? yield format(this.positional(""), "")
          : yield* this.field(template.slice(at + 1, end), depth);
      parts.push(text as string);
      done = end + 1;
    }
    parts.push(template.slice(done));
    return joined(parts);
  }

  private *field(field: string, depth: number): Steps<string> {
    const name = /^[^!:.[]*/.exec(field)![0];
    let at = name.length;
    if (!isPython() && (field[at] === "." || field[at] === "[")) {
      const syntax = field[at] === "." ? "attribute syntax x.y" : "element syntax a[i]";
      throw valueError(`format: ${syntax} is not supported in replacement fields: ${field}`);
    }
    let value = /^\d*$/.test(name) ? this.positional(name) : yield this.keyword(name);
    for (
      let step;
      (step = /^(?:\.([^!:.[]+)|\[([^\]]+)\])/.exec(field.slice(at)));
      at += step[0].length
    ) {
      const [, attribute, key = ""] = step;
      value = yield attribute
        ? getAttribute(value, attribute)
        : getItem(value, /^\d{1,15}$/.test(key) ? Number(key) : key);
    }
    const rest = /^(?:!([^:]*))?(?::(.*))?$/s.exec(field.slice(at));
    if (!rest) throw valueError(`Invalid field name in format string: ${field}`);
    const [, conversion, spec = ""] = rest;
    if (conversion !== undefined) {
      const convert = CONVERSIONS.get(conversion);
      if (!convert)
        throw valueError(
          `Unknown conversion specifier ${conversion}`,
          `format: unknown conversion "${conversion}"`,
        );
      value = yield convert(value);
    }
    return (yield format(
      value,
      spec.includes("{") ? yield* this.fill(spec, depth + 1) : spec,
    )) as string;
  }

  private positional(digits: string): Value {
    const [manual, automatic] = ["manual field specification", "automatic field numbering"];
    if (digits ? this.automatic > 0 : this.automatic < 0) {
      const message = `cannot switch from ${digits ? automatic : manual} to ${digits ? manual : automatic}`;
      throw valueError(message, `format: ${message}`);
    }
    const index = digits ? Number(digits) : this.automatic++;
    if (digits) this.automatic = -1;
    if (index < this.args.length) return this.args[index]!;
    throw error(
      "IndexError",
      `Replacement index ${index} out of range for positional args tuple`,
      "format: tuple index out of range",
    );
  }

  private keyword(name: string): Outcome {
    if (isPython() || (this.named as Dict).has(name)) return getItem(this.named, name);
    throw error("KeyError", `format: keyword ${name} not found`);
  }
}

export function formatFields(template: string, args: readonly Value[], named: Value): Outcome {
  return run(new Formatter(args, named).fill(template), [template, args, named]);
}
