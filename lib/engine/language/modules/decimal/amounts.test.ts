// Where a Decimal differs from CPython's, so that it can stand wherever a query gave a float.
import { expect, test } from "vitest";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { builtin, type DialectName, fromData } from "../..";
import { runScript } from "../../testing/run-script";

const column = builtin("column(text)", "", (text: string) => fromData(new ExactDecimal(text)));
const IMPORTS = "import datetime, json, math, statistics, time\nfrom decimal import *\n";

function shown(dialect: DialectName, expression: string) {
  const source = `${dialect === "python" ? IMPORTS : ""}price = column("19.90")\nprint(${expression})`;
  const { output, error } = runScript(source, { dialect, predeclared: { column } });
  return error?.message ?? output.trimEnd();
}

test.each([
  ["price * 1.19, 0.1 + price, price - 0.9, 39.8 / price", "23.6810 20.00 19.00 2"],
  ["price == 19.9, price <= 19.9, 19.9 < price, price != 19.91", "True True False True"],
  [
    '{19.9: "a"}[price], {price: "b"}[19.9], price in [19.9], 20 in {column("20.00"): 0}',
    "a b True True",
  ],
  [
    "sorted([20, price, 19.95])[0], max(price, 3.5), abs(-price), int(price), float(price)",
    "19.90 19.90 19.90 19 19.9",
  ],
  ['"%.2f|%8.1f|%d|%s|%f|%.1e" % ((price,) * 6)', "19.90|    19.9|19|19.90|19.900000|2.0e+01"],
  [
    '"%+.2f" % column("12345678901234567.885"), "{:,.2f}".format(price * 100)',
    "+12345678901234567.88 1,990.00",
  ],
  [
    'json.encode({"a": price}), json.dumps([price]), json.dumps([price], default = str)',
    '{"a":19.90} [19.90] [19.90]',
  ],
  [
    '(price * 1.15).quantize(0.01, "ROUND_HALF_UP"), math.floor(price), math.sqrt(column("4.00"))',
    "22.89 19 2.0",
  ],
  ['price == float("nan"), price > float("nan"), price < float("inf")', "False False True"],
])("%s", (expression, expected) => {
  expect(shown("starlark", expression)).toBe(expected);
  expect(shown("python", expression)).toBe(expected);
});

test.each([
  ["Decimal(0.1) == 0.1, sum([price, 0.1]), price.is_integer()", "True 20.00 False"],
  ["statistics.mean([price, 0.1]), getcontext().add(price, 0.1)", "10.0 20.00"],
  ['datetime.timedelta(seconds=price), time.sleep(column("0.0"))', "0:00:19.900000 None"],
  [
    "datetime.datetime.fromtimestamp(price), time.gmtime(price)[5]",
    "1970-01-01 00:00:19.900000 19",
  ],
])("in Python, %s", (expression, expected) => {
  expect(shown("python", expression)).toBe(expected);
});

test.each([
  ['[price, column("0.000000123")], column("0.00000000")', "[19.90, 0.000000123] 0.00000000"],
  ["-price // 2, -price % 2, price // -19.9, price // 2", "-10 0.10 -1 9"],
  ["price / 0", "division by zero"],
])("in Starlark, %s", (expression, expected) => {
  expect(shown("starlark", expression)).toBe(expected);
});
