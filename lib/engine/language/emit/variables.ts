/** Reading and binding names, and assigning to targets. */
import type { Variable } from "../resolve/scopes";
import type { Expr, Name, Sequence } from "../syntax/ast";
import { emitSetAttribute, emitSetItem } from "./access";
import { emitExpression } from "./expressions";
import type { Atom } from "./unit";
import type { Writer } from "./writer";

export function variableOf(w: Writer, name: Name): Variable {
  return w.unit.resolution.variables.get(name)!;
}

/** The cell of a captured variable. */
export function cellOf(w: Writer, variable: Variable): string {
  return variable.owner === w.scope
    ? `l${variable.slot}`
    : `F.cells[${w.scope.free.get(variable)}]`;
}

export function placeOf(w: Writer, variable: Variable): string {
  if (!variable.owner) return `G[${variable.slot}]`;
  return variable.captured ? `${cellOf(w, variable)}.value` : `l${variable.slot}`;
}

export function emitRead(w: Writer, name: Name): Atom {
  const variable = variableOf(w, name);
  const fixed = w.unit.fixedValue(variable);
  if (fixed !== undefined) return w.unit.literal(fixed);
  const place = placeOf(w, variable);
  const steady = variable.owner && !variable.captured && !w.scope.assignsInExpressions;
  const fallback = w.unit.resolution.fallbacks.get(name);
  const atom = steady && !fallback ? place : w.temp(place);
  if (w.isBound(variable)) return atom;
  if (fallback) w.line(`if(${atom}===void 0)${atom}=${placeOf(w, fallback)};`);
  else w.markBound(variable);
  w.raiseIf(`${atom}===void 0`, name.at, unboundError(w, fallback ?? variable));
  return atom;
}

function unboundError(w: Writer, { name, owner }: Variable): string {
  const kind = !owner ? "global" : owner === w.scope ? "local" : "free";
  return `unbound(${w.unit.literal(name)},"${kind}")`;
}

export function emitBind(w: Writer, name: Name, value: string): void {
  const variable = variableOf(w, name);
  // A top level, like the call that owns a cell, has ended by the time its variables are shared.
  if (!variable.owner && w.scope !== w.unit.resolution.top) {
    w.line(`if(G.shared?.[${variable.slot}])unshareGlobal(G,${variable.slot});`);
  } else if (variable.owner && variable.owner !== w.scope) {
    w.line(`if(${cellOf(w, variable)}.shared)${cellOf(w, variable)}.unshare();`);
  }
  const place = placeOf(w, variable);
  w.line(`${place}=${value};`);
  if (w.members?.get(name.id) === variable) {
    // The prepared namespace is the body's second parameter.
    const binding = `bindPrepared(l1,${w.unit.literal(name.id)},${place})`;
    w.line(`${place}=${w.perform(name.at, binding, `l1===void 0&&(r=${place},true)`)};`);
    return;
  }
  w.markBound(variable);
}

export function emitAssign(w: Writer, target: Expr, value: Atom): void {
  if (target.kind === "name") return emitBind(w, target, value);
  w.scoped(() => {
    if (target.kind === "attribute") {
      emitSetAttribute(w, target.at, emitExpression(w, target.target), target.name, value);
    } else if (target.kind === "index") {
      const container = emitExpression(w, target.target);
      emitSetItem(w, target.at, container, emitExpression(w, target.index), value);
    } else emitUnpack(w, target as Sequence, value);
  });
}

function emitUnpack(w: Writer, { items, at }: Sequence, value: Atom): void {
  const star = items.findIndex((item) => item.kind === "starred");
  const values = w.temp(w.perform(at, `unpack(${value},${items.length},${star})`));
  items.forEach((item, index) =>
    emitAssign(w, item.kind === "starred" ? item.value : item, `${values}[${index}]`),
  );
}

export function emitDelete(w: Writer, target: Expr): void {
  w.scoped(() => {
    if (target.kind === "name") {
      const variable = variableOf(w, target);
      w.raiseIf(`${placeOf(w, variable)}===void 0`, target.at, unboundError(w, variable));
      emitBind(w, target, "void 0");
    } else if (target.kind === "attribute") {
      w.perform(
        target.at,
        `deleteAttribute(${emitExpression(w, target.target)},${w.unit.literal(target.name)})`,
      );
    } else if (target.kind === "index") {
      w.perform(
        target.at,
        `deleteItem(${emitExpression(w, target.target)},${emitExpression(w, target.index)})`,
      );
    } else for (const item of (target as Sequence).items) emitDelete(w, item);
  });
}
