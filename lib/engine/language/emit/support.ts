import * as runtime from "../runtime";
import { machine, PENDING } from "../runtime";
import * as asserting from "../runtime/asserting";
import * as classes from "../runtime/class-statement";
import * as displays from "../runtime/displays";
import { drawingFrom, generator, resultOf, sendTo, throwInto } from "../runtime/generator";
import * as matching from "../runtime/matching";
import * as raising from "../runtime/raising";
import { callAcross, caught, entering, suspend, unshareGlobal } from "../runtime/script-code";
import * as temporaries from "../runtime/temporaries";
import {
  findMethod,
  findSuperMethod,
  readAttribute,
  readKey,
  writeAttribute,
  writeKey,
} from "./caches";

const RUNTIME_NAMES = [
  ...(["largeRemainder", "safepoint", "DICT", "LIST"] as const),
  ...(["Cell", "Slice", "STR", "DONE", "refuel", "call", "callWithKeywords", "iterate"] as const),
  ...(["add", "subtract", "multiply", "divide", "binary", "inPlace", "unary", "contains"] as const),
  ...(["truth", "equals", "differs", "compare", "repr", "str", "ascii", "format"] as const),
  ...(["equality", "inequality", "ordering", "madeBy"] as const),
  ...(["getItem", "setItem", "deleteItem", "getAttribute", "deleteAttribute"] as const),
];

/** Every name that emitted code uses besides its own variables and constants. */
export const SUPPORT = {
  M: machine,
  P: PENDING,
  NOTHING: [],
  ...Object.fromEntries(RUNTIME_NAMES.map((name) => [name, runtime[name]])),
  callAcross,
  caught,
  entering,
  suspend,
  unshareGlobal,
  drawingFrom,
  generator,
  resultOf,
  sendTo,
  throwInto,
  findMethod,
  findSuperMethod,
  readAttribute,
  writeAttribute,
  readKey,
  writeKey,
  ...asserting,
  ...classes,
  ...displays,
  ...matching,
  ...raising,
  ...temporaries,
};
