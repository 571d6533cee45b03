import { expect, test } from "vitest";
import { csvLines } from "./csv";

test.each(["=1+1", "+1", "-1+2", "@SUM(A1)", "  =1", "＝1"])(
  "%j cannot run as a formula",
  (text) => {
    expect(csvLines([[text]])).toBe(`'${text}\r\n`);
  },
);

test("a separator or line break stays inside its cell", () => {
  expect(csvLines([["a;=1", "a\n=1", 'say "hi", then', "\t=1"]])).toBe(
    `"a;=1","a\n=1","say ""hi"", then","'\t=1"\r\n`,
  );
});

test("numbers and other values are written as they are", () => {
  expect(csvLines([[-1.5, "-12.50", "-1e-07", 2n ** 64n, false, null, "a=b"]])).toBe(
    "-1.5,-12.50,-1e-07,18446744073709551616,false,,a=b\r\n",
  );
});
