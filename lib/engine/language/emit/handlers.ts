/** `try` and `with`. A Halt never reaches a handler, so none of this runs past a limit. */
import type { Try, With } from "../syntax/ast";
import { emitExpression } from "./expressions";
import { emitBlock } from "./statements";
import { emitAssign, emitBind } from "./variables";
import type { Atom } from "./unit";
import type { Region, Writer } from "./writer";

const EXITS = ["return", "break", "continue"] as const;

/** The `finally` block is written once; `then` holds the label at which to go on after it. */
export function emitTry(w: Writer, node: Try): void {
  if (node.cleanup.length === 0) return emitExcept(w, node);
  const [then, exception] = [w.temp("0"), w.temp("null")];
  const [raised, cleanup, end] = [w.label(), w.label(), w.label()];
  const region: Region = { labels: {} };
  const runCleanup = (next = w.label()): void => {
    w.line(`${then}=${next};`);
    w.jump(cleanup);
    if (next !== end) w.place(next);
  };
  w.guarded(raised, () => w.within(region, () => emitExcept(w, node)));
  runCleanup(end);
  w.passExits(region, EXITS, runCleanup);
  w.place(raised);
  w.line(`${exception}=r;`);
  runCleanup();
  w.rethrow(exception);
  w.place(cleanup);
  whileHandling(w, exception, () => emitBlock(w, node.cleanup));
  w.line(`pc=${then};continue;`);
  w.place(end);
}

function emitExcept(w: Writer, { body, handlers, otherwise }: Try): void {
  if (handlers.length === 0) return emitBlock(w, body);
  const [raised, end] = [w.label(), w.label()];
  w.guarded(raised, () => emitBlock(w, body));
  w.maybe(() => emitBlock(w, otherwise));
  w.jump(end);
  w.place(raised);
  const outer = w.handling;
  const exception = (w.handling = w.temp("r"));
  whileHandling(w, exception, () => {
    const recovered = w.label();
    for (const { at, classes, target, body: recovery } of handlers) {
      const next = w.label();
      if (classes)
        w.scoped(() =>
          w.jump(next, `!${w.perform(at, `handles(${emitExpression(w, classes)},${exception})`)}`),
        );
      if (target) emitBind(w, target, exception);
      w.maybe(() => emitBlock(w, recovery));
      if (target) emitBind(w, target, "void 0");
      w.jump(recovered);
      w.place(next);
    }
    w.rethrow(exception);
    w.place(recovered);
  });
  w.handling = outer;
  w.place(end);
}

/**
 * Code during which `exception`, unless it is null, is the one that `logging.exception`,
 * `traceback.format_exc` and a callee's bare `raise` see. Every way out brings back the one before.
 */
function whileHandling(w: Writer, exception: Atom, write: () => void): void {
  const previous = w.temp("M.meter.lastCaught");
  const restore = (): void => w.line(`M.meter.lastCaught=${previous};`);
  const [raised, end] = [w.label(), w.label()];
  const region: Region = { labels: {} };
  w.line(`M.meter.lastCaught=${exception}??${previous};`);
  w.handled.push({ exception, previous });
  w.guarded(raised, () => w.within(region, write));
  w.handled.pop();
  restore();
  w.jump(end);
  w.passExits(region, EXITS, restore);
  w.place(raised);
  restore();
  w.rethrow(`withContext(r,${exception})`);
  w.place(end);
}

export function emitWith(w: Writer, node: With, index = 0): void {
  const item = node.items[index];
  if (!item) return emitBlock(w, node.body);
  const { at } = item.value;
  const manager = w.compute(() => emitExpression(w, item.value));
  const entered = w.temp(w.perform(at, `enterContext(${manager})`));
  const [raised, end] = [w.label(), w.label()];
  const region: Region = { labels: {} };
  const leave = (): void => void w.perform(at, `exitContext(${manager},null)`);
  w.guarded(raised, () => {
    if (item.target) emitAssign(w, item.target, entered);
    w.within(region, () => emitWith(w, node, index + 1));
  });
  leave();
  w.jump(end);
  w.passExits(region, EXITS, leave);
  w.place(raised);
  const exception = w.temp("r");
  whileHandling(w, exception, () => w.perform(at, `exitContext(${manager},${exception})`));
  w.jump(end, "r");
  w.rethrow(exception);
  w.place(end);
}
