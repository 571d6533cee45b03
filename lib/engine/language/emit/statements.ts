import type { Annotated, Expr, From, Stmt } from "../syntax/ast";
import { emitGetAttribute, emitGetItem, emitSetAttribute, emitSetItem } from "./access";
import { emitAssert } from "./assertions";
import { emitExpression, MAX_INLINE_ITEMS } from "./expressions";
import { emitClass, emitDecorated, emitFunction } from "./functions";
import { emitTry, emitWith } from "./handlers";
import { emitFor, emitWhile } from "./loops";
import { emitMatch } from "./match";
import { emitBranch, emitOperator } from "./operations";
import type { Atom } from "./unit";
import { emitAssign, emitBind, emitDelete } from "./variables";
import type { Writer } from "./writer";

export function emitBlock(w: Writer, body: readonly Stmt[]): void {
  for (const statement of body) w.scoped(() => emitStatement(w, statement));
}

function emitStatement(w: Writer, node: Stmt): void {
  switch (node.kind) {
    case "expression":
      return void emitExpression(w, node.value);
    case "assign":
      return emitAssignment(w, node.targets, node.value);
    case "augmented":
      return emitAugmented(w, node);
    case "annotated":
      return emitAnnotated(w, node);
    case "delete":
      return emitDelete(w, node.target);
    case "if":
      return emitIf(w, node);
    case "while":
      return emitWhile(w, node);
    case "for":
      return emitFor(w, node);
    case "break":
    case "continue":
      return w.exit(node.kind);
    case "return":
      return w.exit("return", node.value ? emitExpression(w, node.value) : "null");
    case "def":
      return emitDecorated(w, node.decorators, node.target, () => emitFunction(w, node.value));
    case "class":
      return emitDecorated(w, node.decorators, node.target, () => emitClass(w, node));
    case "try":
      return emitTry(w, node);
    case "with":
      return emitWith(w, node);
    case "match":
      return emitMatch(w, node);
    case "raise":
      return emitRaise(w, node);
    case "assert":
      return emitAssert(w, node);
    case "import": {
      const operation = node.bindsPackage ? "importPackage" : "importModule";
      return emitBind(
        w,
        node.target,
        w.perform(node.at, `M.meter.modules.${operation}(${importing(w, node.module)})`),
      );
    }
    case "from":
      return emitFrom(w, node);
    case "pass":
    case "global":
    case "nonlocal":
  }
}

function plainItems(node: Expr): Expr[] | undefined {
  if (node.kind !== "tuple" || node.items.length > MAX_INLINE_ITEMS) return undefined;
  return node.items.some(({ kind }) => kind === "starred") ? undefined : node.items;
}

function emitAssignment(w: Writer, targets: readonly Expr[], value: Expr): void {
  const copy = (node: Expr): Atom => w.compute(() => emitExpression(w, node));
  const [left, right] = [plainItems(targets[0]!), plainItems(value)];
  if (targets.length === 1 && left && left.length === right?.length) {
    // `a, b = b, a` needs no tuple.
    return right.map(copy).forEach((atom, index) => emitAssign(w, left[index]!, atom));
  }
  const atom = targets.length > 1 ? copy(value) : emitExpression(w, value);
  for (const target of targets) emitAssign(w, target, atom);
}

function emitAugmented(
  w: Writer,
  { at, target, operator, value }: Stmt & { kind: "augmented" },
): void {
  const apply = (old: Atom): Atom =>
    w.temp(emitOperator(w, at, operator, old, emitExpression(w, value), true));
  if (target.kind === "attribute") {
    const owner = emitExpression(w, target.target);
    const old = w.temp(emitGetAttribute(w, target.at, owner, target.name));
    emitSetAttribute(w, target.at, owner, target.name, apply(old));
  } else if (target.kind === "index") {
    const [owner, index] = [emitExpression(w, target.target), emitExpression(w, target.index)];
    const old = w.temp(emitGetItem(w, target.at, owner, index));
    emitSetItem(w, target.at, owner, index, apply(old));
  } else emitAssign(w, target, apply(emitExpression(w, target)));
}

/** Only a class keeps its annotations. One that cannot be evaluated yet is kept as its text. */
function emitAnnotated(w: Writer, { target, value, annotation, text }: Annotated): void {
  if (value) emitAssignment(w, [target], value);
  const { annotations } = w;
  if (!annotations || target.kind !== "name") return;
  const record = (atom: Atom): void =>
    w.line(`(${annotations}??=dictOf()).set(${w.unit.literal(target.id)},${atom});`);
  const [failed, end] = [w.label(), w.label()];
  w.guarded(failed, () => record(emitExpression(w, annotation)));
  w.jump(end);
  w.place(failed);
  record(w.unit.literal(text));
  w.place(end);
}

const ENDS_BLOCK = new Set<Stmt["kind"] | undefined>(["return", "break", "continue", "raise"]);

function emitIf(w: Writer, { branches, otherwise }: Stmt & { kind: "if" }): void {
  let end: number | undefined;
  w.maybe(() => {
    branches.forEach(({ test, body }, index) => {
      const next = w.label();
      emitBranch(w, test, false, next);
      w.maybe(() => emitBlock(w, body));
      const isLast = index === branches.length - 1 && otherwise.length === 0;
      if (!isLast && !ENDS_BLOCK.has(body.at(-1)?.kind)) w.jump((end ??= w.label()));
      w.place(next);
    });
    emitBlock(w, otherwise);
  });
  if (end !== undefined) w.place(end);
}

function emitRaise(w: Writer, { at, value, cause }: Stmt & { kind: "raise" }): void {
  if (!value && w.handling) return w.rethrow(w.handling);
  if (!value) return w.raiseIf("true", at, "lastCaught()");
  const operands = [emitExpression(w, value), cause ? emitExpression(w, cause) : "void 0"];
  w.line(`throw ${w.perform(at, `toRaise(${operands.join()})`)};`);
}

function importing(w: Writer, module: string): string {
  return `${w.unit.constant(w.unit.importer)},${w.unit.literal(module)}`;
}

function emitFrom(w: Writer, { at, module, names }: From): void {
  if (names.length === 0) w.perform(at, `M.meter.modules.importAll(${importing(w, module)},G)`);
  for (const { name, target } of names) {
    w.perform(at, `M.meter.modules.importName(${importing(w, module)},${w.unit.literal(name)})`);
    emitBind(w, target, "r");
  }
}
