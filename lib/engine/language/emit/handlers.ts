/** `try` and `with`. A Halt never reaches a handler, so none of this runs past a limit. */
import type { Try, With } from "../syntax/ast";
import { emitExpression } from "./expressions";
import { emitBlock } from "./statements";
import { emitAssign, emitBind } from "./variables";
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
  emitBlock(w, node.cleanup);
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
  const handlerRaised = w.label();
  w.guarded(handlerRaised, () => {
    for (const { at, classes, target, body: recovery } of handlers) {
      const next = w.label();
      if (classes)
        w.scoped(() =>
          w.jump(next, `!${w.perform(at, `handles(${emitExpression(w, classes)},${exception})`)}`),
        );
      if (target) emitBind(w, target, exception);
      w.maybe(() => emitBlock(w, recovery));
      if (target) emitBind(w, target, "void 0");
      w.line(`M.meter.lastCaught=${outer ?? "void 0"};`);
      w.jump(end);
      w.place(next);
    }
  });
  w.handling = outer;
  w.line(`r=${exception};`);
  w.place(handlerRaised);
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
  w.jump(end, w.perform(at, `exitContext(${manager},${exception})`));
  w.rethrow(exception);
  w.place(end);
}
