import { Dict, Table } from "./dict";
import { BoundMethod, ScriptFunction } from "./functions";
import { tick } from "./machine";
import { Obj, type Value } from "./object";
import { FROZEN, List, Mutable, Struct, Tuple } from "./values";

function children(value: Obj): Iterable<Value | undefined> {
  if (value instanceof List || value instanceof Tuple) return value.items;
  if (value instanceof Dict) return value.keyAt.concat(value.valueAt);
  if (value instanceof Table) return value.keyAt;
  if (value instanceof Struct) return value.fields.values();
  if (value instanceof BoundMethod) return [value.receiver];
  if (!(value instanceof ScriptFunction)) return [];
  return [...value.defaults, ...value.cells.map((cell) => cell.value)];
}

/** Makes the lists, dicts and sets that the value reaches immutable for good. */
export function freeze<T extends Value>(root: T): T {
  const seen = new Set<Obj>(root instanceof Obj ? [root] : []);
  for (const value of seen) {
    if (value instanceof Mutable) {
      value.unshare();
      value.locks |= FROZEN;
    }
    for (const child of children(value)) {
      tick();
      if (child instanceof Obj) seen.add(child);
    }
  }
  return root;
}
