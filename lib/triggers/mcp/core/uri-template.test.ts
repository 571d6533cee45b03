import { expect, test } from "vitest";
import { matchUriTemplate } from "./uri-template";

test.each([
  ["x://café/{id}", "x://caf%C3%A9/1", { id: "1" }],
  ["x://café/{id}", "x://caf%c3%a9/1", { id: "1" }],
  ["x://caf%C3%A9/{id}", "x://café/1", { id: "1" }],
  ["x://cafe\u0301/{id}", "x://caf%C3%A9/e%CC%81", { id: "e\u0301" }],
  ["x://a b/{id}.txt", "x://a%20b/50%2525.txt", { id: "50%25" }],
  ["x://100%25/{id}", "x://100%25/1", { id: "1" }],
  ["x://{a},{b}", "x://1,2%2C3", { a: "1", b: "2,3" }],
  ["x://café/{id}", "x://CAF%C3%A9/1", undefined],
  ["x://a/b/{id}", "x://a%2Fb/1", undefined],
  ["x://{id}", "x://%zz", undefined],
])("%s read as %s gives %j", (template, uri, variables) => {
  expect(matchUriTemplate(template, uri)).toEqual(variables);
});
