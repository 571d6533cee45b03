import type { Match, Pattern } from "../syntax/ast";
import { emitArray, emitExpression } from "./expressions";
import { emitBranch, emitComparator } from "./operations";
import { emitBlock } from "./statements";
import type { Atom } from "./unit";
import { emitBind } from "./variables";
import type { Writer } from "./writer";

export function emitMatch(w: Writer, { subject, cases }: Match): void {
  const value = w.compute(() => emitExpression(w, subject));
  const end = w.label();
  for (const { pattern, guard, body } of cases) {
    const next = w.label();
    w.maybe(() => {
      w.scoped(() => emitPattern(w, pattern, value, next));
      if (guard) emitBranch(w, guard, false, next);
      emitBlock(w, body);
    });
    w.jump(end);
    w.place(next);
  }
  w.place(end);
}

/** Binds the pattern's names, or jumps to `failed`. */
function emitPattern(w: Writer, pattern: Pattern, value: Atom, failed: number): void {
  const { at } = pattern;
  const matchParts = (operation: string, items: readonly Pattern[]): Atom => {
    const parts = w.temp(w.perform(at, operation));
    w.jump(failed, `${parts}===void 0`);
    items.forEach((item, index) =>
      w.scoped(() => emitPattern(w, item, `${parts}[${index}]`, failed)),
    );
    return parts;
  };
  switch (pattern.kind) {
    case "capture-pattern":
    case "star-pattern":
      if (pattern.kind === "capture-pattern" && pattern.inner)
        emitPattern(w, pattern.inner, value, failed);
      return pattern.target && emitBind(w, pattern.target, value);
    case "value-pattern": {
      const expected = emitExpression(w, pattern.value);
      const operator = ["null", "true", "false"].includes(expected) ? "is" : "==";
      return w.jump(failed, `!(${emitComparator(w, at, operator, value, expected)})`);
    }
    case "or-pattern":
      return emitAlternatives(w, pattern.options, value, failed);
    case "sequence-pattern": {
      const star = pattern.items.findIndex(({ kind }) => kind === "star-pattern");
      return void matchParts(
        `sequenceParts(${value},${pattern.items.length},${star})`,
        pattern.items,
      );
    }
    case "mapping-pattern": {
      const { keys, items, target } = pattern;
      const parts = matchParts(`mappingParts(${value},${emitArray(w, keys)},${!!target})`, items);
      return target && emitBind(w, target, `${parts}[${items.length}]`);
    }
    case "class-pattern": {
      const { type, items, keywords } = pattern;
      const shape = `${items.length - keywords.length},${w.unit.constant(keywords)}`;
      matchParts(`classParts(${value},${emitExpression(w, type)},${shape})`, items);
    }
  }
}

function emitAlternatives(
  w: Writer,
  options: readonly Pattern[],
  value: Atom,
  failed: number,
): void {
  const matched = w.label();
  for (const option of options) {
    const next = w.label();
    w.scoped(() => w.maybe(() => emitPattern(w, option, value, next)));
    w.jump(matched);
    w.place(next);
  }
  w.jump(failed);
  w.place(matched);
}
