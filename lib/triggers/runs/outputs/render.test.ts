import { readXlsx } from "hucre/xlsx";
import { describe, expect, test } from "vitest";
import { WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { render } from "./render";
import { replaceData } from "./replace-data";

const text = async (content: any, format: any) => (await render(content, format)).toString();

describe("export", () => {
  const rows = [
    { id: 9007199254740993n, note: "a|<b>\nc" },
    { id: -1, price: new WholeFloat(2) },
  ];

  test("writes rows in each format, with every column and digit", async () => {
    expect(await text(rows, "csv")).toBe(
      'id,note,price\r\n9007199254740993,"a|<b>\nc",\r\n-1,,2.0\r\n',
    );
    expect(await text(rows, "json")).toBe(
      '[{"id":9007199254740993,"note":"a|<b>\\nc"},{"id":-1,"price":2.0}]\n',
    );
    expect(await text(rows, "text")).toBe(
      "id\tnote\tprice\n9007199254740993\ta|<b> c\t\n-1\t\t2.0\n",
    );
    expect(await text(rows, "markdown")).toContain(
      "| --- | --- | --- |\n| 9007199254740993 | a\\|\\<b\\><br>c |  |\n",
    );
    expect(await text(rows, "html")).toContain("<td>a|&#60;b&#62;\nc</td>");
  });

  test("takes lists, an empty query result, and a string as it is", async () => {
    expect(
      await text(
        [
          ["a", 1],
          ["b", null],
        ],
        "csv",
      ),
    ).toBe("a,1\r\nb,\r\n");
    expect(await text({ columns: ["id"], rows: [], row_count: 0 }, "csv")).toBe("id\r\n");
    expect(await text("<h1>Hi</h1>", "html")).toBe("<h1>Hi</h1>");
  });

  test("writes a Decimal's digits, also as a heading", async () => {
    const rows = ["-19.90", "1E-8", "-1E+400"].map(
      (amount) => new Map([[new ExactDecimal("0.190"), new ExactDecimal(amount)]]),
    );
    expect(await text(rows, "csv")).toBe("0.190\r\n-19.90\r\n0.00000001\r\n-1E+400\r\n");
    expect(await text(rows.slice(0, 1), "json")).toBe('[{"0.190":-19.90}]\n');
    expect(await text(rows, "html")).toContain("<td>-19.90</td>");
  });

  test("lets no cell or heading become a formula", async () => {
    const cells = [{ "=A1": "=1+1" }, { "=A1": "@SUM(A1)" }, { "=A1": "-2+3" }, { "=A1": -2.5 }];
    expect(await text(cells, "csv")).toBe("'=A1\r\n'=1+1\r\n'@SUM(A1)\r\n'-2+3\r\n-2.5\r\n");
    await expect(text("=1+1", "csv")).rejects.toThrow("a list of rows");
  });

  test("has null for NaN in JSON and in a page's data", async () => {
    expect(String(await render([NaN, new ExactDecimal("-Infinity")], "json"))).toBe(
      "[null,null]\n",
    );
    expect(replaceData('<p id="data"></p>', [NaN])).toBe('<p id="data">[null]</p>');
  });

  test("leaves NaN and the infinities empty, and writes bytes as base64", async () => {
    const row = [
      NaN,
      -Infinity,
      new ExactDecimal("NaN"),
      new ExactDecimal("1.23E-7"),
      Buffer.from("hi"),
    ];
    expect(await text([row], "csv")).toBe(",,,0.000000123,aGk=\r\n");
  });

  test("stores bytes as they are, but not as CSV", async () => {
    const bytes = new Uint8Array([9, 0, 255, 128]).subarray(1);
    expect([...(await render(bytes, "bytes"))]).toEqual([0, 255, 128]);
    await expect(render(bytes, "csv")).rejects.toThrow("a list of rows");
    await expect(render([[1]], "bytes")).rejects.toThrow("takes bytes or a string, not list");
  });

  test("stops past 100 MiB", async () => {
    await expect(render(Array(10_001).fill("x".repeat(10_500)), "text")).rejects.toThrow("100 MiB");
  });
});

describe("a workbook", () => {
  const decimal = (digits: string) => new ExactDecimal(digits);

  test("has a type and a format for each cell, and loses no digit", async () => {
    const cells: [given: any, value: unknown, format?: string][] = [
      [decimal("19.90"), 19.9, "0.00"],
      [decimal("-1.23E-7"), -1.23e-7, "0.000000000"],
      [decimal("12345678901234.56"), "12345678901234.56", "@"],
      [123456789012345, 123456789012345, "0"],
      [4111111111111111, "4111111111111111", "@"],
      [2n ** 64n, "18446744073709551616", "@"],
      [0.5, 0.5],
      [new WholeFloat(2), 2],
      [true, true],
      [NaN, undefined],
      [decimal("Infinity"), undefined],
      [null, undefined],
      ...["007", "=1+1", "1e5", "2026-03-01", " Köln <&> 😀\n"].map((given): any => [
        given,
        given,
        "@",
      ]),
      [[1, "a"], '[1,"a"]', "@"],
    ];
    const file = await render(
      cells.map(([given]) => ({ "=A1": given })),
      "xlsx",
    );
    const [sheet] = (await readXlsx(file, { readStyles: true })).sheets;
    expect(sheet!.rows[0]).toEqual(["=A1"]);
    const read = cells.map(([given], index) => {
      const cell = sheet!.cells!.get(`${index + 1},0`);
      expect(cell?.formula).toBeUndefined();
      return [given, sheet!.rows[index + 1]?.[0] ?? undefined, cell?.style?.numFmt];
    });
    expect(read).toEqual(cells.map(([given, value, format]) => [given, value, format]));
  });

  test("keeps characters that XML lacks, and text that looks like their escapes", async () => {
    const row = ["a\u0000\r\uffff", "_x0041_"];
    expect((await readXlsx(await render([row], "xlsx"))).sheets[0]!.rows).toEqual([row]);
  });

  test.each([
    [[["x".repeat(32_768)]], "32,767 characters"],
    [[Array(16_385).fill(1)], "16,384 columns"],
    [Array(1_048_577).fill(1), "1,048,576 rows"],
  ])("refuses what Excel could not open (%#)", (rows, limit) =>
    expect(render(rows, "xlsx")).rejects.toThrow(limit),
  );

  test("is written a few rows at a time, with other work between them", async () => {
    let [inTurn, most] = [0, 0];
    const row = {
      get id() {
        most = Math.max(most, ++inTurn);
        return 1;
      },
    };
    let turn = setImmediate(function next() {
      inTurn = 0;
      turn = setImmediate(next);
    });
    await render({ columns: ["id"], rows: Array(5000).fill(row) }, "xlsx");
    clearImmediate(turn);
    expect(most).toBeLessThan(1000);
  });
});

describe("publish_data", () => {
  test("replaces the one element's content, which cannot close it", () => {
    const before =
      '<!-- <p id="data"></p> --><p data-id="data">x</p>\r\n<SCRIPT type=application/json ID=data>';
    const page = replaceData(`${before}{}</SCRIPT>é`, { text: "</script><!-- & $&" });
    expect(page).toBe(
      `${before}{"text":"\\u003c/script\\u003e\\u003c!-- \\u0026 $\\u0026"}</SCRIPT>é`,
    );
  });

  test.each([
    ["<p>none</p>", "it has 0"],
    ['<p id="data"></p><p id="data"></p>', "it has 2"],
    ['<input id="data">', "closing tag"],
  ])("refuses %s", (page, reason) => expect(() => replaceData(page, 1)).toThrow(reason));
});
