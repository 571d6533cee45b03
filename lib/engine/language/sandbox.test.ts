import { describe, expect, test } from "vitest";
import { toData, type DialectName } from ".";
import { MODULES } from "./modules";
import { isInternalName } from "./runtime/define";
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

  const privateModules = MODULES.map(({ name }) => name).filter(isInternalName);

  test.each(["os", "sys", "subprocess", "builtins", ...privateModules])(
    "cannot import %s",
    (name) => {
      expect(python(`import ${name}`).error?.type).toBe("ModuleNotFoundError");
    },
  );
});

describe("the private native modules, which a script can reach through the public ones", () => {
  const PRELUDE = `import copy, decimal, fractions, http, math, re, struct, zlib, zoneinfo
import xml.etree.ElementTree as ET
def members(module): return [getattr(module, name) for name in dir(module) if not name.startswith("__")]
class Text(str): pass
class Plain: pass
try: 1 / 0
except Exception as caught: problem = caught
odd = [None, -1, 2**70, math.nan, "__proto__", "prec", "UTC", Text("UTC"), b"abcd", ["__proto__"], {}, len, str, Plain, Plain(),
       math, re.compile("a"), iter([]), http.HTTPStatus.OK, decimal.Decimal("1.5"), problem, problem.__traceback__,
       *copy._objects.attributes(decimal.Context()).values()]
`;

  test.each([
    ["_objects", "members(copy._objects)"],
    ["_zones", "members(zoneinfo._zones)"],
    ["_ratios", "[fractions._hash_ratio]"],
    [
      "decimal",
      `[lambda a, b: decimal.Context._on(a).create_decimal(b), lambda a: decimal.setcontext(decimal.Context._on(a)),
        lambda a, b: decimal._Signals(a, b).__setitem__(decimal.Inexact, 1), lambda a, b: decimal._Signals(a, b)[decimal.Inexact]]`,
    ],
    ["_floats", "[struct._float_bytes, struct._float_of]"],
    [
      "_deflate",
      "[zlib._inflater, lambda a, b: zlib._deflater(a, 15, b, 0), lambda a, b: zlib._inflater(15).step(a, b, 0)]",
    ],
    ["_xml_reader", "[ET._Reader, lambda a, b: ET._Reader(None).feed(a, b)]"],
  ])("%s gives a script's value or exception for any arguments", (_, helpers) => {
    const source = `${PRELUDE}
answered = 0
for helper in ${helpers}:
    for arguments in [(), *[(a,) for a in odd], *[(a, b, *c) for a in odd for b in odd for c in ((), (0,))]]:
        try: result = helper(*arguments)
        except Exception: continue
        answered += 1
        assert not [name for name in ${JSON.stringify(JAVASCRIPT_NAMES)} if hasattr(result, name)], result
answered > 0`;
    const { error, value } = python(source);
    expect(error?.traceback ?? value).toBe(true);
  });

  test("what they give out is no way to change what tasks share", () => {
    const source = `${PRELUDE}
print(http.HTTPStatus.OK.phrase, "UTC" in zoneinfo._zones.names(), decimal.DefaultContext.prec, decimal.Decimal(1) / 3)
copy._objects.attributes(http.HTTPStatus.OK)["phrase"] = "leak"
copy._objects.blank(http.HTTPStatus.OK).phrase = "leak"
zoneinfo._zones.names().clear()
decimal.Context._on(decimal.getcontext()._settings).prec = 2
decimal.DefaultContext.prec = 2
for value in odd: copy._objects.attributes(value).clear()`;
    expect([python(source), python(source)]).toMatchObject(
      Array(2).fill({ output: `OK True 28 0.${"3".repeat(28)}\n`, value: null }),
    );
  });

  test.each(["_write", "_activate", "_FIRST_SETTINGS"])("decimal does not show %s", (name) => {
    expect(python(`import decimal\ndecimal.${name}`).error?.type).toBe("AttributeError");
  });

  test.each(["tb_frame", "trace", "length", "source"])("a traceback has no %s", (name) => {
    expect(python(`${PRELUDE}problem.__traceback__.${name}`).error?.message).toContain(name);
  });
});
