/** What copy.py, traceback.py and logging.py need to know of objects, and Python cannot say. */
import * as rt from "../runtime";
import { Dict, List, Obj, Tuple, builtin, defineModule, typeError } from "../runtime";
import type { Value } from "../runtime";
import { Traceback, currentStack } from "../runtime/traceback";

const CONSTANT_CLASSES = [
  rt.Float,
  rt.Range,
  rt.Slice,
  rt.Type,
  rt.Builtin,
  rt.ScriptFunction,
  rt.Property,
];

function isConstant(value: Value): boolean {
  if (!(value instanceof Obj) || value === rt.ELLIPSIS || value === rt.NOT_IMPLEMENTED) return true;
  if (value.type === rt.BYTES || value.type.module === "re") return true;
  return CONSTANT_CLASSES.some((one) => value instanceof one);
}

/** An object of the same class, with no items or attributes, and without calling `__init__`. */
function blank(value: Value): Value {
  if (value instanceof rt.Boxed) return new rt.Boxed(value.type, value.value);
  if (value instanceof rt.Bytes) {
    rt.charge(value.data.length);
    const Kind = value instanceof rt.ByteArray ? rt.ByteArray : rt.Bytes;
    return new Kind(new Uint8Array(value.data), value.type);
  }
  const type = rt.typeOf(value);
  if (!type.allocate) throw typeError(`cannot pickle '${type.name}' object`);
  return rt.allocate(type);
}

/** Its own attributes, whether or not its class has `__slots__`. */
function attributes(value: Value): Dict {
  if (!(value instanceof Obj)) return new Dict();
  if (value.attributes) return Dict.from(value.attributes.entries());
  const names = value instanceof rt.Instance ? [...value.type.slots.keys()] : [];
  const own = names.map((name): [Value, Value | undefined] => [name, rt.getOwn(value, name)]);
  return Dict.from(own.filter((entry): entry is [Value, Value] => entry[1] !== undefined));
}

function framesOf(traceback: Value): List {
  const trace = traceback instanceof Traceback ? traceback.trace.slice(0, traceback.length) : [];
  rt.charge(128 * trace.length);
  return new List(
    trace.toReversed().map(({ name, source, offset }) => {
      const { line } = source.position(offset);
      return new Tuple([source.filename, line, name, source.line(line).trim()]);
    }),
  );
}

export const OBJECTS_MODULE = defineModule({
  name: "_objects",
  doc: "",
  only: "python",
  functions: [
    builtin("is_constant(value)", "", isConstant),
    builtin("blank(value)", "", blank),
    builtin("attributes(value)", "", attributes),
    builtin("stack()", "The calls under way, as a traceback.", currentStack),
    builtin("handled()", "The exception being handled.", () => rt.machine.meter.lastCaught ?? null),
    builtin(
      "frames(traceback)",
      "Each frame's file, line, function and text, outermost first.",
      framesOf,
    ),
  ],
});
