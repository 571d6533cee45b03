import fc from "fast-check";
import { expect, test } from "vitest";
import { WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { fromData } from "@/lib/engine/language";
import { toPlainResult } from "@/lib/scripts/sandbox/plain-exchange";
import { toResponse, writtenResponse } from "./handler-response";

test.each([
  [{}, { status: 200, headers: {} }],
  [{ json: null }, { body: "null" }],
  [{ json: [NaN, -Infinity] }, { body: "[null,null]" }],
  [
    { json: [], body: null, status: null, headers: null },
    { status: 200, body: "[]" },
  ],
  [{ body: "é" }, { headers: { "content-type": "text/plain; charset=utf-8" } }],
  [{ status: 302, headers: { Location: "/a" } }, { headers: { location: "/a" } }],
])("%j is a response", (value, response) => {
  expect(toResponse(value as any)).toMatchObject(response);
});

test.each([
  [null, "not None"],
  [{ orders: [] }, 'no "orders"'],
  [{ status: 199 }, "from 200 to 599"],
  [{ status: 600 }, "from 200 to 599"],
  [{ status: "200" }, 'not "200"'],
  [{ status: new WholeFloat(200) }, "not 200.0"],
  [{ json: 1, body: "1" }, "not both"],
  [{ body: { a: 1 } }, 'Did you mean "json"?'],
  [{ json: new Uint8Array(1) }, '"json" cannot be sent'],
  [{ headers: [] }, "must be a dict"],
  [{ headers: { "X-Count": 3 } }, "must be a string, not int"],
  [{ headers: { "X-Name": "a\0b" } }, "a control character"],
  [{ headers: { "X-Long": "x".repeat(40_000) } }, "past 32 KiB"],
  [{ headers: { "X-Long": "日".repeat(11_000) } }, "past 32 KiB"],
])("%j is not", (value, message) => {
  expect(() => toResponse(value as any)).toThrow(message);
});

test.each([
  "Set-Cookie",
  "content-length",
  "Transfer-Encoding",
  "CONNECTION",
  "Trailer",
  "Content-Security-Policy",
  "X-Content-Type-Options",
  "X-Frame-Options",
  "Access-Control-Allow-Credentials",
])("a handler may not set %s", (name) => {
  expect(() => toResponse({ headers: { [name]: "1" } })).toThrow(`may not set the header ${name}`);
});

test("an answer that the script's process writes is the one that the server would have", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "7", '"', "\\", "\n", "é", "😀", "\ud83d") });
  const leaf = fc.oneof(
    text,
    fc.integer(),
    fc.double().filter((number) => !Number.isSafeInteger(number)),
    fc.constantFrom<any>(null, true, 2n ** 70n, new WholeFloat(-0), new Uint8Array(1)),
    fc.constantFrom(ExactDecimal.parse("1.50"), ExactDecimal.parse("NaN")),
  );
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie("json"), { maxLength: 3 }),
      fc.array(fc.tuple(text, tie("json")), { maxLength: 3 }).map((pairs) => new Map(pairs)),
    ),
  }));
  const rest = fc.constantFrom<object>(
    {},
    { body: "" },
    { headers: { a: "b" } },
    { status: 201, other: 1 },
    ...[199, 200, 204, 304, 404, 599, 600, null, true].map((status) => ({ status })),
  );
  let written = 0;
  for (const [content, others] of fc.sample(fc.tuple(json, rest), { seed: 16, numRuns: 2000 })) {
    const returned = { ...others, json: content } as any;
    const result = toPlainResult(fromData(returned));
    if (typeof result !== "string") continue;
    written++;
    expect(writtenResponse(result)).toEqual(toResponse(returned));
  }
  expect(written).toBeGreaterThan(300);
});
