import { describe, expect, it } from "vitest";
import { LOOKUP, startDrafting, tested } from "@/lib/testing/drafting";
import { createScript, saveScript } from "@/lib/testing/scripts";

const { portico, author, scratch, draft, runTests } = await startDrafting();

describe("a recording", () => {
  it("brings back the arguments, the clock and the random numbers", async () => {
    const source = `import random, time
STARTED = time.time()
def main():
    return [run.params["n"], platform.now(), platform.uuid(), str(random.random())]
`;
    const options = { language: "python", args: { n: 7 } };
    const { result, run_id } = await draft(source, options);
    expect(result[2]).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
    expect((await draft(source, options)).result[2]).not.toBe(result[2]);
    const test = `def test_it():\n    testing.replay("${run_id}")\n    assert.eq(main(), ${JSON.stringify(result)})`;
    expect(await runTests(source + test, { language: "python" })).toMatchObject([{ error: null }]);
  });

  it("is its maker's alone until a saved test names it, and expires unless one does", async () => {
    const { key } = author;
    const { id } = await createScript(portico, "", { key });
    const [named, unnamed] = [await draft(LOOKUP, { id }), await draft(LOOKUP, { id })];
    const errorOf = async (run, options) => (await runTests(tested(run.run_id), options))[0].error;
    expect(await errorOf(named, { id })).toBeNull();
    expect(await errorOf(named, { id, key })).toContain("no recording");
    expect(await errorOf(named, { id: scratch.id })).toContain("no recording");

    await saveScript(portico, id, tested(named.run_id));
    expect(await errorOf(unnamed, { id, key })).toContain("no recording");
    await portico.services.core.sweeper.sweep(new Date(Date.now() + 8 * 86_400_000));
    expect(await errorOf(named, { id, key })).toBeNull();
    expect(await errorOf(unnamed, { id })).toContain("no recording");
  });
});

describe("tests", () => {
  it("have stubs, outputs, fresh state and no live platform", async () => {
    const results = await runTests(`
      seen = []

      def test_stubs():
          seen.append(1)
          testing.stub("kv_get", 1)
          testing.stub("platform.kv.get", 2)
          assert.eq([platform.kv.get("k") for _ in range(3)], [1, 2, 2])
          platform.export("out", [1], "json")
          assert.eq(testing.outputs().calls[0], {"tool": "kv_get", "args": {"key": "k"}})
          assert.eq(testing.outputs().exports[0]["name"], "out")

      def test_asserts():
          assert.eq(seen, [])
          assert.ne(1, 2)
          assert.lt(1, 2)
          assert.true([0])
          assert.contains("team", "ea")
          assert.contains(assert.fails(lambda: fail("no (luck) 7"), "luck. [0-9]"), "(luck)")

      def test_live():
          assert.fails(lambda: platform.execute("DELETE FROM orders"))
    `);
    expect(results.map(({ error }) => error)).toEqual([
      null,
      null,
      expect.stringContaining("Nothing answers sql_execute"),
    ]);
  });

  it("report each assertion that does not hold", async () => {
    const cases = {
      "ne(1, 1)": "1 == 1",
      'lt(2, 1, "order")': "order: 2 is not less than 1",
      "true([])": "[] is not true",
      "contains([1], 2)": "[1] does not contain 2",
      "fails(lambda: 1)": "the function did not fail",
      'fails(lambda: fail("a"), "b(")': '"a" does not match "b("',
    };
    const source = Object.keys(cases).map((check, n) => `def test_${n}():\n    assert.${check}\n`);
    expect((await runTests(source.join(""))).map(({ error }) => error)).toEqual(
      Object.values(cases),
    );
  });
});

describe("tests in Python", () => {
  const python = { language: "python" };
  const errorsOf = async (source) => (await runTests(source, python)).map(({ error }) => error);

  it("show the values of a comparison that fails", async () => {
    const cases = {
      "[1, 'a'] == [1, 'b']": "[1, 'a'] != [1, 'b']",
      "1 != 1.0, 'note'": "note: 1 == 1.0",
      "2 < 1": "2 is not less than 1",
      "0 <= len('abc') <= 2": "3 is not at most 2",
      "1 > 1": "1 is not greater than 1",
      "1 and 1 == 1 and 1 >= 2": "1 is not at least 2",
      "'x' in {'y': 1}": "'x' is not in {'y': 1}",
      "1 not in [1]": "1 is in [1]",
      "0 is None": "0 is not None",
      "None is not None": "None is None",
      "next(numbers) == next(numbers)": "0 != 1",
      "Odd() == 1": "<Odd whose repr() failed> != 1",
      "'x' * 5000 + 'a' == 'x' * 5000 + 'b'": `…${"x".repeat(100)}a' != …${"x".repeat(100)}b'`,
      "1 == 2 or [], 'neither'": "neither",
    };
    const head = "numbers = iter(range(9))\nclass Odd:\n    def __repr__(self): return 1 / 0\n";
    const tests = Object.keys(cases).map((check, n) => `def test_${n}():\n    assert ${check}\n`);
    expect(await errorsOf(head + tests.join(""))).toEqual(
      Object.values(cases).map((text) => `AssertionError: ${text}`),
    );
  });

  it("leave the values out of the exception's args, and out of a call that is no test", async () => {
    const source = `
      def main():
          assert "sec" + "ret" == 1

      def test_caught():
          try:
              main()
          except AssertionError as problem:
              assert problem.args == ()
    `;
    expect(await errorsOf(source)).toEqual([null]);
    expect((await draft(source, python)).error).toBe("AssertionError");
  });

  it("sleep in no time while the clock moves on, and stub a failure", async () => {
    const errors = await errorsOf(`
      import time

      def fetch():
          while True:
              try:
                  return platform.kv.get("k")
              except PlatformError as problem:
                  assert str(problem) == "down"
                  time.sleep(3600)

      def test_retries():
          for answer in PlatformError("down"), PlatformError("down"), 7:
              testing.stub("kv_get", answer)
          started = time.monotonic()
          assert fetch() == 7
          assert 7200 <= time.monotonic() - started < 7260

      def test_uncaught():
          testing.stub("kv_get", PlatformError("down"))
          platform.kv.get("k")

      def test_other_error():
          testing.stub("kv_get", ValueError("down"))
    `);
    expect(errors).toEqual([null, "PlatformError: down", expect.stringContaining("stub it with")]);
    const starlark = `
      def test_it():
          testing.stub("kv_get", PlatformError("down"))
          assert.fails(lambda: platform.kv.get("k"), "^down$")
    `;
    expect(await runTests(starlark)).toMatchObject([{ error: null }]);
  });

  it("do not add a skipped sleep to the recorded clock", async () => {
    const source =
      "import time\ndef main():\n    time.sleep(0.01)\n    return time.time_ns() // 1000\n";
    const { result, run_id } = await draft(source, python);
    const test = `def test_it():
    testing.replay("${run_id}")
    assert main() == ${result}
    time.sleep(60)
    assert 60e6 <= main() - ${result} < 120e6`;
    expect(await errorsOf(source + test)).toEqual([null]);
  });
});
