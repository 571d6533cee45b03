import fc from "fast-check";
import { expect, test } from "vitest";
import { ROUNDINGS } from "../modules/decimal/context";
import { runScript } from "../testing/run-script";
import { cpythonOutputs, needCPython } from "./testing/cpython";

const seed = Number(process.env.SEED ?? 1);

const finite = fc
  .tuple(
    fc.constantFrom("", "-"),
    fc.stringMatching(/^([0159]{1,4}|[0-9]{1,12}|[09]{8,32})$/),
    fc.oneof(fc.integer({ min: -4, max: 1 }), fc.integer({ min: -40, max: 40 })),
  )
  .map(([sign, digits, exponent]) => `${sign}${digits}E${exponent}`);

const number = fc.oneof(
  { weight: 12, arbitrary: finite },
  { weight: 1, arbitrary: fc.constantFrom("Inf", "-Inf", "NaN", "sNaN", "0", "-0", "1", "2") },
);

const EXPRESSIONS = `a + b; a - b; a * b; a / b; a // b; a % b; -a; +a; abs(a); a < b; a == b;
  a.quantize(b); a.normalize(); a.sqrt(); a.max(b); a.min(b); a.compare(b); a.remainder_near(b);
  a.to_integral_exact(); a.fma(b, a); a.scaleb(3); a.to_eng_string(); a.as_tuple(); round(a, 2);
  int(a); float(a); a.as_integer_ratio(); a.ln(); a.log10(); format(a, ",.2f"); format(a, ".3e");
  format(a, ".4"); format(a, "012f"); format(a, "%"); format(a, "g")`.split(/;\s*/);

// CPython rounds a power that underflows to zero even under ROUND_UP, against its specification.
EXPRESSIONS.push("a ** 3 if a.adjusted() > -10 else None");

test("decimal gives CPython's results and signals, in any context", (context) => {
  needCPython(context);
  const cases = fc.sample(
    fc.tuple(
      number,
      number,
      fc.constantFrom(1, 3, 9, 28),
      fc.constantFrom(...ROUNDINGS),
      fc.constantFrom(30, 999_999),
    ),
    { seed, numRuns: 200 },
  );
  const program = `
from decimal import Context, Decimal, localcontext
WORK = [${EXPRESSIONS.map((text) => `(${JSON.stringify(text)}, lambda a, b: ${text})`).join(", ")}]
for a, b, prec, rounding, limit in ${JSON.stringify(cases)}:
    for text, work in WORK:
        with localcontext(Context(prec, rounding, -limit, limit, traps=[])) as context:
            try:
                result = repr(work(Decimal(a), Decimal(b)))
            except (ValueError, OverflowError) as problem:
                result = type(problem).__name__
            flags = sorted(signal.__name__ for signal, is_set in context.flags.items() if is_set)
            print(a, b, prec, rounding, limit, text, result, flags)
`;
  const expected = cpythonOutputs([program])[0]!.split("\n");
  const { output, error } = runScript(program, { dialect: "python", limits: { timeMs: 50_000 } });
  expect(error?.traceback).toBeUndefined();
  const differences = output
    .split("\n")
    .flatMap((line, at) => (line === expected[at] ? [] : [[line, expected[at]]]));
  expect(expected.length).toBe(cases.length * EXPRESSIONS.length + 1);
  expect(differences.slice(0, 25)).toEqual([]);
  expect(output.split("\n")).toHaveLength(expected.length);
});
