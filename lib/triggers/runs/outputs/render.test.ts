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

  test("stops past 100 MiB", async () => {
    await expect(render(Array(10_001).fill("x".repeat(10_500)), "text")).rejects.toThrow("100 MiB");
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
