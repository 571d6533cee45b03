/** Seeded random expressions, whose results and errors must be CPython's. SEED=n tries others. */
import fc from "fast-check";
import { expect, test, type TestContext } from "vitest";
import { Exception, builtin, call, finish, type DialectName, type Value } from "..";
import { runScript } from "../testing/run-script";
import { cpythonOutputs, needCPython } from "./testing/cpython";
import {
  between,
  bound,
  float,
  int,
  joined,
  json,
  maybe,
  number,
  pick,
  source,
  text,
  textOf,
  words,
} from "./testing/generators";

const SEED = Number(process.env.SEED ?? 2026);
const CASES_PER_SCRIPT = 100;

const PRELUDES = {
  python: `
import base64, csv, io, json, math, random, re, statistics, textwrap
from datetime import *
from urllib.parse import *
def check(case):
    try:
        print(repr(case()))
    except Exception as error:
        print(type(error).__name__, repr(str(error)))
def written(rows, **options):
    csv.writer(out := io.StringIO(), **options).writerows(rows)
    return out.getvalue()
`,
  // Starlark writes values and errors in its own way, so they are compared in a form that both share.
  starlark: `
def plain(value):
    if type(value) == type(1.0):
        return "%.17e" % value if value - value == 0 else "not finite"
    if type(value) == type({}):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if type(value) in (type([]), type(())) else value
def check(case):
    print(json.dumps(plain(attempt(case))))
`,
};

const STARLARK_ON_CPYTHON = `
import json
def attempt(case):
    try:
        return case()
    except Exception:
        return "failed"
`;

const attempt = builtin("attempt(case)", "", (body: Value) => {
  try {
    return finish(call(body, []));
  } catch (thrown) {
    if (thrown instanceof Exception) return "failed";
    throw thrown;
  }
});

function agrees(dialect: DialectName, count: number, ...kinds: fc.Arbitrary<string>[]) {
  return (context: TestContext) => {
    needCPython(context);
    const cases = fc.sample(fc.oneof(...kinds), { seed: SEED, numRuns: count });
    const scripts: string[] = [];
    for (let at = 0; at < cases.length; at += CASES_PER_SCRIPT) {
      const checks = cases
        .slice(at, at + CASES_PER_SCRIPT)
        .map((one) => `check(lambda: (${one}))\n`);
      scripts.push(PRELUDES[dialect] + checks.join(""));
    }
    const lines = (outputs: string[]) => outputs.join("").split("\n").slice(0, -1);
    const expected = lines(
      cpythonOutputs(
        scripts.map((script) => (dialect === "python" ? script : STARLARK_ON_CPYTHON + script)),
      ),
    );
    const results = scripts.map((script) =>
      runScript(script, { dialect, predeclared: { attempt } }),
    );
    expect(results.flatMap(({ error }) => error?.traceback ?? [])).toEqual([]);
    const actual = lines(results.map(({ output }) => output));
    expect(expected).toHaveLength(count);
    const differences = cases.map((one, i) => ({
      case: one,
      cpython: expected[i],
      portico: actual[i],
    }));
    expect(differences.filter(({ cpython, portico }) => cpython !== portico).slice(0, 8)).toEqual(
      [],
    );
  };
}

const SHARED_ARITHMETIC = [
  source`${number} ${words("+ - * % < <= == !=")} ${number}`,
  source`${int} ${words("// & | ^")} ${int}`,
  source`${int} ${words("<< >>")} ${between(-1, 130)}`,
  source`${words("int float abs -")}(${number})`,
  source`${words("min max")}(${number}, ${number}, ${number})`,
  source`int(str(${int}), ${between(8, 36)})`,
];

test("Starlark arithmetic", agrees("starlark", 800, ...SHARED_ARITHMETIC));

test(
  "Python arithmetic",
  agrees(
    "python",
    1500,
    ...SHARED_ARITHMETIC,
    source`${number} ${words("/ //")} ${number}`,
    source`${int} ** ${between(0, 9)}`,
    source`divmod(${int}, ${int})`,
    source`pow(${int}, ${between(-3, 99)}, ${int})`,
    source`round(${number}${maybe(source`, ${between(-4, 8)}`)})`,
    source`${words("hash math.floor math.ceil math.frexp math.modf math.sqrt")}(${number})`,
    source`${float}.${words("hex as_integer_ratio is_integer")}()`,
    source`math.${words("gcd lcm")}(${int}, ${int}), math.isqrt(abs(${int}))`,
    source`math.fsum([${joined(float, 6)}]), math.remainder(${float}, ${float})`,
    source`${words("int float")}(${textOf("0011__9.e-+ x", 5)})`,
    source`${int}.to_bytes(${between(0, 13)}, "little", signed=${words("True False")})`,
    source`statistics.${words("mean median variance stdev pstdev")}([${joined(source`${between(-999, 999)}${maybe(words("/7 /10"))}`, 6)}])`,
  ),
);

const sequence = fc.oneof(
  text,
  source`[${joined(between(0, 9), 9)}]`,
  source`tuple(range(${between(0, 9)}))`,
);
const SHARED_SLICING = [
  source`${sequence}[${bound}:${bound}:${fc.oneof(between(-3, 3), pick("None"))}]`,
  source`${sequence}[${between(-10, 10)}]`,
  source`list(range(${between(-9, 9)}, ${between(-9, 9)}, ${between(-3, 3)})[${bound}:${bound}:${words("1 2 -1 -3")}])`,
];

test("Starlark slicing", agrees("starlark", 500, ...SHARED_SLICING));

test(
  "Python slicing",
  agrees(
    "python",
    700,
    ...SHARED_SLICING,
    source`${text}.encode()[${bound}:${bound}:${words("1 2 -1")}]`,
    source`(a := list(range(8)), a.__setitem__(slice(${bound}, ${bound}, ${words("None 2 -1")}), [${joined(words("0"), 4)}]))`,
    source`(a := list(range(8)), a.__delitem__(slice(${bound}, ${bound}, ${words("None 2 -3")})))`,
  ),
);

const brokenJson = textOf(
  [...'[]{}",:\\ 01-.e\n', '"a"', "true", "null", "\\u00", "NaN", '{"a":'],
  7,
);

test(
  "Starlark JSON",
  agrees(
    "starlark",
    300,
    source`json.loads(json.dumps(${json}))`,
    source`json.loads(${brokenJson})`,
  ),
);

test(
  "Python JSON",
  agrees(
    "python",
    800,
    source`json.dumps(${json}, indent=${words("None 0 2")}, sort_keys=${words("True False")}, ensure_ascii=${words("True False")})`,
    source`json.loads(json.dumps([${json}] * 2))`,
    source`json.loads(${brokenJson})`,
  ),
);

const layout = source`${maybe(source`${maybe(words("* 0 é"))}${words("< > ^ =")}`)}${maybe(pick("+", "-", " "))}`;
const digits = source`${pick("", "", "", "z")}${maybe(words("#"))}${maybe(words("0"))}${maybe(between(1, 22))}${maybe(words(", _"))}`;
const precision = maybe(source`.${between(0, 20)}`);
const percent = source`%${joined(pick(..."-+ #0"), 2, "")}${maybe(between(1, 12))}${precision}`;

test(
  "formatting",
  agrees(
    "python",
    2000,
    source`format(${fc.oneof(float, words("math.inf -math.inf math.nan"))}, "${layout}${digits}${precision}${maybe(words("e E f F g G %"))}")`,
    source`format(${int}, "${layout}${digits}${maybe(words("d b o x X n f e s"))}")`,
    source`format(${text}, "${layout}${maybe(between(0, 12))}${precision}")`,
    source`"${percent}${words("d x X o e f g G s r")}|" % ${number}`,
    source`"${percent}${words("s r a c d")}|" % ${text}`,
    source`repr(${fc.oneof(number, text)})`,
    source`${textOf([..."{}a ", "{}", "{0}", "{1!r}", "{k:>3}", "{{", "}}"], 3)}.format(1, "b", k=2)`,
  ),
);

const needle = textOf("ab 😀", 2);
const eitherKind = (call: fc.Arbitrary<string>) =>
  fc.oneof(
    call,
    call.map((one) => one.replace(/"(\\.|[^"\\])*"/g, "$&.encode()")),
  );

test(
  "str and bytes methods",
  agrees(
    "python",
    1500,
    eitherKind(
      source`${text}.${words("find rfind count startswith endswith index")}(${needle}, ${bound}, ${bound})`,
    ),
    eitherKind(
      source`${text}.${words("split rsplit")}(${fc.oneof(needle, pick("None"))}, ${between(-1, 3)})`,
    ),
    eitherKind(
      source`${text}.${words("strip lstrip rstrip partition rpartition removeprefix removesuffix")}(${needle})`,
    ),
    eitherKind(source`${text}.replace(${needle}, ${needle}, ${between(-1, 3)})`),
    eitherKind(
      source`${text}.${words("title capitalize swapcase strip splitlines istitle islower isupper isalnum isspace")}()`,
    ),
    eitherKind(source`${text}.${words("center ljust zfill expandtabs")}(${between(0, 14)})`),
    source`bytes([${joined(words("65 0x80 0xa0 0xc3 0xe0 0xe2 0xed 0xf0 0x9f 0xff"), 5)}]).decode("${words("utf-8 ascii cp1252")}", "${words("strict replace backslashreplace")}")`,
  ),
);

const sortKey = pick(
  "None",
  "str",
  "lambda v: len(str(v))",
  "lambda v: (len(str(v)), v)",
  "lambda v: [v]",
);
const sortable = fc.oneof(
  joined(between(-9, 99), 50),
  joined(number, 12),
  joined(text, 12),
  joined(source`(${between(0, 2)}, ${needle}, ${words("1 1.0 True 0.5")})`, 12),
);

test(
  "sorting",
  agrees(
    "python",
    400,
    source`sorted([${sortable}], key=${sortKey}, reverse=${words("True False")})`,
    source`${words("min max")}([${sortable}], key=${sortKey})`,
  ),
);

/** No part can match nothing, and then prefer to: there RE2 and CPython differ, as the manual says. */
const { pattern } = fc.letrec<{ pattern: string; item: string }>((tie) => ({
  item: fc.oneof(
    { maxDepth: 2 },
    words(String.raw`a b A é 😀 1 . \d \w \W \s \S [ab] [^a\s] [\W1] [a-z] \n`),
    source`(${maybe(words("?: ?i: ?s:"))}${tie("pattern")}${maybe(source`|${tie("pattern")}`)})`,
  ),
  pattern: source`${maybe(words(String.raw`^ \b \B (?<=a) (?<!\w) b*`))}${tie("item")}${maybe(words("+ +? {2} {1,2}"))}${maybe(source`${tie("item")}${maybe(words("* ? *? ??"))}`)}${pick("", "", "", "$", "\\b", "\\Z")}`,
}));
const regex = source`re.compile(r"${pattern}", ${words("0 0 re.I re.M re.S re.A")})`;
const subject = fc.oneof(textOf("aaabA1 \n"), textOf("aab1 \né😀"));

test(
  "re",
  agrees(
    "python",
    700,
    source`(m := ${regex}.${words("search match fullmatch")}(${subject}, ${between(0, 2)})) and (m.span(), m.groups(), m.lastindex)`,
    source`${regex}.${words("findall split")}(${subject})`,
    source`${regex}.subn(r"<\g<0>>", ${subject})`,
  ),
);

/** Anything goes here, since the backtracking engine has none of RE2's differences. */
const { tangle } = fc.letrec<{ tangle: string; piece: string }>((tie) => ({
  piece: fc.oneof(
    { maxDepth: 2 },
    words(String.raw`a a b A é 😀 . \d \w \W \s [ab] [^a\s] [A-Z] \1 (?<=a) (?<!\w.) (?:\b) (?:$)`),
    source`(${maybe(words("?: ?= ?! ?> ?i: ?(1)"))}${tie("tangle")}${maybe(source`|${maybe(tie("tangle"))}`)})`,
  ),
  tangle: joined(source`${tie("piece")}${maybe(words("* + ? *? +? ?? {2} {0,2} {1,2}?"))}`, 2, ""),
}));
const backtracking = source`re.compile(r"(${words("a? . \\w* |b")})${tangle}${maybe(words("a*+ .?+ \\w++"))}(?=)${tangle}", ${words("0 0 re.I re.M re.S re.A")})`;

test(
  "re that backtracks",
  agrees(
    "python",
    700,
    source`(m := ${backtracking}.${words("search match fullmatch")}(${subject}, ${between(0, 2)})) and (m.span(), m.groups(), m.lastindex)`,
    source`${backtracking}.${words("findall split")}(${subject})`,
    source`${backtracking}.subn(r"<\g<0>>", ${subject})`,
  ),
);

const day = source`date.fromordinal(${fc.oneof(between(1, 3_652_059), between(738_000, 741_000))})`;
const zone = fc.oneof(
  pick("None", "UTC"),
  source`timezone(timedelta(minutes=${between(-1439, 1439)}))`,
);
const duration = source`timedelta(${words("days hours seconds microseconds")}=${between(-99_999, 99_999)}${maybe(words("/7 /2"))})`;
const moment = source`datetime.combine(${day}, time(${between(0, 23)}, ${between(0, 59)}, ${words("0 7 59")}, ${words("0 1000 999999")}), ${zone})`;
const reversible = words(
  "%Y-%m-%dT%H:%M:%S.%f %d/%b/%Y_%I%p %Y%j %G-%V-%u %Y-%U-%w %Y-%W-%a %y%m%d%z %c",
);

test(
  "datetime",
  agrees(
    "python",
    800,
    source`${fc.oneof(day, moment, duration)} ${words("+ -")} ${duration}`,
    source`${moment} ${words("- < ==")} ${moment}`,
    source`str(${duration} ${words("* /")} ${words("3 -2 0.1 2.5")})`,
    source`(d := ${day}).isocalendar(), d.weekday(), d.timetuple()`,
    source`${moment}.strftime("${joined(source`%${pick(..."aAbBcdfGHIjmMpSuUVwWxXyYzZ%")}`, 5, " ")}")`,
    source`datetime.strptime(${moment}.strftime(f := "${reversible}"), f)`,
    source`datetime.fromisoformat(${moment}.isoformat(timespec="${words("auto minutes milliseconds")}"))`,
    source`${moment}.replace(year=2024, day=9).astimezone(${zone}).timestamp()`,
    source`datetime.fromtimestamp(${between(-2e9, 2e9)} / 7, ${zone})`,
  ),
);

const cell = textOf('ab,"\n \\', 4);
const csvOptions = pick(
  "",
  "quoting=csv.QUOTE_ALL",
  "skipinitialspace=True",
  'escapechar="\\\\"',
  "strict=True",
  'doublequote=False, escapechar="\\\\"',
);
const url = textOf([..."/?#;:@.ab", "//", "../", "http:", "http://h", "%41", "=", "&"], 7);

test(
  "text modules",
  agrees(
    "python",
    1000,
    source`list(csv.reader(io.StringIO(${textOf('ab,,""\n\r \\', 12)}, newline=""), ${csvOptions}))`,
    source`written([[${joined(cell, 3)}]], ${csvOptions})`,
    source`textwrap.wrap(${textOf(["a", "be", "word", "-", "--", " ", " ", ". ", "\n"], 14)}, ${between(3, 12)}, ${pick("", "max_lines=2", "break_long_words=False", "drop_whitespace=False", 'initial_indent="> "')})`,
    source`textwrap.dedent(${textOf("a  \t\n", 12)})`,
    source`${words("urlparse urlsplit urldefrag parse_qs unquote_plus")}(${url})`,
    source`urljoin(${pick('"http://h/a/b?q"', '"http://h"', '"/a/"')}, ${url})`,
    source`${words("quote quote_plus")}(${text})`,
    source`(e := base64.b${words("64 32 16")}encode(${text}.encode())), base64.b32decode(base64.b32encode(e))`,
    source`(r := random.Random(${int})).random(), r.randrange(${between(1, 2 ** 31)}), r.sample(range(${between(6, 200)}), 6)`,
  ),
);
