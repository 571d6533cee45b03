import { describe, expect, test } from "vitest";
import { runScript } from "../testing/run-script";

const IMPORTS = `
import base64, collections, csv, datetime, functools, hashlib, hmac, html, io, itertools, json, math
import random, re, statistics, string, textwrap, time, urllib.parse, uuid
`;
const MEBIBYTE = 2 ** 20;

/** The expression is inside a handler for everything, which must not see the limit. */
function guarded(expression: string, limits: object) {
  const source = `${IMPORTS}M = "x" * 2**20\ntry:\n    ${expression}\nexcept BaseException as error:\n    print(repr(error))`;
  const { error, output } = runScript(source, { dialect: "python", limits });
  return error?.kind ?? `no limit was reached: ${output.slice(0, 200)}`;
}

function lines(text: string) {
  return text.trim().split(/\n */);
}

describe("the memory limit stops", () => {
  test.each(
    lines(String.raw`
      list(range(10**12))
      sorted(range(10**10))
      set(range(10**10))
      dict.fromkeys(range(10**10))
      dict(zip(range(10**10), range(10**10)))
      bytes(10**11)
      M.join(["a"] * 10**5)
      "".join([M] * 10**5)
      b"".join([M.encode()] * 10**5)
      M.replace("x", M)
      M.replace("", M)
      M.encode().replace(b"x", M.encode())
      ("," * 6 * 2**20).split(",")
      ("a " * 3 * 2**20).split()
      ("\n" * 6 * 2**20).splitlines()
      M.translate({120: M})
      "a".center(10**12)
      "a".zfill(10**12)
      "\t".expandtabs(10**12)
      ("\uffff" * 2**21).encode("ascii", "xmlcharrefreplace")
      (b"\xff" * 2**22).decode("utf-8", "backslashreplace")
      M.encode().hex(M)
      f"{1:>999999999999}"
      f"{1:0999999999999,}"
      f"{1.5:.999999999999f}"
      f"{1.5:.999999999999e}"
      "%999999999999s" % "a"
      "%.999999999999d" % 1
      "%s" * 10**5 % ((M,) * 10**5)
      ("{0}" * 10**5).format(M)
      print(*[M] * 10**5)
      (1).to_bytes(10**11)
      math.factorial(10**12)
      json.dumps([M] * 10**5)
      json.dumps([[[0] * 1000] * 1000] * 1000)
      json.dumps([[[0] * 1000] * 1000] * 1000, default=str)
      json.dumps([[0]], indent=10**12)
      json.dumps([0] * 10**5, separators=(M, ""))
      json.indent("[" + "0," * 10**5 + "0]", indent=M)
      json.loads("[" + "{}," * 2**21 + "0]")
      re.sub("x", M, M)
      re.sub("x+", "\\g<0>" * 10**5, M)
      re.findall("()" * 50, M)
      re.match("(?=x)(?:(x)|y)*", M * 8)
      bytearray(10**12)
      bytearray(b"x").__imul__(10**12)
      [b.extend(b) for b in [bytearray(b"x")] * 60]
      [kind(M + str(n)) for kind in [type("S", (str,), {})] for n in range(10**9)]
      html.escape("'" * 2**22)
      urllib.parse.quote("é" * 2**21)
      datetime.date(2026, 1, 1).strftime("%c" * 2**21)
      [hashlib.sha256() for _ in range(10**9)]
      [random.Random(n) for n in range(10**9)]
      random.randbytes(10**11)
      random.SystemRandom().getrandbits(10**12)
      list(itertools.count())
      list(itertools.permutations(range(30)))
      next(itertools.product("ab", repeat=10**10))
      collections.deque(itertools.repeat(0))
      f = io.StringIO(); f.seek(10**12); f.write("x")
      csv.writer(io.StringIO()).writerows(itertools.repeat([M]))
      textwrap.indent("a\n" * 10**4, M)
      string.Template("$a" * 10**4).substitute(a=M)
      list(map(functools.cache(lambda n: M + str(n)), range(10**9)))
    `),
  )("%s", (expression) => {
    expect(guarded(expression, { memoryBytes: 12 * MEBIBYTE })).toBe("memory");
  });
});

describe("the time limit stops", () => {
  test.each(
    lines(String.raw`
      sum(range(10**15))
      max(range(10**15))
      all(range(1, 10**15))
      any(map(callable, range(10**15)))
      next(filter(callable, range(10**15)))
      list(filter(None, iter(int, 1)))
      sorted([M + "a", M + "b"] * 10**5)
      ([M + "a"] * 10**6).count(M + "b")
      (M * 8).rfind(M[:2**19] + "y")
      (M * 8).encode().rfind(M[:2**19].encode() + b"y" + M[:2**19].encode())
      (M * 8).find(M[:2**19] + "y" + M[:2**19])
      M.startswith((M[:-1] + "y",) * 10**6)
      pow(3, 2**200000 - 1, 2**200000 + 1)
      math.gcd(3**900000, 2**1400000 + 1)
      math.fsum(range(10**15))
      math.prod(itertools.repeat(1))
      re.search("(x?){200}y", M * 8)
      re.findall("x*y|x", M)
      re.match("(?=a)(a+)+$", "a" * 5000 + "b")
      re.search(r"(x*)\1\1y", M)
      re.search("(?=x*y)", M * 8)
      [re.compile("(a|b){900}%d" % n).groups for n in range(10**9)]
      collections.deque(itertools.count(), maxlen=1)
      collections.Counter(itertools.cycle("ab"))
      functools.reduce(max, itertools.count())
      next(itertools.islice(itertools.count(), 10**15, None))
      next(csv.reader(itertools.chain(['"'], itertools.repeat(""))))
      json.dumps([object()], default=lambda o: sum(range(10**15)))
    `),
  )("%s", (expression) => {
    expect(guarded(expression, { timeMs: 100 })).toBe("timeout");
  });
});

describe("other tasks get their turn during", () => {
  test.each(
    lines(String.raw`
      sum(range(10**5))
      sorted(range(10**4), key=lambda n: -n % 97)
      [0.5, *range(10**5)].index(10**5 - 1)
      re.findall("a", "a" * 10**4)
      re.match("(?=a)(a+)+$", "a" * 14 + "b")
      re.match("(?=a)a*", "a" * 10**5)
    `),
  )("%s", (expression) => {
    const source = `import hashlib, re\n${expression}`;
    const { error, pauses } = runScript(source, { dialect: "python", sliceMs: 0 });
    expect(error).toBeUndefined();
    expect(pauses).toBeGreaterThan(3);
  });
});

test("what is made and dropped does not count against the memory limit", () => {
  const source = `${IMPORTS}
text = "word, " * 20000
for _ in range(30):
    json.loads(json.dumps(text.split(", ")))
    base64.b64decode(base64.b64encode(text.upper().replace("W", "ww")))
`;
  expect(
    runScript(source, { dialect: "python", limits: { memoryBytes: 8 * MEBIBYTE } }).error,
  ).toBeUndefined();
});

test("patterns that make a backtracking engine take years finish", () => {
  const source = String.raw`print(re.match("(a+)+$", "a" * 5000 + "b"), re.search("(x|x)*y", "x" * 5000))`;
  expect(runScript(source).output).toBe("None None\n");
});

test.each(["map(abs, it)", "zip(it)", "enumerate(it)", "filter(None, it)"])(
  "%s nested without end is a RecursionError",
  (wrapped) => {
    const source = `it = iter([1])\nfor _ in range(50000):\n    it = ${wrapped}\nnext(it)`;
    expect(runScript(source, { dialect: "python" }).error?.type).toBe("RecursionError");
  },
);

test("a key derivation that could not be interrupted in time is refused", () => {
  expect(guarded('hashlib.pbkdf2_hmac("sha256", b"a", b"b", 10**9)', {})).toContain(
    "more than 1000000 rounds",
  );
});

test.each([
  ["line by line", "sum(len(line) for line in io.StringIO(a))", "1680000"],
  ["with CR endings", 'len(io.StringIO(a.replace("\\n", "\\r"), "").readlines())', "40000"],
  ["beside another", "sum(a[i] == b[i] for i in range(200000))", "4762"],
])("a long text with emoji is read in linear time, %s", (_, expression, expected) => {
  // Starting again from the first character, at each turn or slice, passes the time limit.
  const source = `import io\na = ("😀" + "x" * 40 + "\\n") * 40000\nb = "😀" * 10**6\nprint(${expression})`;
  expect(runScript(source, { dialect: "python", sliceMs: 0 }).output).toBe(`${expected}\n`);
});
