import { expect, test } from "vitest";
import { encodeData } from "@/lib/kernel/data/encoding";
import { keptRecording } from "./kept-recording";
import { looselyMatches } from "./loose-match";

const recordingOf = (result: any, args: any = {}) => ({
  calls: [{ tool: "http_request", args, result, started_ms: 0, duration_ms: 0 }],
});
const kept = (result: any) => keptRecording(recordingOf(result), "").calls[0]!.result;
const ONE = "stand-in-000001";

test.each<[any, any]>([
  [{ clientSecret: "x" }, { clientSecret: ONE }],
  [{ "X-Api-Key": ["k3y"] }, { "X-Api-Key": [ONE] }],
  [{ password: 123456 }, { password: ONE }],
  [{ authorization: "Basic YTpi" }, { authorization: `Basic ${ONE}` }],
  [{ id_token: "eyJa.eyJb.c2ln" }, { id_token: `eyJa.eyJb.${ONE}` }],
  [
    { "set-cookie": "sid=abcd1234; Path=/a/long/path, lang=en" },
    { "set-cookie": `sid=${ONE}; Path=/a/long/path, lang=en` },
  ],
  [
    { name: "api_key", value: "k3y" },
    { name: "api_key", value: ONE },
  ],
  ['{"a": 1, "access_token" : "t\\u00e9"}', `{"a": 1, "access_token" : "${ONE}"}`],
  ['{"password": "cut sho', `{"password": "${ONE}`],
  ["a=1&user%5Bpassword%5D=p+w&b=2", `a=1&user%5Bpassword%5D=${ONE}&b=2`],
  ["<ws:Password Type='t'>pw</ws:Password>", `<ws:Password Type='t'>${ONE}</ws:Password>`],
  [
    Buffer.from('form-data; name="password"\r\n\r\npw\r\n\xff', "latin1"),
    new Uint8Array(Buffer.from(`form-data; name="password"\r\n\r\n${ONE}\r\n\xff`, "latin1")),
  ],
  [
    { token: "a/b+c 1", seen: ["/x/a%2Fb%2Bc%201", btoa("a/b+c 1")] },
    { token: ONE, seen: [`/x/${ONE}`, btoa(ONE)] },
  ],
  [
    { password: "admin", pw: "admin", role: "administrator", note: "ask the admin" },
    { password: ONE, pw: ONE, role: "administrator", note: "ask the admin" },
  ],
  [
    { token: ONE, secret: "new" },
    { token: ONE, secret: "stand-in-000002" },
  ],
])("%j is kept as %j, and a second time changes nothing", (given, expected) => {
  expect(kept(given)).toEqual(expected);
  expect(kept(expected)).toEqual(expected);
});

test("ordinary data is left alone", () => {
  const data = {
    token_type: "Bearer",
    next_page_token: "abc123def",
    max_tokens: 4096,
    author: "Ann",
    bypass: "yes",
    password: "",
    key: "orders",
    sql: "SELECT 1 FROM users WHERE password=:password",
    exact: new Map([["1", 2n ** 70n]]),
  };
  expect(keptRecording(recordingOf(data), "")).toEqual(recordingOf(data));
});

test("past the credentials that are searched for, each is still replaced under its name", () => {
  const rows = Array.from({ length: 2000 }, (_, n) => ({ password: `planted-${n}` }));
  const sent = { path: "/planted-sent", headers: { "x-token": "planted-sent" } };
  expect(encodeData(keptRecording(recordingOf(rows, sent), ""))).not.toContain("planted");
});

test.each<[any, any, boolean]>([
  [{ h: `Basic ${ONE}` }, { h: "Basic YTpi" }, true],
  [{ h: `Basic ${ONE}` }, { h: "Bearer YTpi" }, false],
  [{ h: `Basic ${ONE}` }, { h: "Basic " }, false],
  [{ h: ONE }, { h: "a", more: "b" }, false],
  [`sig=${"a".repeat(64)}&n=1`, `sig=${"b".repeat(64)}&n=1`, true],
  [`sig=${"a".repeat(64)}&n=1`, `sig=${"b".repeat(64)}&n=2`, false],
  ["ann:admin", `ann:${ONE}`, true],
  ["stand-in-000002", ONE, false],
])("the recorded %j answers %j: %s", (recorded, asked, expected) => {
  expect(looselyMatches(recorded, asked, (text) => text === "stand-in-000002")).toBe(expected);
});
