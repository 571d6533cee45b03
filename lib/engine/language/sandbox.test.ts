import { describe, expect, test } from "vitest";
import { toData, type DialectName } from ".";
import { runScript } from "./testing/run-script";

const python = (source: string) => runScript(source, { dialect: "python" });
const JAVASCRIPT_NAMES =
  "__proto__ constructor prototype toString valueOf entry direct type mark code slots".split(" ");

describe.each<DialectName>(["starlark", "python"])("%s", (dialect) => {
  const evaluate = (source: string) => {
    const { value, error } = runScript(source, { dialect });
    return error ?? toData(value!);
  };

  test.each([
    `""`,
    `1`,
    `1.5`,
    `None`,
    `[]`,
    `{}`,
    `len`,
    `"".join`,
    `(lambda: 0)`,
    `range(1)`,
    `str`,
  ])("%s has no JavaScript properties", (value) => {
    for (const name of JAVASCRIPT_NAMES) {
      for (const use of [
        `(${value}).${name}`,
        `(${value}).${name}()`,
        `getattr(${value}, "${name}")`,
      ]) {
        expect(evaluate(use), use).toMatchObject({ type: "AttributeError" });
      }
    }
  });

  test("names that mean something in the emitted code are ordinary names", () => {
    const names =
      "M F G P R K S r d e pc l0 t0 k0 call this arguments eval process undefined var new __proto__".split(
        " ",
      );
    const source = `def f(${names.join()}):\n    return [${names.join()}]\nf(*range(${names.length}))`;
    expect(evaluate(source)).toEqual(names.map((_, index) => index));
  });

  test.each([
    `");process.exit(9);("`,
    "`${process.exit(9)}`",
    "*/ // \\",
    "\u2028\u2029\n",
    "$& $1",
    "case 1:",
  ])("the constant %j stays text", (text) => {
    const literal = JSON.stringify(text);
    expect(
      evaluate(`x = {${literal}: ${literal}}\n[x[${literal}], ${literal} == ${literal}]`),
    ).toEqual([text, true]);
  });

  test("a __proto__ key leaves as a key", () => {
    expect(evaluate(`{"__proto__": {"admin": True}}`)).toEqual(
      new Map([["__proto__", { admin: true }]]),
    );
  });
});

describe("Python's reflection", () => {
  test("finds no classes but the script's own", () => {
    python(`class Secret(Exception): pass\nclass Hidden: pass`);
    expect(
      python(`print(().__class__.__base__.__subclasses__(), Exception.__subclasses__())`).output,
    ).toBe("[] []\n");
  });

  test.each([
    `(lambda: 0).__globals__`,
    `(lambda: 0).__code__`,
    `(lambda: 0).__closure__`,
    `len.__self__`,
    `[].append.__func__`,
    `(n for n in []).gi_frame`,
    `"{0.__proto__}".format([])`,
    `"{0.__class__.constructor}".format([])`,
    `f"{[].constructor}"`,
  ])("has no %s", (source) => expect(python(source).error?.type).toBe("AttributeError"));

  test.each([
    `str.upper = len`,
    `setattr(object, "leak", 1)`,
    `object.__setattr__(dict, "leak", 1)`,
    `del list.append`,
    `len.leak = 1`,
    `NotImplemented.leak = 1`,
    `import math\nmath.__dict__["leak"] = 1`,
    `class A: pass\nA().__class__ = dict`,
  ])("cannot change what tasks share: %s", (source) => {
    expect(python(source).error?.type).toMatch(/^(TypeError|AttributeError)$/);
  });

  test.each([
    `list.append({}, 1)`,
    `list.__dict__["append"]("text", 1)`,
    `dict.__getitem__([1], 0)`,
    `BaseException.args.fget([])`,
    `BaseException.args.fset([], [])`,
    `BaseException.__init__([], 1)`,
    `tuple.__new__(dict, [1])`,
    `object.__new__(type(len))`,
    `class A(list): pass\nsuper(A, {}).append(1)`,
    `class A:\n    grow = list.append\nA().grow(A(), 1)`,
    `class A(type(len)): pass`,
  ])("cannot aim a native method at the wrong kind of value: %s", (source) => {
    expect(python(source).error?.type).toBe("TypeError");
  });

  test("a change to a module written in Python ends with its task", () => {
    expect(python(`import collections\ncollections.Counter.leak = 1`).error).toBeUndefined();
    expect(python(`import collections\nhasattr(collections.Counter, "leak")`).value).toBe(false);
  });

  test.each(["os", "sys", "subprocess", "builtins", "_records"])("cannot import %s", (name) => {
    expect(python(`import ${name}`).error?.type).toBe("ModuleNotFoundError");
  });
});
