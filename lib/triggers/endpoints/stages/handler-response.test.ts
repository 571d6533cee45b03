import { expect, test } from "vitest";
import { WholeFloat } from "@/lib/kernel/data/data";
import { toResponse } from "./handler-response";

test.each([
  [{}, { status: 200, headers: {} }],
  [{ json: null }, { body: "null" }],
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
  [{ json: NaN }, '"json" cannot be sent'],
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
