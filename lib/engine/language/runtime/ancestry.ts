/** What follows from a class's bases: their order, the layout of its instances, and its metaclass. */
import { MAX_NESTING } from "../limits";
import { typeError } from "./errors";
import { tick } from "./machine";
import { OBJECT, Type, typeName, typeOf, type TypeOptions, type Value } from "./object";

/**
 * A native method trusts any instance of its type to have that type's fields. So a class may have
 * only one layout besides that of `object`, and the sandbox rests on this check.
 */
function layoutBase(bases: readonly Type[]): Type {
  const special = bases.filter(({ allocate }) => allocate !== OBJECT.allocate);
  if (special.some(({ allocate }) => allocate !== special[0]!.allocate))
    throw typeError("multiple bases have instance lay-out conflict");
  return special[0] ?? bases[0]!;
}

/** The C3 order: each class comes before its bases, and bases stay in the order of their listing. */
function linearize(bases: readonly Type[]): Type[] {
  let lines = [...bases.map(({ mro }) => mro), bases];
  const order: Type[] = [];
  while (lines.length > 0 && order.length <= MAX_NESTING) {
    const heads = lines.map((line) => line[0]!);
    const next = heads.find((head) => {
      tick(lines.length);
      return lines.every((line) => !line.includes(head, 1));
    });
    if (!next) {
      const names = [...new Set(heads)].map(({ name }) => name).join(", ");
      throw typeError(
        `Cannot create a consistent method resolution\norder (MRO) for bases ${names}`,
      );
    }
    order.push(next);
    lines = lines
      .map((line) => (line[0] === next ? line.slice(1) : line))
      .filter((line) => line.length > 0);
  }
  return order;
}

function expectBase(name: string, base: Value): Type {
  if (!(base instanceof Type))
    throw typeError(`class ${name}: a base must be a class, not ${typeName(base)}`);
  if (!base.allocate) throw typeError(`class ${name}: subclassing '${base.name}' is not supported`);
  return base;
}

/** `Generic[T]` is `Generic` itself here, and typing leaves it out before a base that has it too. */
function isRedundant(base: Type, index: number, bases: readonly Type[]): boolean {
  const isGeneric = base.module === "typing" && base.name === "Generic";
  return isGeneric && bases.slice(index + 1).some((later) => later.isSubtypeOf(base));
}

export function inherit(name: string, listed: readonly Value[]): TypeOptions & { base: Type } {
  const checkCount = (ancestors: readonly Value[]): void => {
    if (ancestors.length > MAX_NESTING)
      throw typeError(`class ${name}: more than ${MAX_NESTING} ancestors`);
  };
  checkCount(listed);
  const bases = listed
    .map((base) => expectBase(name, base))
    .filter((...args) => !isRedundant(...args));
  if (bases.length <= 1) {
    const [base = OBJECT] = bases;
    checkCount(base.mro);
    return { base };
  }
  const twice = bases.find((base, index) => bases.indexOf(base) !== index);
  if (twice) throw typeError(`duplicate base class ${twice.name}`);
  const base = layoutBase(bases);
  const ancestors = linearize(bases);
  checkCount(ancestors);
  return { base, lineage: { bases, ancestors } };
}

/** Of the metaclass that was asked for and those of the bases, the one that derives from the rest. */
export function metaclassFor(wanted: Type, bases: readonly Value[]): Type {
  let winner = wanted;
  for (const base of bases) {
    if (!(base instanceof Type) || winner.isSubtypeOf(typeOf(base))) continue;
    if (!base.type.isSubtypeOf(winner)) {
      throw typeError(
        "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the metaclasses of all its bases",
      );
    }
    winner = base.type;
  }
  return winner;
}
