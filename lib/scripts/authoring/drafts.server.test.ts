import { describe, expect, it } from "vitest";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { addUser } from "@/lib/testing/identity";
import { startPortico } from "@/lib/testing/portico";
import { createScript, dedent, saveScript } from "@/lib/testing/scripts";
import { writeTest } from "./write-test";

const portico = await startPortico();
const author = await addUser(portico, ["author"]);
const scratch = await createScript(portico, "");

function draft(source, { id = scratch.id, key = undefined, ...fields }: any = {}) {
  return portico.ok(
    "POST",
    `/portal/scripts/${id}/dry-run`,
    { source: dedent(source), ...fields },
    { key },
  );
}

async function runTests(source, { id = scratch.id, key = undefined, ...fields }: any = {}) {
  return (
    await portico.ok(
      "POST",
      `/portal/scripts/${id}/test`,
      { source: dedent(source), ...fields },
      { key },
    )
  ).tests;
}

const setUp = await draft(
  `
  def main():
      platform.execute([
          ("CREATE TABLE orders (id text, status text)", None),
          ("INSERT INTO orders VALUES ('42', 'shipped')", None),
      ])
  `,
  { allow_writes: true },
);
expect(setUp.error).toBeNull();

const LOOKUP = `def handle(req):
    """Looks one order up."""
    rows = platform.query(
        "SELECT status FROM orders WHERE id = :id",
        params = {"id": req["params"]["id"]},
    )
    return {"json": rows["rows"][0]}

def main():
    """Drafts one request."""
    platform.result(handle({
        "method": "GET",
        "path": "/endpoints/orders/42",
        "params": {"id": "42"},
        "caller": None,
    }))
`;
const tested = (runId) => `${LOOKUP}
def test_handle():
    """Answers order 42."""
    testing.replay("${runId}")
    main()
    assert.eq(testing.outputs().result["json"]["status"], "shipped")
`;

describe("a draft", () => {
  it.each(["starlark", "python"])(
    "is recorded, replayed by a test and saved, in %s",
    async (language) => {
      const { id } = await createScript(portico, "", { language: language as any });
      const drafted = await draft(LOOKUP, { id });
      expect(drafted).toMatchObject({
        status: "succeeded",
        result: { json: { status: "shipped" } },
        calls: [{ tool: "sql_query", args: { params: { id: "42" } }, result: { row_count: 1 } }],
      });
      const source = tested(drafted.run_id);
      expect((await saveScript(portico, id, source)).body.tests).toMatchObject([{ passed: true }]);

      const wrong = await saveScript(
        portico,
        id,
        source.replace('rows["rows"][0]', '{"status": "lost"}'),
      );
      expect(wrong.status).toBe(400);
      expect(wrong.body.error.details).toMatchObject([
        { line: 22, message: expect.stringMatching(/lost.* != .*shipped/) },
      ]);
      const unrecorded = await saveScript(portico, id, source.replace("SELECT status", "SELECT *"));
      expect(unrecorded.body.error.details).toMatchObject([
        {
          line: 3,
          message: expect.stringMatching(/SELECT \*.*nearest recorded call.*SELECT status/s),
        },
      ]);
    },
  );

  it("stops at the first write, which no except can get past", async () => {
    const stopped = await draft(
      `
      def main():
          print("before")
          try:
              platform.execute("DELETE FROM orders")
          except BaseException:
              print("caught")
      `,
      { language: "python" },
    );
    expect(stopped).toMatchObject({
      status: "failed",
      log: "before\n",
      frames: [{ function: "main", line: 4 }],
    });
    expect(stopped.error).toContain("allow_writes");
    expect((await draft(LOOKUP)).status).toBe("succeeded");
  });

  it("keeps neither state nor outputs", async () => {
    const source = `
      def main():
          platform.export("report", [{"a": 1}], "csv")
          return [platform.kv.increment("n"), platform.kv.increment("n", by = 2)]
    `;
    for (const allow_writes of [true, false]) {
      expect(await draft(source, { allow_writes })).toMatchObject({
        result: [1, 3],
        exports: [{ name: "report", format: "csv", rows: [{ a: 1 }] }],
      });
    }
  });

  it("runs as the person drafting, whoever saved the script", async () => {
    const { id } = await createScript(portico, LOOKUP);
    await portico.ok("PATCH", `/portal/scripts/${id}`, { owner_email: author.email });
    const { key } = author;
    const refused = await portico.ok("POST", `/portal/scripts/${id}/dry-run`, {}, { key });
    expect(refused).toMatchObject({ status: "failed", result: null });
    const { items } = await portico.ok(
      "GET",
      `/admin/audit?tool_name=sql_query&principal=user:${author.email}`,
    );
    expect(items).toMatchObject([{ success: false }]);
    for (const call of [
      '"sql_query", {"sql": "SELECT 1"}',
      '"manage_script", {"command": "create", "name": "made", "source": ""}',
      '"rest_api_call", {}',
    ]) {
      expect(
        (await draft(`def main():\n    platform.call(${call})`, { id, key, allow_writes: true }))
          .status,
      ).toBe("failed");
    }
    expect((await portico.ok("GET", "/portal/scripts?name=made")).items).toEqual([]);
  });

  it("passes arguments exactly, and frozen", async () => {
    const args = '{"id":9007199254740993,"x":1.0,"2":[],"1":null}';
    const source = JSON.stringify("def main():\n    platform.result(run.params)");
    const { text } = await portico.api(
      "POST",
      `/portal/scripts/${scratch.id}/dry-run`,
      `{"source":${source},"args":${args}}`,
    );
    expect(text).toContain(`"result":${args}`);
    expect((await draft('def main():\n    run.params["a"] = 1')).error).toContain("frozen");
  });

  it("fills in a request that is written by hand", async () => {
    const echo = "def handle(req):\n    return {'json': dict(req, body = str(req['body']))}";
    const request = {
      path: "/o?t=a&t=b",
      params: { id: 42 },
      headers: { "X-A": "1", Cookie: "c" },
      json: { a: 1 },
    };
    expect((await draft(echo, { request })).result.json).toEqual({
      method: "POST",
      path: "/o",
      params: { id: "42" },
      query: { t: "a" },
      query_all: { t: ["a", "b"] },
      headers: { "x-a": "1", "content-type": "application/json" },
      body: '{"a":1}',
      json: { a: 1 },
      form: null,
      form_all: null,
      files: {},
      caller: expect.objectContaining({ auth_type: "api_key", key_id: expect.any(String) }),
    });
    const form = await draft(echo, { request: { form: { a: "x y" }, caller: null } });
    expect(form.result.json).toMatchObject({
      body: "a=x+y",
      form_all: { a: ["x y"] },
      caller: null,
    });
    const misspelt = await portico.api("POST", `/portal/scripts/${scratch.id}/dry-run`, {
      request: { parms: {} },
    });
    expect(misspelt.body.error.details).toMatchObject([{ field: "request.parms" }]);
  });

  it("takes params from the path, as its endpoint would", async () => {
    const echo = "def handle(req):\n    return {'json': req['params']}";
    const { id } = await createScript(portico, echo);
    await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, {
      endpoint: "items",
      auth_mode: "signed_in",
      path: "/{id}",
    });
    const paramsOf = async (request) => (await draft(echo, { id, request })).result.json;
    expect(await paramsOf({ path: "/endpoints/items/a%2Fb?x=1" })).toEqual({ id: "a/b" });
    expect(await paramsOf({ path: "/42" })).toEqual({ id: "42" });
    expect(await paramsOf({ path: "/42", params: { id: "7" } })).toEqual({ id: "7" });
    expect(await paramsOf({ path: "/%zz" })).toEqual({});
  });

  it("says why it could not start", async () => {
    expect(await draft("def main(:")).toMatchObject({ status: "failed", frames: [{ line: 1 }] });
    expect((await draft("def handle(req):\n    pass")).error).toContain("give a request");
  });

  it("lets Python catch a failed platform call, live and replayed", async () => {
    const source = `def main():
    try:
        platform.query("SELECT nothing FROM orders")
    except PlatformError as problem:
        return str(problem)
`;
    const { result, run_id } = await draft(source, { language: "python" });
    expect(result).toContain("nothing");
    const test = `def test_it():\n    testing.replay("${run_id}")\n    assert main() == ${JSON.stringify(result)}`;
    expect(await runTests(source + test, { language: "python" })).toMatchObject([{ error: null }]);
  });
});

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

describe("a Decimal", () => {
  const python = { language: "python", allow_writes: true };

  it("comes back from the store and from a recording, and reaches SQL exactly", async () => {
    const source = dedent(`
      from decimal import Decimal
      TEXTS = ["19.90", "-0.00", "1E+3", "0E-8", "1E+999999", "NaN", "-Infinity", "sNaN7"]

      def main():
          platform.kv.set("all", {Decimal("0.19"): [Decimal(text) for text in TEXTS] * 400})
          kept = platform.kv.get("all")[Decimal("0.19")]
          assert list(map(repr, kept)) == [f"Decimal('{text}')" for text in TEXTS] * 400
          big = Decimal("12345678901234567890.10")
          return platform.query(
              """SELECT (:big + 1)::text AS a, (:few::numeric[])::text AS b,
                 (:doc::jsonb)::text AS c, :nan::text AS d, :price AS e""",
              params={"big": big, "few": kept[:4], "doc": {"n": big}, "nan": kept[7], "price": kept[0]},
          )["rows"][0]
    `);
    const { result, error, run_id } = await draft(source, python);
    expect(error).toBeNull();
    expect(result).toEqual({
      a: "12345678901234567891.10",
      b: "{19.90,0.00,1000,0.00000000}",
      c: '{"n": 12345678901234567890.10}',
      d: "NaN",
      e: 19.9,
    });
    const test = `def test_it():\n    testing.replay("${run_id}")\n    assert type(main()["e"]) is float`;
    expect(await runTests(source + test, { language: "python" })).toMatchObject([{ error: null }]);
    const starlark = `
      def test_it():
          testing.replay("${run_id}")
          price = platform.kv.get("all").values()[0][0]
          assert.eq(json.encode([price * 2]), "[39.80]")
    `;
    expect(await runTests(starlark)).toMatchObject([{ error: null }]);
  });

  it("is a JSON number in an answer and in json.encode, but not in json.dumps", async () => {
    const source = `
      import json
      from decimal import Decimal

      def handle(req):
          return {"json": {"total": Decimal(req["query"]["n"])}}

      def main():
          price = [Decimal("0.10")]
          assert.fails(lambda: json.dumps(price), "Object of type Decimal is not JSON serializable")
          assert.fails(lambda: json.encode(Decimal("NaN")), "non-finite")
          return [price, json.encode(price), json.dumps(price, default=str)]
    `;
    const { id, name } = await createScript(portico, source, { language: "python" });
    const drafted = await portico.api("POST", `/portal/scripts/${id}/dry-run`, {});
    expect(drafted.text).toContain(String.raw`"result":[[0.10],"[0.10]","[\"0.10\"]"]`);
    const binding = { endpoint: name, auth_mode: "signed_in" };
    await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, binding);
    const get = (n) =>
      portico.fetch(`/endpoints/${name}?n=${n}`, { headers: { "x-api-key": portico.adminKey } });
    const long = "12345678901234567890.10";
    expect(await (await get(long)).text()).toBe(`{"total":${long}}`);
    expect((await get("NaN")).status).toBe(500);
  });
});

describe("a kept failure", () => {
  const broken = `def handle(req):
    rows = platform.query("SELECT status FROM orders WHERE id = :id", params = req["json"])["rows"]
    return {"json": [rows[0]["state"], req["query_all"]["t"]]}
`;
  const fixed = broken.replace("state", "status");

  async function failOnce(source = broken, options = {}) {
    const { id, name } = await createScript(portico, source, options);
    await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, {
      endpoint: name,
      auth_mode: "signed_in",
      methods: ["POST"],
    });
    const headers = { "x-api-key": portico.adminKey, "content-type": "application/json" };
    const response = await portico.fetch(`/endpoints/${name}?t=%22é&t=2`, {
      method: "POST",
      headers,
      body: '{ "id": "42" }',
    });
    expect(response.status).toBe(500);
    const { failures } = await portico.ok("GET", `/portal/scripts/${id}/endpoint`);
    return { id, path: `/portal/scripts/${id}/failures/${failures[0].id}` };
  }

  it("is replayed against a fix, and becomes a test that only the fix passes", async () => {
    const { id, path } = await failOnce();
    expect(await portico.ok("POST", `${path}/replay`, {})).toMatchObject({
      status: "failed",
      frames: [{ line: 3 }],
    });
    expect((await portico.ok("POST", `${path}/replay`, { source: fixed })).result).toEqual({
      json: ["shipped", ['"é', "2"]],
    });
    const { source, test } = await portico.ok("POST", `${path}/test`, { source: fixed });
    expect((await saveScript(portico, id, broken + test)).status).toBe(400);
    for (const language of ["starlark", "python"]) {
      expect((await saveScript(portico, id, source, { language })).body.tests).toMatchObject([
        { name: "test_failure_1", passed: true },
      ]);
    }
  });

  it("in Python becomes a test with an assert statement", async () => {
    const { id, path } = await failOnce(broken, { language: "python" });
    const { source, test } = await portico.ok("POST", `${path}/test`, { source: fixed });
    expect(test).toContain('    assert testing.response(response).get("status", 200) < 500\n');
    expect((await saveScript(portico, id, source)).body.tests).toMatchObject([{ passed: true }]);
    const unavailable = `def handle(req):\n    return {"status": 503}\n${test}`;
    expect((await saveScript(portico, id, unavailable)).text).toContain("503 is not less than 500");
  });

  it("writes arguments that are Decimals, or have tuples as keys", async () => {
    const { id, path } = await failOnce(broken, { language: "python" });
    const { run_id } = await portico.ok("POST", `${path}/test`, {});
    const call: any = { function: "f", kwargs: { by: new Map([[[1], new ExactDecimal("1.50")]]) } };
    const checker = `def f(by):\n    assert repr(by) == "{(1,): Decimal('1.50')}"`;
    const { source } = writeTest(call, run_id, checker, "python");
    expect(await runTests(source, { id })).toMatchObject([{ error: null }]);
  });

  it("that returned no response fails its draft, its replay and its test until it is fixed", async () => {
    const bare = 'def handle(req):\n    return {"orders": []}\n';
    const { id, path } = await failOnce(bare);
    const failed = { status: "failed", error: expect.stringContaining('no "orders"') };
    expect(await draft(bare, { id, request: {} })).toMatchObject(failed);
    expect(await portico.ok("POST", `${path}/replay`, {})).toMatchObject(failed);
    const { source } = await portico.ok("POST", `${path}/test`, {});
    expect((await saveScript(portico, id, source)).body.error.message).toContain('no "orders"');
    expect((await saveScript(portico, id, source.replace('"orders"', '"json"'))).status).toBe(200);
  });

  it("does not show an owner what an administrator's version read", async () => {
    const { id, path } = await failOnce();
    await portico.ok("PATCH", `/portal/scripts/${id}`, { owner_email: author.email });
    for (const action of ["replay", "test"]) {
      const { status, text } = await portico.api(
        "POST",
        `${path}/${action}`,
        { source: fixed },
        { key: author.key },
      );
      expect(status).toBe(403);
      expect(text).not.toContain("shipped");
    }
  });
});
