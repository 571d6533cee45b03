import { Builtin, MAX_DIRECT, Type, type Value } from "../runtime";
import type { Argument, Attribute, Call, Expr } from "../syntax/ast";
import { MethodSite } from "./caches";
import { MAX_INLINE_ITEMS, emitExpression, emitPush } from "./expressions";
import { filledTemplate, templateOf } from "./templates";
import type { Atom } from "./unit";
import { cellOf, placeOf, variableOf } from "./variables";
import type { Writer } from "./writer";

/** The builtin that an expression is sure to be. */
export function fixedCallee(w: Writer, callee: Expr): Value | undefined {
  const fixed = callee.kind === "name" ? w.unit.fixedValue(variableOf(w, callee)) : undefined;
  return fixed instanceof Type ? fixed.constructors[w.unit.dialect.name] : fixed;
}

/** Builtins whose result is a new iterator over their arguments. */
const WRAPPERS = new Set(["enumerate", "zip", "map", "filter"]);
/** Builtins that may stop before the end of their first argument. */
const EARLY_STOPPERS = new Set(["any", "all", "next"]);

/** A value that goes straight to what draws from it, and is marked so: see runtime/temporaries.ts. */
export function emitTemporary(w: Writer, node: Expr): Atom {
  if (!w.unit.dialect.pythonSyntax) return emitExpression(w, node);
  if (node.kind === "call") return w.compute(() => emitCall(w, node, true));
  if (node.kind !== "comprehension" || node.form !== "generator") return emitExpression(w, node);
  return w.compute(() => `temporary(${emitExpression(w, node)})`);
}

export function emitCall(w: Writer, node: Call, isTemporary = false): string {
  const implicit = superOperands(w, node);
  if (implicit) return w.perform(node.at, `makeSuper(${implicit.join()})`);
  const { callee, args } = node;
  const spreads = args.length > MAX_INLINE_ITEMS || args.some(({ spread }) => spread);
  const fixed = spreads ? undefined : fixedCallee(w, callee);
  if (fixed instanceof Builtin) return emitBuiltinCall(w, node, fixed, isTemporary);
  const target = spreads
    ? emitSpreadCall(w, node)
    : callee.kind === "attribute"
      ? emitMethodCall(w, node, callee)
      : emitPlainCall(w, node);
  return isTemporary ? `madeBy(${target},r)` : "r";
}

// Each of the next kinds of call leaves its result in `r`, and gives what it called.

function emitPlainCall(w: Writer, { callee, args, at }: Call): Atom {
  const target = emitExpression(w, callee);
  const values = args.map(({ value }) => emitExpression(w, value));
  w.perform(at, invocation(target, values, keywordsOf(w, args)));
  return target;
}

function emitSpreadCall(w: Writer, { callee, args, at }: Call): Atom {
  const target = emitExpression(w, callee);
  if (args.length === 1 && args[0]!.spread === "**")
    w.perform(at, `callWithMapping(${target},${emitExpression(w, args[0]!.value)})`);
  else if (args.every(({ keyword, spread }) => !keyword && spread !== "**"))
    w.perform(at, `call(${target},${emitSpreadArguments(w, args, "null")[0]})`);
  else w.perform(at, `callWithKeywords(${target},${emitSpreadArguments(w, args).join()})`);
  return target;
}

function emitBuiltinCall(
  w: Writer,
  { callee, args, at }: Call,
  fixed: Builtin,
  isTemporary: boolean,
): string {
  const wraps = isTemporary && WRAPPERS.has(fixed.name);
  const stopsEarly =
    w.unit.dialect.pythonSyntax && EARLY_STOPPERS.has(fixed.name) && args.length > 0;
  const values = args.map(({ value }, index) =>
    wraps || (stopsEarly && index === 0) ? emitTemporary(w, value) : emitExpression(w, value),
  );
  const keywords = keywordsOf(w, args);
  const isDirect =
    !fixed.stepping &&
    !keywords &&
    values.length <= MAX_DIRECT &&
    (fixed.direct >> values.length) & 1;
  w.perform(
    at,
    isDirect
      ? `safepoint(${w.unit.constant(fixed.implementation)}(${values.join()}))`
      : invocation(emitExpression(w, callee), values, keywords),
  );
  if (!stopsEarly) return wraps ? "temporary(r)" : "r";
  const result = w.temp("r");
  w.perform(at, `discard(${values[0]})`);
  return result;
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

/** Temporaries for a receiver and its method, which is `undefined` when there is no plain one. */
function emitMethodLookup(w: Writer, { target, name }: Attribute): [receiver: Atom, method: Atom] {
  const implicit = superOperands(w, target);
  if (implicit) {
    const receiver = w.temp(implicit[1]);
    const method = w.temp(`findSuperMethod(${implicit.join()},${w.unit.literal(name)})`);
    w.at(target.at);
    w.line(`if(${method}===void 0)${receiver}=makeSuper(${implicit.join()});`);
    return [receiver, method];
  }
  const receiver = w.compute(() => emitExpression(w, target));
  const site = w.unit.constant(new MethodSite(name));
  const version = `(typeof ${receiver}==="string"?STR.version:${receiver}?.attributes===void 0?${receiver}?.type?.version:0)`;
  return [
    receiver,
    w.temp(`${version}===${site}.version?${site}.method:findMethod(${receiver},${site})`),
  ];
}

/** `x.f(…)` makes no bound method when `f` is a plain method of x's class. */
function emitMethodCall(w: Writer, { args, at }: Call, callee: Attribute): Atom {
  const [receiver, method] = emitMethodLookup(w, callee);
  w.perform(
    callee.at,
    `getAttribute(${receiver},${w.unit.literal(callee.name)})`,
    `${method}!==void 0`,
  );
  w.line(`if(${method}===void 0){${method}=r;${receiver}=void 0}`);
  const values = args.map(({ value }) => emitExpression(w, value));
  const keywords = keywordsOf(w, args);
  const [plain, bound] = [values, [receiver, ...values]].map((all) =>
    invocation(method, all, keywords),
  );
  const general = `${receiver}===void 0?(${plain}):(${bound})`;
  const template = callee.name === "format" && !keywords ? templateOf(callee.target) : undefined;
  w.perform(at, template ? filledTemplate(w, template, "{}", values, general) : general);
  return method;
}

/** For `super()` in a method, the class and the instance that it stands for. */
function superOperands(w: Writer, node: Expr): [string, string] | undefined {
  if (node.kind !== "call" || node.args.length > 0 || node.callee.kind !== "name") return undefined;
  const cell = w.unit.resolution.classCells.get(node.callee);
  if (!cell || w.parameterCount === 0 || variableOf(w, node.callee).assigned) return undefined;
  return [`${cellOf(w, cell)}.value`, placeOf(w, w.scope.locals[0]!)];
}

/** An array of the positional arguments and a Dict of the others. */
export function emitSpreadArguments(
  w: Writer,
  args: readonly Argument[],
  noKeywords = "dictOf()",
): [Atom, Atom] {
  const [positional, keywords] = [w.temp("[]"), w.temp(noKeywords)];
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
