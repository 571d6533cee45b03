import { get, type IncomingMessage } from "node:http";
import { json as readJson } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import * as botcheckRoute from "@/app/botcheck/[[...path]]/route";
import * as endpointsRoute from "@/app/endpoints/[[...path]]/route";
import { shareRuntime } from "@/lib/host/server/shared-runtime";
import { WebRuntime } from "@/lib/host/server/web-runtime";
import { findAnswer, handler, publish } from "@/lib/testing/endpoints";
import { startPortico } from "@/lib/testing/portico";

const portico = await startPortico();
const runtime = new WebRuntime(portico.application.router);
shareRuntime((request) => runtime.answer(request));
await portico.ok("PUT", "/admin/settings/bot-check", { difficulty: 8 });
const ORIGIN = "https://shop.example";
const LIMIT = 4096;

const echo = await publish(
  portico,
  handler(
    "seen = dict(req)",
    'seen["body"] = list(req["body"].elems())',
    'seen["files"] = {',
    '    name: [dict(file, body = str(file["body"])) for file in files]',
    '    for name, files in req["files"].items()',
    "}",
    'return {"json": seen}',
  ),
  {
    methods: ["GET", "POST", "PUT", "PATCH", "DELETE"],
    path: "/{id}/items/{n}",
    max_body_bytes: LIMIT,
    allowed_origins: [ORIGIN],
  },
);
/** Returns the request's JSON as its response. */
const mirror = await publish(portico, handler('return req["json"]'), { methods: ["POST"] });
const bytesBack = await publish(portico, handler('return {"body": req["body"]}'), {
  methods: ["GET", "POST"],
});
const form = await publish(portico, handler('return {"json": req["caller"]}'), {
  auth_mode: "public",
  methods: ["POST"],
});

/** Text as `fetch` holds a header: one character for each of its bytes in UTF-8. */
const utf8Bytes = (text: string) => Buffer.from(text).toString("latin1");

type Send = (url: string, init: RequestInit) => Promise<Response>;
const ADAPTERS: [string, Send][] = [
  ["the Node adapter", (url, init) => fetch(url, { redirect: "manual", ...init })],
  [
    "the route handlers",
    (url, init) => {
      const route: any = url.includes("/botcheck/") ? botcheckRoute : endpointsRoute;
      return route[init.method ?? "GET"](new Request(url, init));
    },
  ],
];

describe.each(ADAPTERS)("through %s", (_name, adapter) => {
  const send = (path: string, init: any = {}) =>
    adapter(portico.url + path, {
      ...init,
      headers: { "x-api-key": portico.adminKey, ...init.headers },
    });
  const item = `${echo.path}/7/items/2`;
  const post = (body: any, headers = {}) =>
    send(item, { method: "POST", body, headers, duplex: "half" });
  const seen = async (answer: Promise<Response>): Promise<any> => {
    const response = await answer;
    expect(response.status).toBe(200);
    return response.json();
  };
  const respond = (value: unknown) =>
    send(mirror.path, {
      method: "POST",
      body: typeof value === "string" ? value : JSON.stringify(value),
      headers: { "content-type": "application/json" },
    });
  const json = { "content-type": "application/json" };

  describe("req", () => {
    test("has every key, and none of the caller's credentials", async () => {
      const credentials = { cookie: "a=b", "proxy-authorization": "x", "x-csrf-token": "t" };
      const headers = { "X-Trace": "abc", authorization: "Bearer other", ...credentials };
      const req = await seen(send(`${item}?t=a&t=b&x=%C3%A9+1&9=n&__proto__=p`, { headers }));
      expect(req).toMatchObject({
        method: "GET",
        path: item,
        params: { id: "7", n: "2" },
        query: { t: "a", x: "é 1", 9: "n" },
        query_all: { t: ["a", "b"] },
        body: [],
        json: null,
        form: null,
        form_all: null,
        files: {},
        caller: { email: "admin@example.com", auth_type: "api_key" },
      });
      expect(Object.keys(req.query)).toContain("__proto__");
      expect(Object.keys(req.caller)).toEqual([
        "user_id",
        "email",
        "auth_type",
        "key_id",
        "key_name",
      ]);
      expect(req.headers["x-trace"]).toBe("abc");
      for (const name of ["authorization", "x-api-key", ...Object.keys(credentials)]) {
        expect(req.headers).not.toHaveProperty(name);
      }
    });

    test("decodes path values after matching, and ignores one trailing slash", async () => {
      const { params } = await seen(send(`${echo.path}/a%2Fb/items/%E2%82%AC/`));
      expect(params).toEqual({ id: "a/b", n: "€" });
      expect((await send(`${echo.path}/%zz/items/1`)).status).toBe(400);
      for (const rest of ["", "/7/items", "/7/other/2", "/7/items/2//", "//items/2"]) {
        expect((await send(echo.path + rest)).status, rest).toBe(404);
      }
    });

    test("parses any JSON type, with or without a byte order mark", async () => {
      const type = { "content-type": "Application/CloudEvents+JSON; charset=utf-8" };
      expect((await seen(post('{"a":1}', type))).json).toEqual({ a: 1 });
      const marked = await seen(post("\uFEFF[1]", json));
      expect(marked).toMatchObject({ json: [1], body: [0xef, 0xbb, 0xbf, 91, 49, 93] });
      expect((await seen(post("", json))).json).toBeNull();
      const twice = { "content-type": "application/json,application/json" };
      expect((await seen(post("[2]", twice))).json).toEqual([2]);
    });

    test("refuses a body that is not what it says it is", async () => {
      for (const body of [
        "{",
        Buffer.from([0x22, 0xff, 0x22]),
        "[".repeat(300) + "]".repeat(300),
      ]) {
        expect((await post(body, json)).status).toBe(400);
      }
      expect((await post("plain", { "content-encoding": "gzip" })).status).toBe(400);
      expect((await post("plain", { "content-encoding": "br" })).status).toBe(415);
      const part = '--b\r\nContent-Disposition: form-data; name="f"; filename="a"\r\n\r\ncut';
      for (const type of ["multipart/form-data", "multipart/form-data; boundary=b"]) {
        for (const body of [part, "no parts"]) {
          expect((await post(body, { "content-type": type })).status).toBe(400);
        }
      }
    });

    test("leaves a body with no type as its bytes", async () => {
      const req = await seen(post(Buffer.from("hello")));
      expect(req).toMatchObject({ body: [...Buffer.from("hello")], json: null, form: null });
    });

    test("inflates gzip, under the limit", async () => {
      const headers = { ...json, "content-encoding": "gzip" };
      expect((await seen(post(gzipSync('{"a":1}'), headers))).json).toEqual({ a: 1 });
      expect((await post(gzipSync(" ".repeat(LIMIT + 1)), headers)).status).toBe(413);
    });

    test("takes a body up to the limit, and stops reading an endless one", async () => {
      expect((await post(Buffer.alloc(LIMIT))).status).toBe(200);
      expect((await post(Buffer.alloc(LIMIT + 1))).status).toBe(413);
      let answered = false;
      const endless = new ReadableStream({
        async pull(controller) {
          await new Promise((resolve) => setTimeout(resolve, 1));
          if (answered) controller.close();
          else controller.enqueue(new Uint8Array(1024));
        },
      });
      expect((await post(endless)).status).toBe(413);
      answered = true;
    });

    test("reads both kinds of form", async () => {
      const encoded = await seen(post(new URLSearchParams("a=1&a=2&b=x+%C3%A9")));
      expect(encoded).toMatchObject({ form: { a: "1", b: "x é" }, form_all: { a: ["1", "2"] } });

      const data = new FormData();
      data.append("title", "Café");
      data.append("doc", new Blob(["one"], { type: "text/csv" }), "résumé.csv");
      data.append("doc", new Blob([]), "empty.bin");
      const { form, files } = await seen(post(data));
      expect(form).toEqual({ title: "Café" });
      expect(files).toEqual({
        doc: [
          { filename: "résumé.csv", content_type: "text/csv", body: "one" },
          { filename: "empty.bin", content_type: "application/octet-stream", body: "" },
        ],
      });
    });

    test.each([
      ["ISO-8859-1", "n%E9=Zo%EB+%2B+100%25+%zz", { né: "Zoë + 100% %zz" }],
      ["Shift_JIS", "a=%93%FA%96%7B", { a: "日本" }],
      ["windows-1252", "a=%80+%93a%94", { a: "€ “a”" }],
    ])("reads a form that says it is in %s", async (charset, body, form) => {
      const type = `application/x-www-form-urlencoded; charset=${charset}`;
      expect((await seen(post(body, { "content-type": type }))).form).toEqual(form);
    });

    const fieldIn = (charset: string, bytes: string) => {
      const head = `Content-Disposition: form-data; name="a"\r\nContent-Type: text/plain; charset=${charset}`;
      const body = Buffer.from(`--b\r\n${head}\r\n\r\n${bytes}\r\n--b--\r\n`, "latin1");
      return post(body, { "content-type": "multipart/form-data; boundary=b" });
    };

    test.each([
      ["windows-1252", "\x80 \x93a\x94", "€ “a”"],
      ["Shift_JIS", "\x93\xfa\x96\x7b", "日本"],
    ])("reads a multipart field that says it is in %s", async (charset, bytes, a) => {
      const req = await seen(fieldIn(charset, bytes));
      expect([req.form, req.files]).toEqual([{ a }, {}]);
    });

    const multipart = (parts: string[], type = "") => {
      const body = `${parts.map((part) => `--b\r\nContent-Disposition: form-data; ${part}\r\n`).join("")}--b--\r\n`;
      return post(Buffer.from(body, "latin1"), {
        "content-type": `multipart/form-data; boundary=b${type}`,
      });
    };

    test("reads names, file names and fields in the charset of the whole form", async () => {
      const parts = [
        'name="gr\xf6\xdfe"\r\n\r\n\x80 \x93a\x94',
        'name="own"\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n\xc3\xa9',
        'name="f"; filename="\x80.txt"\r\n\r\n\xc3\xa9',
      ];
      const labelled = await seen(multipart(parts, "; charset=windows-1252"));
      const byField = await seen(multipart([...parts, 'name="_charset_"\r\n\r\nwindows-1252']));
      for (const req of [labelled, byField]) {
        expect(req.form).toMatchObject({ größe: "€ “a”", own: "é" });
        expect(req.files.f).toMatchObject([{ filename: "€.txt", body: "é" }]);
      }
      const type = { "content-type": "application/x-www-form-urlencoded" };
      expect((await seen(post("a=%80&_charset_=windows-1252", type))).form.a).toBe("€");
      expect((await multipart(parts, "; charset=ebcdic")).status).toBe(415);
    });

    test("takes a part with no file name for a file, unless its type is text", async () => {
      const part = (type: string, bytes: string) =>
        `name="${type}"\r\nContent-Type: ${type}\r\n\r\n${bytes}`;
      const files = ["image/jpeg", "application/pdf", "image/svg+xml"];
      const fields = ["text/csv", "application/json", "application/ld+json", "application/xml"];
      const req = await seen(
        multipart([
          ...files.map((type) => part(type, "\0\xc3\xa9")),
          ...fields.map((type) => part(type, "1")),
        ]),
      );
      expect(req.form).toEqual(Object.fromEntries(fields.map((type) => [type, "1"])));
      expect(req.files).toEqual(
        Object.fromEntries(
          files.map((type) => [type, [{ filename: "", content_type: type, body: "\0é" }]]),
        ),
      );
    });

    test("refuses a form in an unknown charset, and names it", async () => {
      const type = "application/x-www-form-urlencoded; charset=ebcdic";
      for (const sent of [post("a=1", { "content-type": type }), fieldIn("ebcdic", "1")]) {
        const response = await sent;
        const { message } = (await response.json()).error;
        expect([response.status, message]).toEqual([415, expect.stringContaining('"ebcdic"')]);
      }
    });

    test("takes a blank file input for no file", async () => {
      const body = [
        "--b",
        'Content-Disposition: form-data; name="note"',
        "",
        "hi",
        "--b",
        'Content-Disposition: form-data; name="upload"; filename=""',
        "Content-Type: application/octet-stream",
        "",
        "",
        "--b--",
        "",
      ].join("\r\n");
      const req = await seen(post(body, { "content-type": "multipart/form-data; boundary=b" }));
      expect([req.form, req.files]).toEqual([{ note: "hi" }, {}]);
    });
  });

  test("a header is read as UTF-8, with a mark for each byte that is not", async () => {
    const headers = { "x-utf8": utf8Bytes("Zoë 日本"), "x-latin1": "Zoë" };
    const req = await seen(send(item, { headers }));
    expect(req.headers).toMatchObject({ "x-utf8": "Zoë 日本", "x-latin1": "Zo\ufffd" });
  });

  describe("the answer", () => {
    test("keeps every digit", async () => {
      const response = await respond('{"json":{"id":9007199254740993,"x":1.0,"2":0,"1":0}}');
      expect(response.headers.get("content-type")).toContain("application/json");
      expect(await response.text()).toBe('{"id":9007199254740993,"x":1.0,"2":0,"1":0}');
    });

    test("has the handler's status, headers and body, inside a sandbox", async () => {
      const headers = { "Content-Type": "text/html", "Cache-Control": "max-age=5" };
      const response = await respond({ status: 201, headers, body: "<b>é</b>" });
      expect([response.status, await response.text()]).toEqual([201, "<b>é</b>"]);
      expect(Object.fromEntries(response.headers)).toMatchObject({
        "content-type": "text/html",
        "cache-control": "max-age=5",
        "content-security-policy": "default-src 'none'; sandbox",
        "x-content-type-options": "nosniff",
      });
      expect((await respond({})).headers.get("cache-control")).toBe("no-store");
    });

    test.each([{}, { body: "é" }, { json: "é" }])("has headers in UTF-8, with %j", async (rest) => {
      const headers = {
        "content-disposition": 'attachment; filename="日本 😀.csv"',
        "x-name": "Zoë",
      };
      const response = await respond({ headers, ...rest });
      for (const [name, text] of Object.entries(headers)) {
        expect(response.headers.get(name)).toBe(utf8Bytes(text));
      }
    });

    test("can be bytes", async () => {
      const body = Buffer.from([0, 255, 128]);
      const response = await send(bytesBack.path, { method: "POST", body });
      expect(response.headers.get("content-type")).toBe("application/octet-stream");
      expect(Buffer.from(await response.arrayBuffer())).toEqual(body);
    });

    test.each([{ status: 204 }, { status: 204, json: [1] }, { status: 304, body: "x" }])(
      "has no body for %j",
      async (value) => {
        const response = await respond(value);
        expect([response.status, await response.text()]).toEqual([value.status, ""]);
      },
    );

    test.each([
      [{ headers: { "Content-Type:": "text/html" } }, "not a valid header name"],
      [{ headers: { "X-Note": "a\r\nSet-Cookie: b=c" } }, "a line break"],
      [{ headers: { "Set-Cookie": "a=b" } }, "may not set the header Set-Cookie"],
      [[1], "must return a dict"],
    ])("is 500 for %j, with the cause kept from the caller", async (value, cause) => {
      const response = await respond(value);
      expect([response.status, await response.json()]).toEqual([
        500,
        { error: { code: "internal", message: "The endpoint failed." } },
      ]);
      const [failure] = await mirror.failures();
      expect(failure.error).toContain(cause);
      expect(failure.request_id).toBe(response.headers.get("x-request-id"));
    });
  });

  describe("refusals", () => {
    test("use the envelope, and have a request id and the sandbox", async () => {
      const answers = [
        await send("/endpoints/no-such-name"),
        await send("/endpoints"),
        await send(bytesBack.path, { method: "DELETE" }),
        await send(item, { headers: { "x-api-key": "" } }),
      ];
      expect(answers.map((answer) => answer.status)).toEqual([404, 404, 405, 401]);
      for (const answer of answers) {
        expect(Object.keys((await answer.json()).error)).toEqual(["code", "message"]);
        expect(answer.headers.get("x-request-id")).toMatch(/^[\da-f-]{36}$/);
        expect(answer.headers.get("content-security-policy")).toContain("sandbox");
      }
      expect(answers[2].headers.get("allow")).toBe("GET, HEAD, POST");
    });

    test("HEAD is answered where GET is, and nowhere else", async () => {
      expect((await send(item, { method: "HEAD" })).status).toBe(200);
      expect((await send(mirror.path, { method: "HEAD" })).status).toBe(405);
    });
  });

  describe("CORS", () => {
    const preflight = (origin: string) =>
      send(item, {
        method: "OPTIONS",
        headers: { origin, "access-control-request-method": "PUT", "x-api-key": "" },
      });

    test("a listed origin's preflight gets every method, and never credentials", async () => {
      const response = await preflight(ORIGIN);
      expect(response.status).toBe(204);
      expect(Object.fromEntries(response.headers)).toMatchObject({
        "access-control-allow-origin": ORIGIN,
        "access-control-allow-methods": "GET, HEAD, POST, PUT, PATCH, DELETE",
        "access-control-allow-headers": "Content-Type, Authorization, X-API-Key, X-Bot-Check",
        vary: "Origin",
      });
      expect(response.headers.has("access-control-allow-credentials")).toBe(false);
    });

    test("a listed origin can read answers and refusals", async () => {
      const headers = { origin: ORIGIN };
      for (const [status, answer] of [
        [200, await send(item, { headers })],
        [404, await send(`${echo.path}/7`, { headers })],
        [401, await send(item, { headers: { ...headers, "x-api-key": "wrong" } })],
        [413, await post(Buffer.alloc(LIMIT + 1), headers)],
      ] as const) {
        expect(answer.status).toBe(status);
        expect(answer.headers.get("access-control-allow-origin")).toBe(ORIGIN);
        expect(answer.headers.get("access-control-expose-headers")).toContain("X-Request-Id");
      }
    });

    test.each([`${ORIGIN}.evil.example`, "null"])("%s is refused", async (origin) => {
      for (const answer of [await preflight(origin), await send(item, { headers: { origin } })]) {
        expect(answer.status).toBe(403);
        expect(answer.headers.has("access-control-allow-origin")).toBe(false);
      }
    });

    test("Portico's own pages need not be listed", async () => {
      const headers = { origin: portico.url, host: new URL(portico.url).host };
      expect((await send(item, { headers })).status).toBe(200);
    });
  });

  test("the bot check is served, and lets a solved challenge in once", async () => {
    expect(await (await send("/botcheck/solver.js")).text()).toContain("PlatformBotCheck");
    const { challenge, difficulty } = await seen(send(`/botcheck/challenge?endpoint=${form.name}`));
    const headers = { "x-bot-check": findAnswer(challenge, (bits) => bits >= difficulty) };
    expect(await seen(send(form.path, { method: "POST", headers }))).toBeNull();
    expect((await send(form.path, { method: "POST", headers })).status).toBe(403);
  });
});

// Through node:http, because fetch joins a repeated header before it is sent.
test("a repeated header's values all arrive, joined with a comma", async () => {
  const headers = { "x-api-key": portico.adminKey, "x-tag": ["a", "b"], "user-agent": ["c", "d"] };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    get(`${portico.url}${echo.path}/7/items/2`, { headers }, resolve).on("error", reject);
  });
  expect(await readJson(response)).toMatchObject({
    headers: { "x-tag": "a,b", "user-agent": "c,d" },
  });
});

test("a header's text is the same in the console, a kept failure and its replay", async () => {
  const text = "Ã© 日本";
  const named = await publish(portico, handler('fail(req["headers"]["x-name"])'));
  await named.call("", { headers: { "x-name": utf8Bytes(text) } });
  const kept = `${named.api}/failures/${(await named.failures())[0].id}`;
  expect((await portico.ok("GET", kept)).request.headers["x-name"]).toBe(text);
  expect((await portico.ok("POST", `${kept}/replay`, {})).error).toContain(text);

  await named.save(handler('return {"headers": {"X-Name": req["headers"]["x-name"]}}'));
  for (const target of ["draft", "live"]) {
    const sent = { target, headers: { "X-Name": text } };
    const { response } = await portico.ok("POST", `${named.api}/console`, sent);
    expect(response.headers["x-name"]).toBe(text);
  }
});

test("a body of exactly 10 MiB is sent, and one byte more is not", async () => {
  const sized = await publish(
    portico,
    handler('return {"headers": {"X-Note": "n" * 8000}, "body": "x" * int(req["query"]["n"])}'),
  );
  const limit = 10 * 2 ** 20;
  expect((await (await sized.call(`?n=${limit}`)).arrayBuffer()).byteLength).toBe(limit);
  expect((await sized.call(`?n=${limit + 1}`)).status).toBe(500);
  expect((await sized.failures())[0].error).toContain("10 MiB");
});

test("JSON may be nested 200 deep, and no deeper", async () => {
  const same = await publish(portico, handler('return {"json": req["json"]}'), {
    methods: ["POST"],
  });
  const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
  const post = (body: string) =>
    same.call("", { method: "POST", body, headers: { "content-type": "application/json" } });
  expect(await (await post(nested(200))).text()).toBe(nested(200));
  expect((await post(nested(201))).status).toBe(400);
});
