import { expect, test } from "vitest";
import { buildRequest } from "@/lib/scripts/sandbox/build-request";
import { assemblePlainRequest } from "@/lib/scripts/sandbox/request";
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

test.each(["", '\ufeff{"é": 1.0, "2": [9007199254740993]}'])(
  "the plain form of a request gives the same req, and carries no credential: %j",
  async (text) => {
    const headers = { "content-type": "application/json", authorization: "Bearer secret" };
    const received = {
      request: { method: "POST", path: "/notes/1", query: "q=x&q=y", headers },
      parameters: [["id", "1"]] as [string, string][],
      content: await parseBody(Buffer.from(text), headers, 1024),
      caller: { email: "ann@example.com" },
    };
    const sent = JSON.stringify(toPlainRequest(received));
    expect(sent).not.toContain("secret");
    expect(encodeData(assemblePlainRequest(JSON.parse(sent)))).toBe(
      encodeData(toHandlerRequest(received)),
    );
  },
);
