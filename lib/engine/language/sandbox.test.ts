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
    `type.__setattr__(str, "leak", 1)`,
    `type.leak = 1`,
    `bytearray.leak = 1`,
    `class M(type): pass\nM.__setattr__(int, "leak", 1)`,
    `import enum\nsuper(type, enum.Enum).__dict__["leak"] = 1`,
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
    `class A(list, dict): pass`,
    `class A(str, int): pass`,
    `class A(bytes, bytearray): pass`,
    `class A(type, dict): pass`,
    `class A(KeyError, tuple): pass`,
    `class M: pass\nclass L(M, list): pass\nclass A(L, dict): pass`,
    `class A(str): pass\nobject.__new__(A)`,
    `class A(str): pass\nint.__new__(A, 1)`,
    `class A(int): pass\nstr.upper(A(1))`,
    `class A(int):\n    shout = str.upper\nA(1).shout()`,
    `class A(int):\n    __len__ = str.__len__\nlen(A(1))`,
    `bytearray.append(b"shared", 1)`,
    `bytearray.__setitem__(b"shared", 0, 1)`,
    `type.__new__(int, "A", (), {})`,
    `type.__call__(1)`,
    `type.__subclasscheck__(1, int)`,
    `class M(type): pass\nobject.__new__(M)`,
    `class M(type):\n    def mro(cls): return [cls, list, object]`,
    `class M(type): pass\nM("A", (type(len),), {})`,
    `class M(type):\n    def __prepare__(*args): return []\nclass A(metaclass=M): pass`,
    `class B:\n    def __mro_entries__(self, bases): return (range,)\nclass A(B()): pass`,
    `import abc\nclass L(abc.ABC): pass\nL.register(str)\nclass A(L, list): pass\nA.append("text", 1)`,
  ])("cannot aim a native method at the wrong kind of value: %s", (source) => {
    expect(python(source).error?.type).toBe("TypeError");
  });

  test.each([
    "S('a')",
    "S",
    "M",
    "bytearray()",
    "HTTPStatus.OK",
    "HTTPStatus",
    "super(S, S())",
    "cell",
  ])("%s has no JavaScript properties", (value) => {
    const names = [
      ...JAVASCRIPT_NAMES,
      ..."data cell bases implicit allocate members mixed".split(" "),
    ];
    const source = `from http import HTTPStatus
class M(type):
    def __new__(meta, name, bases, namespace):
        global cell
        cell = namespace["__classcell__"]
        return super().__new__(meta, name, bases, namespace)
class S(str, metaclass=M):
    def f(self): return super()
print([name for name in ${JSON.stringify([...names, "cell_contents"])} if hasattr(${value}, name)])`;
    expect(python(source)).toMatchObject({ output: "[]\n" });
  });

  test("a class cannot claim other ancestors than it has", () => {
    const source = `class A: pass
A.__bases__ = A.__mro__ = (list,)
A.__base__ = list
list.append(A(), 1)`;
    expect(python(source).error?.type).toBe("TypeError");
  });

  test("a bytearray never writes to the bytes that it came from, or that came from it", () => {
    const program = `constant = b"abc"
changed = [bytearray(constant), bytearray(constant)[:], bytearray() + constant, bytearray(constant).strip()]
copies = [bytes(array) for array in changed] + [b"".join([array]) for array in changed]
for array in changed: array[0] = 0
print(constant, set(copies))`;
    expect(python(program).output).toBe("b'abc' {b'abc'}\n");
  });

  test("a change to a shared enum or abstract class ends with its task", () => {
    const source = `import abc, enum, http
ok = http.HTTPStatus.OK
print(ok.phrase, ok.value, len(http.HTTPStatus), isinstance(1, abc.ABC), abc.ABC() is None, "Mine" in str(enum.Enum.__subclasses__()))
class Mine(str, enum.Enum): pass
ok.phrase, ok._value_ = "leak", 0
http.HTTPStatus._member_names_.clear()
abc.ABC.register(int)
abc.ABC.__abstractmethods__ = {"leak"}`;
    expect([python(source), python(source)]).toMatchObject(
      Array(2).fill({ output: "OK 200 62 False False False\n", value: null }),
    );
  });

  test("a change to a module written in Python ends with its task", () => {
    expect(python(`import collections\ncollections.Counter.leak = 1`).error).toBeUndefined();
    expect(python(`import collections\nhasattr(collections.Counter, "leak")`).value).toBe(false);
  });

  test.each(["os", "sys", "subprocess", "builtins", "_records"])("cannot import %s", (name) => {
    expect(python(`import ${name}`).error?.type).toBe("ModuleNotFoundError");
  });
});
