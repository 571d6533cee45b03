import type { Block } from "../resolve/scopes";
import { RANGE } from "../runtime";
import type { Clause, Comprehension, Expr, Stmt } from "../syntax/ast";
import { emitTemporary, fixedCallee } from "./calls";
import { emitExpression } from "./expressions";
import { emitGenerator } from "./functions";
import { emitBranch } from "./operations";
import { emitBlock } from "./statements";
import type { Atom } from "./unit";
import { emitAssign } from "./variables";
import type { Writer } from "./writer";

/** What a `for` draws from. */
interface Supply {
  /** Gives the next item, or jumps to `end`. */
  next(end: number): Atom;
  /** Writes what must run however the loop ends. */
  readonly release?: () => void;
}

function iteratorSupply(w: Writer, at: number, iterator: Atom, release?: () => void): Supply {
  const next = (end: number): Atom => {
    w.jump(end, `${w.perform(at, `${iterator}.next()`)}===DONE`);
    return w.temp("r");
  };
  return { next, release };
}

/** A loop over `range(…)` counts in place. */
function rangeSupply(w: Writer, range: Atom, stepped: boolean): Supply {
  const current = w.temp(`${range}.start`);
  const bound = w.temp(stepped ? `${range}.length` : `${range}.stop`);
  const next = (end: number): Atom => {
    w.jump(end, stepped ? `${bound}--<=0` : `${current}>=${bound}`);
    const item = w.temp(current);
    w.line(`${current}+=${stepped ? `${range}.step` : 1};`);
    return item;
  };
  return { next };
}

function emitSupply(w: Writer, iterable: Expr): Supply {
  const value = w.compute(() => emitTemporary(w, iterable));
  const range = RANGE.constructors[w.unit.dialect.name];
  if (iterable.kind === "call" && range && fixedCallee(w, iterable.callee) === range) {
    return rangeSupply(
      w,
      value,
      iterable.args.length > 2 || iterable.args.some(({ spread }) => spread),
    );
  }
  const iterator = w.temp(w.perform(iterable.at, `iterate(${value})`));
  if (w.unit.dialect.locksWhileIterating) {
    w.line(`lock(${value},1);`);
    return iteratorSupply(w, iterable.at, iterator, () => w.line(`lock(${value},-1);`));
  }
  const discard = (): void =>
    void w.perform(iterable.at, `discard(${iterator})`, `${iterator}.temporary!==true`);
  return iteratorSupply(w, iterable.at, iterator, discard);
}

interface Loop {
  readonly at: number;
  /** Starts a turn, or jumps to `end`. */
  readonly advance: (end: number) => void;
  readonly body: (next: number) => void;
  readonly otherwise?: readonly Stmt[];
  readonly release?: (() => void) | undefined;
}

function emitLoop(w: Writer, { at, advance, body, otherwise = [], release }: Loop): void {
  const [head, exhausted] = [w.label(), w.label()];
  const broken = otherwise.length > 0 ? w.label() : exhausted;
  const raised = release ? w.label() : w.handler;
  const region = { labels: { continue: head, break: broken }, transparent: !release };
  w.place(head);
  w.guarded(raised, () => {
    w.checkpoint(at);
    w.scoped(() => advance(exhausted));
    w.within(region, () => body(head));
  });
  w.jump(head);
  if (release) {
    w.passExits(region, ["return"], release);
    w.place(raised);
    w.scoped(() => {
      const exception = w.temp("r");
      release();
      w.rethrow(exception);
    });
  }
  w.place(exhausted);
  release?.();
  if (broken === exhausted) return;
  const end = w.label();
  w.maybe(() => emitBlock(w, otherwise));
  w.jump(end);
  w.place(broken);
  release?.();
  w.place(end);
}

export function emitWhile(
  w: Writer,
  { at, test, body, otherwise }: Stmt & { kind: "while" },
): void {
  emitLoop(w, {
    at,
    otherwise,
    advance: (end) => emitBranch(w, test, false, end),
    body: () => emitBlock(w, body),
  });
}

function emitEach(w: Writer, supply: Supply, target: Expr, loop: Omit<Loop, "advance">): void {
  emitLoop(w, {
    ...loop,
    release: supply.release,
    advance: (end) => emitAssign(w, target, supply.next(end)),
  });
}

export function emitFor(
  w: Writer,
  { at, target, iterable, body, otherwise }: Stmt & { kind: "for" },
): void {
  emitEach(w, emitSupply(w, iterable), target, { at, otherwise, body: () => emitBlock(w, body) });
}

function emitClauses(
  w: Writer,
  clauses: readonly Clause[],
  supply: Supply,
  innermost: () => void,
): void {
  const from = (index: number, next: number): void => {
    const clause = clauses[index];
    if (!clause) return w.scoped(innermost);
    if (!clause.target) {
      emitBranch(w, clause.value, false, next);
      return from(index + 1, next);
    }
    const items = index === 0 ? supply : emitSupply(w, clause.value);
    emitEach(w, items, clause.target, { at: clause.at, body: (head) => from(index + 1, head) });
  };
  w.scoped(() => from(0, 0));
}

/** Each run of a comprehension has its own variables. */
function resetVariables(w: Writer, block: Block): void {
  for (const { slot, captured } of block.variables.values())
    w.line(`l${slot}=${captured ? "new Cell()" : "void 0"};`);
}

export function emitComprehension(w: Writer, node: Comprehension): string {
  const { form, key, element, clauses, at } = node;
  const block = w.unit.resolution.blocks.get(node)!;
  const first = clauses[0]!.value;
  if (form === "generator") {
    const iterator = w.temp(w.perform(first.at, `iterate(${emitTemporary(w, first)})`));
    return emitGenerator(w, block.scope, iterator, (inner, source) => {
      const each = (): void => inner.yield(element.at, emitExpression(inner, element));
      emitClauses(inner, clauses, iteratorSupply(inner, first.at, source), each);
    });
  }
  const result = w.temp(form === "dict" ? "dictOf()" : `${form}Of([])`);
  const supply = emitSupply(w, first);
  resetVariables(w, block);
  emitClauses(w, clauses, supply, () => {
    const values = (key ? [key, element] : [element]).map((part) => emitExpression(w, part));
    w.at(key?.at ?? at);
    w.line(`${result}.${{ list: "append", set: "add", dict: "set" }[form]}(${values.join()});`);
  });
  return result;
}
