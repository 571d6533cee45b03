import { expect, test } from "vitest";
import { buildRequest } from "@/lib/scripts/sandbox/build-request";
import { requestValue } from "@/lib/scripts/sandbox/plain-exchange";
import { Dict, FROZEN, List, toData } from "@/lib/engine/language";
import { encodeData } from "@/lib/kernel/data/encoding";
import { parseBody } from "./body";
import { toHandlerRequest, toPlainRequest } from "./handler-request";

test("a request written for a draft or a test gives the req that a real one does", async () => {
  const headers = {
    "content-type": "application/x-www-form-urlencoded",
    "x-csrf-token": "secret",
    authorization: "Bearer secret",
    "x-trace": "7",
  };
  const body = Buffer.from("tag=a&tag=b");
  const real = toHandlerRequest({
    request: { method: "POST", path: "/notes/1", query: "q=x&q=y", headers },
    parameters: [["id", "1"]],
    content: await parseBody(body, headers, 1024),
    caller: null,
  });

  expect(buildRequest({ path: "/notes/1?q=x&q=y", params: { id: 1 }, headers, body })).toEqual(
    real,
  );
  expect(Object.keys(real.headers!)).toEqual(["content-type", "x-trace"]);
  expect(real).toMatchObject({ query: { q: "x" }, form_all: { tag: ["a", "b"] } });
});

function containersIn(value: unknown): (Dict | List)[] {
  if (value instanceof Dict) return [value, ...value.values().flatMap(containersIn)];
  return value instanceof List ? [value, ...value.items.flatMap(containersIn)] : [];
}

const MANY_HEADERS = Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`x-${n}`, `${n}`]));

test.each([
  ["", "", {}],
  ['\ufeff{"é": 1.0, "2": [9007199254740993]}', "q=x&q=y", { "x-name": "Jos\xc3\xa9" }],
  [
    '[{"a": 1, "b": {}}, {"a": -0, "b": [], "a": 1e3}, {"a\\"": -0.0}, "\\ud83d"]',
    "7",
    MANY_HEADERS,
  ],
])(
  "the plain form of a request gives the same req, and no credential: %j",
  async (text, query, more) => {
    const headers = { "content-type": "application/json", authorization: "Bearer secret", ...more };
    const received = {
      request: { method: "POST", path: "/notes/1", query, headers },
      parameters: [
        ["id", "1"],
        ["__proto__", "a\n\0"],
      ] as [string, string][],
      content: await parseBody(Buffer.from(text), headers, 1024),
      caller: { email: "ann@example.com" },
    };
    const sent = toPlainRequest(received)!;
    expect(sent.join()).not.toContain("secret");
    const req = requestValue(sent);
    expect(encodeData(toData(req))).toBe(encodeData(toHandlerRequest(received)));
    expect(new Set(containersIn(req).map(({ locks }) => locks))).toEqual(new Set([FROZEN]));
  },
);
