import { Builtin, MAX_DIRECT, Type, type Value } from "../runtime";
import type { Argument, Attribute, Call, Expr } from "../syntax/ast";
import { MethodSite } from "./caches";
import { MAX_INLINE_ITEMS, emitExpression, emitPush } from "./expressions";
import type { Atom } from "./unit";
import { cellOf, placeOf, variableOf } from "./variables";
import type { Writer } from "./writer";

/** The builtin that an expression is sure to be. */
export function fixedCallee(w: Writer, callee: Expr): Value | undefined {
  const fixed = callee.kind === "name" ? w.unit.fixedValue(variableOf(w, callee)) : undefined;
  return fixed instanceof Type ? fixed.constructors[w.unit.dialect.name] : fixed;
}

export function emitCall(w: Writer, node: Call): string {
  const { callee, args, at } = node;
  const implicitSuper = args.length === 0 && emitSuper(w, callee);
  if (implicitSuper) return implicitSuper;
  if (args.length > MAX_INLINE_ITEMS || args.some(({ spread }) => spread)) {
    const target = emitExpression(w, callee);
    const [positional, keywords] = emitSpreadArguments(w, args);
    return w.perform(at, `callWithKeywords(${target},${positional},${keywords})`);
  }
  if (callee.kind === "attribute") return emitMethodCall(w, node, callee);
  const target = emitExpression(w, callee);
  const values = args.map(({ value }) => emitExpression(w, value));
  const keywords = keywordsOf(w, args);
  const fixed = fixedCallee(w, callee);
  if (
    fixed instanceof Builtin &&
    !keywords &&
    values.length <= MAX_DIRECT &&
    (fixed.direct >> values.length) & 1
  ) {
    const builtin = w.unit.constant(fixed);
    return w.perform(at, `${builtin}.entry(${[builtin, ...values].join()})`);
  }
  return w.perform(at, invocation(target, values, keywords));
}

function keywordsOf(w: Writer, args: readonly Argument[]): Atom | undefined {
  const names = args.flatMap(({ keyword }) => keyword ?? []);
  return names.length > 0 ? w.unit.constant(names) : undefined;
}

/** Enters the callee directly when it takes these arguments as they are. */
function invocation(callee: Atom, values: readonly Atom[], keywords: Atom | undefined): string {
  const general = `call(${callee},[${values.join()}]${keywords ? `,${keywords}` : ""})`;
  if (keywords || values.length > MAX_DIRECT) return general;
  return `(${callee})?.direct&${1 << values.length}?(${callee}).entry(${[callee, ...values].join()}):${general}`;
}

/** `x.f(…)` makes no bound method when `f` is a plain method of x's class. */
function emitMethodCall(
  w: Writer,
  { args, at }: Call,
  { target, name, at: dot }: Attribute,
): string {
  const receiver = w.compute(() => emitExpression(w, target));
  const site = w.unit.constant(new MethodSite(name));
  const version = `(typeof ${receiver}==="string"?STR.version:${receiver}?.attributes===void 0&&${receiver}?.type?.version)`;
  const method = w.temp(
    `${version}===${site}.version?${site}.method:findMethod(${receiver},${site})`,
  );
  w.perform(dot, `getAttribute(${receiver},${site}.name)`, `${method}!==void 0`);
  w.line(`if(${method}===void 0){${method}=r;${receiver}=void 0}`);
  const values = args.map(({ value }) => emitExpression(w, value));
  const keywords = keywordsOf(w, args);
  const [plain, bound] = [values, [receiver, ...values]].map((all) =>
    invocation(method, all, keywords),
  );
  return w.perform(at, `${receiver}===void 0?(${plain}):(${bound})`);
}

function emitSuper(w: Writer, callee: Expr): string | undefined {
  if (callee.kind !== "name" || w.parameterCount === 0 || !fixedCallee(w, callee)) return undefined;
  const cell = w.unit.resolution.classCells.get(callee);
  if (!cell) return undefined;
  w.at(callee.at);
  return `makeSuper(${cellOf(w, cell)}.value,${placeOf(w, w.scope.locals[0]!)})`;
}

/** An array of the positional arguments and a Dict of the others. */
export function emitSpreadArguments(w: Writer, args: readonly Argument[]): [Atom, Atom] {
  const [positional, keywords] = [w.temp("[]"), w.temp("dictOf()")];
  for (const { at, keyword, spread, value } of args) {
    w.scoped(() => {
      if (spread === "**") w.perform(at, `spreadKeywords(${keywords},${emitExpression(w, value)})`);
      else if (spread) emitPush(w, positional, { kind: "starred", at, value });
      else if (!keyword) emitPush(w, positional, value);
      else
        w.perform(
          at,
          `addKeyword(${keywords},${w.unit.literal(keyword)},${emitExpression(w, value)})`,
        );
    });
  }
  return [positional, keywords];
}
