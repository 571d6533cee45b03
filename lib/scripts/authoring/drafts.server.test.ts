import { describe, expect, it } from "vitest";
import { LOOKUP, startDrafting, tested } from "@/lib/testing/drafting";
import { createScript, dedent, saveScript } from "@/lib/testing/scripts";

const { portico, author, scratch, draft, runTests } = await startDrafting();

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
    const test = `def test_it():\n    testing.replay("${run_id}")\n    assert repr(main()["e"]) == "Decimal('19.90')"`;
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
          assert.fails(lambda: json.encode(Decimal("NaN")), "non-finite")
          return [price, json.encode(price), json.dumps(price, default=str)]
    `;
    const { id, name } = await createScript(portico, source, { language: "python" });
    const drafted = await portico.api("POST", `/portal/scripts/${id}/dry-run`, {});
    expect(drafted.text).toContain(String.raw`"result":[[0.10],"[0.10]","[0.10]"]`);
    const binding = { endpoint: name, auth_mode: "signed_in" };
    await portico.ok("PUT", `/portal/scripts/${id}/endpoint`, binding);
    const get = (n) =>
      portico.fetch(`/endpoints/${name}?n=${n}`, { headers: { "x-api-key": portico.adminKey } });
    const long = "12345678901234567890.10";
    expect(await (await get(long)).text()).toBe(`{"total":${long}}`);
    expect(await (await get("NaN")).text()).toBe('{"total":null}');
  });
});
