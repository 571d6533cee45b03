/** Each expression leaves its value in an atom, which takes at most one more temporary. */
import { SMALL_TABLE, Tuple } from "../runtime";
import type { Binary, DictDisplay, Expr, FString, Field, Link } from "../syntax/ast";
import { emitGetAttribute, emitGetItem } from "./access";
import { emitCall } from "./calls";
import { emitFunction } from "./functions";
import { emitComprehension } from "./loops";
import { emitChoice, emitComparison, emitLogical, emitOperator, emitTruth } from "./operations";
import { filledTemplate, templateOf } from "./templates";
import type { Atom } from "./unit";
import { emitBind, emitRead } from "./variables";
import type { Writer } from "./writer";

/** Longer displays and argument lists are built item by item, to keep frames small. */
export const MAX_INLINE_ITEMS = 16;

export function emitExpression(w: Writer, node: Expr): Atom {
  switch (node.kind) {
    case "name":
      return emitRead(w, node);
    case "literal":
      return w.unit.literal(node.value);
    case "logical":
      return emitLogical(w, node);
    case "conditional":
      return emitChoice(
        w,
        node.test,
        () => emitExpression(w, node.then),
        () => emitExpression(w, node.otherwise),
      );
    case "tuple":
      if (!node.items.every((item) => item.kind === "literal")) break;
      return w.unit.constant(new Tuple(node.items.map((item) => item.value)));
  }
  return w.compute(() => emitComputed(w, node));
}

/** Gives JavaScript that must be evaluated at once, and only once. */
function emitComputed(w: Writer, node: Expr): string {
  const value = (child: Expr | undefined): Atom => (child ? emitExpression(w, child) : "null");
  switch (node.kind) {
    case "binary":
      return emitBinary(w, node);
    case "comparison":
      return emitComparison(w, node);
    case "unary":
      return w.perform(node.at, `unary("${node.operator}",${value(node.operand)})`);
    case "not":
      return `!${emitTruth(w, node.at, value(node.operand))}`;
    case "call":
      return emitCall(w, node);
    case "attribute":
      return emitGetAttribute(w, node.at, value(node.target), node.name);
    case "index":
      return emitGetItem(w, node.at, value(node.target), value(node.index));
    case "slice":
      return `new Slice(${value(node.start)},${value(node.stop)},${value(node.step)})`;
    case "list":
    case "tuple":
    case "set": {
      const items = emitArray(w, node.items);
      w.at(node.at);
      return `${node.kind}Of(${items})`;
    }
    case "dict":
      return emitDict(w, node);
    case "comprehension":
      return emitComprehension(w, node);
    case "function":
      return emitFunction(w, node);
    case "fstring":
      return emitFString(w, node);
    case "field":
      return emitField(w, node);
    case "walrus": {
      const assigned = value(node.value);
      emitBind(w, node.target, assigned);
      return assigned;
    }
    case "yield":
      w.yield(node.at, value(node.value));
      return "r";
    case "yield-from":
      return emitYieldFrom(w, node.at, value(node.value));
    default:
      throw new Error(`a ${node.kind} node is not computed`);
  }
}

function emitPercent(w: Writer, first: Expr, { at, operand }: Link<unknown>): "r" | undefined {
  const template = templateOf(first);
  const items = operand.kind === "tuple" ? operand.items : [operand];
  if (!template || items.length > MAX_INLINE_ITEMS || items.some(({ kind }) => kind === "starred"))
    return undefined;
  const values = items.map((item) => emitExpression(w, item));
  const right = operand.kind === "tuple" ? `tupleOf([${values.join()}])` : values[0];
  const general = `binary("%",${w.unit.literal(template)},${right})`;
  return w.perform(at, filledTemplate(w, template, "%", values, general));
}

function emitBinary(w: Writer, { first, rest }: Binary): Atom {
  const percent = rest.length === 1 && rest[0]!.operator === "%" && emitPercent(w, first, rest[0]!);
  if (percent) return percent;
  const { top } = w;
  let left = emitExpression(w, first);
  for (const { operator, at, operand } of rest) {
    const result = emitOperator(w, at, operator, left, emitExpression(w, operand));
    w.top = top;
    left = w.temp(result);
  }
  return left;
}

/** JavaScript for a new array of the items, starred ones spread. */
export function emitArray(w: Writer, items: readonly Expr[]): string {
  const few = items.length <= MAX_INLINE_ITEMS || items.every((item) => item.kind === "literal");
  if (few && items.every((item) => item.kind !== "starred")) {
    return `[${items.map((item) => emitExpression(w, item)).join()}]`;
  }
  const array = w.temp("[]");
  for (const item of items) emitPush(w, array, item);
  return array;
}

export function emitPush(w: Writer, array: Atom, item: Expr): void {
  w.scoped(() => {
    if (item.kind === "starred")
      w.perform(item.at, `spread(${array},${emitExpression(w, item.value)})`);
    else w.line(`${array}.push(${emitExpression(w, item)});`);
  });
}

function emitDict(w: Writer, { entries }: DictDisplay): string {
  const keys = entries.map(({ key }) => (key?.kind === "literal" ? key.value : undefined));
  const isRecord = keys.length <= SMALL_TABLE && keys.every((key) => typeof key === "string");
  if (isRecord && new Set(keys).size === keys.length) {
    return `recordOf(${w.unit.constant(keys)},${emitArray(
      w,
      entries.map(({ value }) => value),
    )})`;
  }
  const dict = w.temp("dictOf()");
  for (const { key, value } of entries) {
    w.scoped(() => {
      if (!key) return w.perform(value.at, `merge(${dict},${emitExpression(w, value)})`);
      const entry = `${emitExpression(w, key)},${emitExpression(w, value)}`;
      w.at(key.at);
      w.line(
        w.unit.dialect.refusesDuplicateKeys
          ? `addNew(${dict},${entry});`
          : `${dict}.set(${entry});`,
      );
    });
  }
  return dict;
}

function emitFString(w: Writer, { parts, at }: FString): string {
  const text = w.temp('""');
  for (const part of parts) w.scoped(() => w.line(`${text}+=${emitExpression(w, part)};`));
  return w.perform(at, `madeText(${text})`);
}

const CONVERSIONS: Record<string, string> = { r: "repr", s: "str", a: "ascii" };

function emitField(w: Writer, { at, value, conversion, spec }: Field): string {
  let subject = emitExpression(w, value);
  if (conversion) subject = w.temp(w.perform(at, `${CONVERSIONS[conversion]}(${subject})`));
  if (!spec) return w.perform(at, `format(${subject},"")`, `typeof (r=${subject})==="string"`);
  const fixed = spec.parts.length === 1 && spec.parts[0]!.kind === "literal";
  return w.perform(at, `format(${subject},${emitExpression(w, fixed ? spec.parts[0]! : spec)})`);
}

function emitYieldFrom(w: Writer, at: number, iterable: Atom): string {
  const inner = w.temp(w.perform(at, `iterate(${iterable})`));
  const [send, thrown, received, end] = [w.label(), w.label(), w.label(), w.label()];
  w.line("r=null;");
  w.place(send);
  w.perform(at, `sendTo(${inner},r)`);
  w.place(received);
  w.jump(end, "r===DONE");
  w.guarded(thrown, () => w.yield(at, "r"));
  w.jump(send);
  w.place(thrown);
  w.perform(at, `throwInto(${inner},r)`);
  w.jump(received);
  w.place(end);
  return `resultOf(${inner})`;
}
