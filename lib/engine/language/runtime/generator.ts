import { builtin, defineMethods } from "./define";
import { EXCEPTIONS, Exception, error, isException, typeError, valueError } from "./errors";
import { DONE, Iter, iteratorType, type Next } from "./iterate";
import { charge, machine } from "./machine";
import { ITERATOR, type Value } from "./object";
import { toRaise } from "./raising";
import { ScriptFrame, inDialect, type Code } from "./script-code";
import { PENDING, after, later, wait, type Outcome, type Steps } from "./suspend";

const GENERATOR = iteratorType("generator");

export class Generator extends Iter {
  declare readonly code: Code;
  declare private frame: ScriptFrame | undefined;
  declare private running: boolean;
  /** What it returned. */
  declare result: Value;

  constructor(frame: ScriptFrame) {
    super(GENERATOR);
    this.code = frame.code;
    this.frame = frame;
    this.running = false;
    this.result = null;
    this.temporary = false;
    this.sources = undefined;
  }

  /** It waits inside a `try`, a `with` or a loop, so that closing it may run code. */
  get isGuarded(): boolean {
    return this.frame !== undefined && this.code.sites.handlers[this.frame.pc] !== 0;
  }

  next(): Next {
    return this.advance(null, undefined);
  }

  advance(sent: Value, thrown: Exception | undefined): Next {
    const { frame } = this;
    if (this.running) throw valueError("generator already executing");
    if (!frame) {
      this.result = null;
      if (thrown) throw thrown;
      return DONE;
    }
    if (frame.code.dialect !== machine.dialect)
      return inDialect(frame.code.dialect, () => this.advance(sent, thrown));
    if (sent !== null && frame.pc === 0)
      throw typeError("can't send non-None value to a just-started generator");
    this.running = true;
    this.frame = undefined;
    try {
      const result = thrown ? frame.fail(thrown) : frame.resume(sent);
      if (result !== PENDING) return this.settle(result);
    } catch (escaped) {
      this.abandon(escaped);
    }
    return later(this.settle.bind(this), this, this.abandon.bind(this));
  }

  private settle(result: unknown): Value | typeof DONE {
    this.running = false;
    if (result instanceof ScriptFrame) return (this.frame = result).yielded!;
    this.result = result as Value;
    return DONE;
  }

  private abandon(thrown: unknown): never {
    this.running = false;
    throw isException(thrown, "StopIteration")
      ? error("RuntimeError", "generator raised StopIteration")
      : thrown;
  }
}

export function generator(code: Code, values: unknown[]): Generator {
  charge(192);
  return new Generator(new ScriptFrame(code, 0, values, undefined));
}

/** A generator expression, which draws from the iterator of its first clause. */
export function drawingFrom(made: Generator, source: Iter): Generator {
  if (source.temporary) made.sources = [source];
  return made;
}

export function sendTo(iterator: Iter, value: Value): Next {
  return iterator instanceof Generator ? iterator.advance(value, undefined) : iterator.next();
}

export function throwInto(iterator: Iter, thrown: Exception): Next {
  if (iterator instanceof Generator) return iterator.advance(null, thrown);
  throw thrown;
}

export function resultOf(iterator: Iter): Value {
  return iterator instanceof Generator ? iterator.result : null;
}

/** The item, or else the StopIteration that `next()` raises. */
export function itemOrStop(iterator: Iter, next: Next): Outcome {
  return after(next, (item) => {
    if (item !== DONE) return item;
    const result = resultOf(iterator);
    throw new Exception(EXCEPTIONS.StopIteration, result === null ? [] : [result]);
  });
}

export function* close(self: Generator): Steps {
  try {
    const item = yield* wait(self.advance(null, new Exception(EXCEPTIONS.GeneratorExit, [])));
    if (item !== DONE) throw error("RuntimeError", "generator ignored GeneratorExit");
  } catch (thrown) {
    if (!isException(thrown, "GeneratorExit")) throw thrown;
  }
  return null;
}

defineMethods(ITERATOR, [
  builtin("__iter__()", "The iterator itself.", (self: Iter) => self),
  builtin("__next__()", "The next item.", (self: Iter) => itemOrStop(self, self.next())),
]);

defineMethods(GENERATOR, [
  builtin(
    "send(value, /)",
    "Resumes it, with the value as the result of its yield.",
    (self: Generator, value: Value) => itemOrStop(self, sendTo(self, value)),
  ),
  builtin(
    "throw(exception, value=None, traceback=None, /)",
    "Raises the exception at its yield.",
    (self: Generator, raised: Value, value?: Value) =>
      after(toRaise(value instanceof Exception ? value : raised), (thrown) =>
        itemOrStop(self, throwInto(self, thrown)),
      ),
  ),
  builtin("close()", "Ends it, running its finally blocks.", close),
]);
