import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net, { type AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { request as send } from "undici";
import { beforeEach, describe, expect, test } from "vitest";
import { WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { encodeData } from "@/lib/kernel/data/encoding";
import { makeCertificates } from "@/lib/testing/certificates";
import { afterFile } from "@/lib/testing/cleanups";
import { startPortico } from "@/lib/testing/portico";
import { canTestWith } from "@/lib/testing/programs";
import { createScript, dedent } from "@/lib/testing/scripts";
import { addConnection, toolCaller } from "@/lib/testing/tools";
import { createAgent } from "./agent";

const SECRET = "planted/token+4b1e";

async function listen(server: http.Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterFile(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

const strays: string[] = [];
const otherPort = await listen(
  http.createServer((req, res) => res.end(`${strays.push(req.url!)}`)),
);

const seen: { method: string; url: string; headers: http.IncomingHttpHeaders; body: string }[] = [];
let answer: (req: http.IncomingMessage, res: http.ServerResponse) => unknown;
const port = await listen(
  http.createServer(async (req, res) => {
    seen.push({ method: req.method!, url: req.url!, headers: req.headers, body: await text(req) });
    answer(req, res);
  }),
);

const portico = await startPortico();
const call = toolCaller(portico);
const settings = { kind: "http", base_url: `http://127.0.0.1:${port}/v1` };
await addConnection(portico, "api", { ...settings, headers: { "X-Version": "2" } }, SECRET);
const request = (path: string, args = {}, context = {}) =>
  call("http_request", { connection: "api", path, ...args }, context);
const asAgent = { origin: "mcp" };
const json = { "content-type": "application/json" };

beforeEach(() => {
  seen.length = 0;
  answer = (_, res) => res.end("ok");
});

test("a Decimal goes with its digits, in JSON and in the query", async () => {
  const price = { price: new ExactDecimal("19.90") };
  await request("/orders", { method: "post", query: price, json: price });
  expect(seen).toMatchObject([
    { url: expect.stringContaining("?price=19.90"), body: '{"price":19.90}' },
  ]);
});

test("a request carries the credential, and JSON goes and comes exact", async () => {
  answer = (_, res) => res.writeHead(418, json).end(seen[0]!.body);
  const value = { id: 9007199254740993n, x: new WholeFloat(1) };
  const query = { tag: ["a b", "c&d"], n: 1, none: null };
  const result = await request("/orders?sort=a,b", { method: "post", query, json: value });
  expect(result).toMatchObject({
    status: 418,
    json: value,
    body: '{"id":9007199254740993,"x":1.0}',
  });
  expect(seen).toMatchObject([
    {
      method: "POST",
      url: "/v1/orders?sort=a,b&tag=a%20b&tag=c%26d&n=1",
      headers: { authorization: `Bearer ${SECRET}`, "x-version": "2", ...json },
    },
  ]);
});

test("a connection's first calls share one pool", async () => {
  await addConnection(portico, "new", settings);
  const { connections } = portico.services.platform;
  const opened = await Promise.all([1, 2, 3].map(() => connections.open("new", "http", "portico")));
  expect(new Set(opened).size).toBe(1);
  expect((await request("a", { connection: "new" })).body).toBe("ok");
});

test("headers go and come as UTF-8", async () => {
  const bytes = Buffer.from("Zoë 日本").toString("latin1");
  answer = (_, res) => res.writeHead(200, { "x-name": bytes }).end();
  const { headers } = await request("a", { headers: { "X-Name": "Zoë 日本" } });
  expect([seen[0]!.headers["x-name"], headers["x-name"]]).toEqual([bytes, "Zoë 日本"]);
});

test("a body is text in its charset, or bytes, and a dict is sent as a form", async () => {
  const bytes = Buffer.from([0xe9]);
  answer = (_, res) =>
    res.writeHead(200, { "content-type": "text/csv; charset=latin1" }).end(bytes);
  expect(await request("a", { method: "PUT", body: { a: "1 2" } }, asAgent)).toMatchObject({
    body: "é",
    json: null,
  });
  expect(seen[0]!.body).toBe("a=1+2");
  answer = (_, res) => res.writeHead(200, { "content-type": "image/png" }).end(bytes);
  expect((await request("a")).body).toEqual(bytes);
});

test("an answer in windows-1252 keeps its euro sign and its quotes", async () => {
  const type = { "content-type": "text/plain; charset=windows-1252" };
  answer = (_, res) => res.writeHead(200, type).end(Buffer.from([0x80, 0x20, 0x93, 0x61, 0x94]));
  expect((await request("a", {}, asAgent)).body).toBe("€ “a”");
});

test("an answer in an unknown charset fails with its name, unless it is empty", async () => {
  const type = { "content-type": "application/json; charset=ebcdic" };
  answer = (_, res) => res.writeHead(201, type).end('["é"]');
  await expect(request("a")).rejects.toThrow(/status 201.*charset "ebcdic"/);
  expect(await request("a", { method: "HEAD" })).toMatchObject({ status: 201, body: "" });
});

test.each([
  "../admin",
  "/a/../../admin",
  "/%2e%2e/admin",
  "/..%2fadmin",
  "/%252e%252e/admin",
  "/..;/admin",
  "\\..\\admin",
  "/.\t./admin",
  `//127.0.0.1:${otherPort}/`,
  `http://127.0.0.1:${otherPort}/v1`,
  `http://127.0.0.1:${port}@127.0.0.1:${otherPort}/v1`,
  `http://127.0.0.1:${port}/v1-admin`,
])("the path %j is refused", async (path) => {
  await expect(request(path)).rejects.toThrow("must stay under");
  expect([...seen, ...strays]).toEqual([]);
});

test("an @ is part of the path, and a whole address under the base is taken", async () => {
  await request(`@127.0.0.1:${otherPort}/x`);
  await request(`${settings.base_url}/page?n=2`);
  expect(seen.map(({ url }) => url)).toEqual([`/v1/@127.0.0.1:${otherPort}/x`, "/v1/page?n=2"]);
});

test("redirects are followed under the base URL, and nowhere else", async () => {
  const redirect = (status: number, location: string) => {
    answer = (req, res) => res.writeHead(req.url === "/v1/from" ? status : 200, { location }).end();
    return request("/from", { method: "POST", body: "x" });
  };
  await redirect(303, "to");
  await redirect(307, "to");
  const arrivals = seen.filter(({ url }) => url === "/v1/to");
  expect(arrivals).toMatchObject([
    { method: "GET", body: "" },
    { method: "POST", body: "x" },
  ]);
  for (const location of [
    `http://127.0.0.1:${otherPort}/v1`,
    `//127.0.0.1:${otherPort}`,
    "/admin",
  ]) {
    for (const status of [302, 303]) {
      expect(await redirect(status, location)).toMatchObject({ status, headers: { location } });
    }
  }
  await expect(redirect(302, "from")).rejects.toThrow("more than 5 times");
  expect(strays).toEqual([]);
  expect(seen.map(({ url }) => url)).not.toContain("/admin");
});

test.each([
  { Host: "other" },
  { Authorization: "x" },
  { "X-HTTP-Method-Override": "DELETE" },
  { A: "1\r\nB: 2" },
])("the header %j is refused", async (headers) => {
  await expect(request("/", { headers })).rejects.toMatchObject({ code: "invalid_input" });
  expect(seen).toEqual([]);
});

test.each([
  [{ type: "bearer" }, { authorization: "Bearer [secret]", url: "/v1/echo" }],
  [{ type: "basic", username: "ann" }, { authorization: "Basic [secret]" }],
  [{ type: "header", name: "X-Key", prefix: "Key " }, { "x-key": "Key [secret]" }],
  [{ type: "query", name: "key" }, { url: "/v1/echo?key=[secret]" }],
  [{ type: "path" }, { url: "/v1/[secret]/echo" }],
])("a secret sent as %j is masked when it is echoed", async (auth, expected) => {
  await addConnection(portico, "echo", { ...settings, auth }, SECRET);
  answer = ({ headers, url }, res) => {
    const echo = JSON.stringify({ ...headers, url }).replaceAll("planted", "\\u0070lanted");
    res
      .writeHead(200, { ...json, "content-encoding": "gzip", "x-echo": SECRET })
      .end(gzipSync(echo));
  };
  const result = await request("/echo", { connection: "echo" });
  expect(result).toMatchObject({ json: expected, headers: { "x-echo": "[secret]" } });
  expect(encodeData(result)).not.toMatch(/lanted|YW5uOn/);
});

test("a dummy Basic password leaves the answer as it is, but for its header", async () => {
  const auth = { type: "basic", username: "ann" };
  await addConnection(portico, "echo", { ...settings, auth }, "X");
  answer = ({ headers }, res) =>
    res.writeHead(200, json).end(JSON.stringify({ next: "tax", sent: headers.authorization }));
  expect(await request("/echo", { connection: "echo" })).toMatchObject({
    body: '{"next":"tax","sent":"Basic [secret]"}',
    json: { next: "tax" },
  });
});

test("an answer past 10 MiB fails, inflated or not", async () => {
  const large = Buffer.alloc(11 * 2 ** 20);
  answer = (_, res) => res.end(large);
  await expect(request("/")).rejects.toThrow("10 MiB");
  answer = (_, res) => res.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(large));
  await expect(request("/")).rejects.toThrow("10 MiB");
});

test("a late request is cut off, and a write that breaks is not sent again", async () => {
  const controller = new AbortController();
  let closed: Promise<unknown> | undefined;
  answer = (_, res) => {
    closed = once(res, "close");
    controller.abort();
  };
  await expect(request("/", {}, { signal: controller.signal })).rejects.toMatchObject({
    code: "timeout",
  });
  await closed;

  answer = (req) => req.socket.destroy();
  await expect(request("/", { method: "PUT" })).rejects.toThrow('"api" failed');
  expect(seen.filter(({ method }) => method === "PUT")).toHaveLength(1);
});

test("anything but GET and HEAD is a write", async () => {
  await expect(request("/", { method: "DELETE" }, { readOnly: true })).rejects.toThrow("read-only");
  expect((await request("/", { method: "HEAD" }, { readOnly: true })).status).toBe(200);
  expect(seen).toHaveLength(1);
});

test.skipIf(!canTestWith("openssl"))(
  "https is verified, with a private CA if one is given",
  async () => {
    const { ca, ...identity } = makeCertificates();
    const server = https.createServer(identity, (_, res) => res.end());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const base_url = `https://localhost:${(server.address() as AddressInfo).port}`;
    const tryOut = async (tls: object) => {
      await addConnection(portico, "secure", { kind: "http", base_url, tls });
      return portico.ok("POST", "/admin/connections/secure/test");
    };
    expect(await tryOut({})).toMatchObject({
      ok: false,
      field: "tls.ca",
    });
    expect(await tryOut({ ca })).toMatchObject({ ok: true, message: "The base URL answered 200." });
    server.close().closeAllConnections();
  },
);

test("a redirect's cookies go on for that call only, where their path allows", async () => {
  const cookies = ["session=new; Path=/v1", "other=1; Path=/elsewhere"];
  answer = ({ url }, res) =>
    url === "/v1/login"
      ? res.writeHead(302, { location: "home", "set-cookie": cookies }).end()
      : res.end();
  const { headers } = await request("/login", { headers: { Cookie: "lang=de; session=old" } });
  await request("/home");
  expect(seen.map((each) => each.headers.cookie)).toEqual([
    "lang=de; session=old",
    "lang=de; session=new",
    undefined,
  ]);
  expect(headers["set-cookie"]).toBe(cookies.join(", "));
});

test("a credential in the query leaves the rest of the query as it was written", async () => {
  await addConnection(
    portico,
    "echo",
    { ...settings, auth: { type: "query", name: "key" } },
    "k 1",
  );
  await request("/a?$top=1,2&key=mine", { connection: "echo", query: { f: "qty gt 5+1" } });
  expect(seen[0]!.url).toBe("/v1/a?$top=1,2&f=qty%20gt%205%2B1&key=k%201");
});

test.each([
  ["application/x-amz-json-1.1", { a: 1 }],
  ["application/json-rpc", { a: 1 }],
  ["application/vnd.acme.v2+json; charset=utf-8", { a: 1 }],
  ["application/x-json", { a: 1 }],
  ["application/x-ndjson", null],
])("an answer typed %s is text, with the JSON %j", async (type, parsed) => {
  answer = (_, res) => res.writeHead(200, { "content-type": type }).end('{"a":1}');
  expect(await request("a")).toMatchObject({ body: '{"a":1}', json: parsed });
});

test("a script's Content-Type and Accept win, and it is told of a header that it cannot change", async () => {
  const type = "application/vnd.api+json";
  const headers = { "Content-Type": type, Accept: type, "X-Tenant": "north" };
  await addConnection(portico, "typed", { ...settings, headers });
  const post = (args: object) => request("a", { connection: "typed", method: "POST", ...args });
  const own = { "content-type": "text/csv", accept: "text/csv", "x-tenant": "north" };
  await post({ body: "a,b", headers: own });
  await post({ json: {} });
  await post({ body: { a: 1 } });
  expect(seen.map((each) => each.headers)).toMatchObject([
    own,
    { "content-type": type, accept: type },
    { "content-type": "application/x-www-form-urlencoded" },
  ]);
  await expect(post({ headers: { "X-Tenant": "south" } })).rejects.toThrow(
    'fixes the header "x-tenant"',
  );
});

test("files go as a multipart form, after its fields", async () => {
  const files = {
    scan: { filename: 'Köln "1".pdf', body: Buffer.from("%PDF\r\n") },
    notes: [{ filename: "a", content_type: "text/csv", body: "é" }, { body: "" }],
  };
  await request("a", { method: "POST", files, body: { key: "k" } });
  const [{ headers, body }] = seen as any;
  const parts = [...(await new Response(body, { headers }).formData())];
  const read = async ([field, part]: any) =>
    part.name ? [field, part.name, part.type, await part.text()] : [field, part];
  expect(await Promise.all(parts.map(read))).toEqual([
    ["key", "k"],
    ["scan", 'Köln "1".pdf', "application/pdf", "%PDF\r\n"],
    ["notes", "a", "text/csv", "é"],
    ["notes", "notes", "application/octet-stream", ""],
  ]);
  await request("a", { method: "POST", files, headers: { "Content-Type": "multipart/related" } });
  expect(seen[1]!.headers["content-type"]).toMatch(/^multipart\/related; boundary=./);
  for (const wrong of [{ files: { a: "text" } }, { files, json: {} }, { files, method: "GET" }]) {
    const refusal = request("a", { method: "POST", ...wrong });
    await expect(refusal).rejects.toMatchObject({ code: "invalid_input" });
  }
});

describe("retries", () => {
  const now = { "retry-after": "0" };
  const answerWith = (...statuses: number[]) => {
    answer = (_, res) => res.writeHead(statuses.shift() ?? 200, now).end();
  };

  test("they follow 429 and 502 to 504, and end with the last answer", async () => {
    answerWith(429, 502, 503, 504);
    expect((await request("a", { retries: 4 })).status).toBe(200);
    answerWith(503, 429);
    expect((await request("a", { retries: 1 })).status).toBe(429);
    answerWith(500);
    expect((await request("a", { retries: 1 })).status).toBe(500);
    expect(seen).toHaveLength(8);
    await expect(request("a", { retries: 11 })).rejects.toThrow("retries");
  });

  test.each([
    [{ method: "POST" }, 1],
    [{ method: "PATCH" }, 1],
    [{ method: "POST", headers: { "Idempotency-Key": "" } }, 1],
    [{ method: "POST", headers: { "Idempotency-Key": "k1" } }, 2],
    [{ method: "PUT" }, 2],
    [{ method: "DELETE" }, 2],
  ])("%j is sent %i time(s)", async (args, times) => {
    answerWith(503);
    await request("a", { ...args, body: "x", retries: 3 });
    expect(seen.map(({ body }) => body)).toEqual(Array(times).fill("x"));
  });

  test("Retry-After is waited for, unless it is past the connection's limit", async () => {
    const times: number[] = [];
    answer = (_, res) =>
      res.writeHead(times.push(performance.now()) > 1 ? 200 : 429, { "retry-after": "1" }).end();
    await request("a", { retries: 1 });
    expect(times[1]! - times[0]!).toBeGreaterThan(900);
    for (const wait of ["61", new Date(Date.now() + 3_600_000).toUTCString()]) {
      seen.length = 0;
      answer = (_, res) => res.writeHead(429, { "retry-after": wait }).end();
      expect([(await request("a", { retries: 1 })).status, seen.length]).toEqual([429, 1]);
    }
  });

  test("they follow a broken connection, and an attempt that ran out of time", async () => {
    answer = (req, res) => (seen.length === 1 ? req.socket.destroy() : res.end("ok"));
    expect((await request("a", { method: "PUT", retries: 1 })).body).toBe("ok");
    answer = () => {};
    await expect(request("a", { timeout_seconds: 0.05 })).rejects.toThrow(
      "timeout_seconds of 0.05 s",
    );
    let hangs = 1;
    answer = ({ url }, res) => url === "/v1/b" && hangs-- <= 0 && res.end("ok");
    expect((await request("b", { timeout_seconds: 0.5, retries: 6 })).body).toBe("ok");
  });

  test("a caller who leaves ends them", async () => {
    const leaving = new AbortController();
    answer = (_, res) => res.writeHead(429, { "retry-after": "59" }).end(() => leaving.abort());
    await request("a", { retries: 5 }, { signal: leaving.signal }).catch(() => {});
    expect(seen).toHaveLength(1);
  });
});

describe("content", async () => {
  const { id } = await createScript(portico, "");
  const draft = (source: string, language = "python") =>
    portico.ok("POST", `/portal/scripts/${id}/dry-run`, { source: dedent(source), language });
  const answerWith = (type: string, bytes: Buffer) => {
    answer = (_, res) => res.writeHead(200, { "content-type": type }).end(bytes);
  };

  test("xml.etree reads a feed by its own declaration, live and in a replay", async () => {
    const feed = '<?xml version="1.0" encoding="ISO-8859-1"?><city>Köln</city>';
    answerWith("application/rss+xml", Buffer.from(feed, "latin1"));
    const source = dedent(`
      import xml.etree.ElementTree as ET
      def main():
          answer = platform.http("api", "/feed")
          platform.result([ET.fromstring(answer["content"]).text, answer["body"][-11:-7]])
    `);
    const { result, run_id } = await draft(source);
    expect(result).toEqual(["Köln", "K\ufffdln"]);
    const replay = `def test_it():\n    testing.replay("${run_id}")\n    main()\n    assert testing.outputs().result[0] == "Köln"\n`;
    const body = { source: source + replay, language: "python" };
    const { tests } = await portico.ok("POST", `/portal/scripts/${id}/test`, body);
    expect([tests, seen.length]).toMatchObject([[{ passed: true }], 1]);
  });

  test.each(["python", "starlark"])("in %s, a whole answer is still JSON", async (language) => {
    answerWith("text/plain; charset=windows-1252", Buffer.from([0x80]));
    const source = `
      def main():
          answer = platform.call("http_request", {"connection": "api"})
          platform.result([answer, "content" in answer, answer.get("content") == b"\\x80", answer["content"] == b"\\x80"])
    `;
    const whole = { status: 200, headers: expect.anything(), body: "€", json: null };
    expect((await draft(source, language)).result).toEqual([whole, true, true, true]);
  });

  test("what is recorded holds the answer once, and an answer without content gets it", async () => {
    answerWith("text/plain", Buffer.from("é"));
    expect(Object.keys(await request("a"))).toEqual(["status", "headers", "body", "json"]);
    answerWith("text/csv", Buffer.from("\ufeffé"));
    expect(Object.keys(await request("a"))).toEqual(["status", "headers", "content", "json"]);
    const source = dedent(`
      def test_it():
          testing.stub("http_request", {"status": 200, "body": "é"})
          assert platform.http("api", "/")["content"] == "é".encode()
    `);
    const body = { source, language: "python" };
    const { tests } = await portico.ok("POST", `/portal/scripts/${id}/test`, body);
    expect(tests).toMatchObject([{ passed: true }]);
  });

  test.each(["latin1", "utf-16le"] as const)("it shows no secret in %s", async (charset) => {
    answerWith(`text/plain; charset=${charset}`, Buffer.from(`é ${SECRET}`, charset));
    const source =
      'def main():\n    platform.result(platform.http("api", "/")["content"].decode("latin1"))\n';
    expect((await draft(source)).result).toMatch(/ \[secret\]$/);
  });
});

describe("proxies", async () => {
  const proxied: string[] = [];
  const proxy = http.createServer((req, res) => res.end(`${proxied.push(req.url!)}`));
  proxy.on("connect", (req, socket) => {
    proxied.push(`${req.url} ${req.headers["proxy-authorization"]}`);
    const onward = net.connect(Number(req.url!.split(":")[1]), "127.0.0.1", () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      onward.pipe(socket).pipe(onward);
    });
    for (const side of [socket, onward]) side.on("error", () => {});
  });
  const address = `127.0.0.1:${await listen(proxy)}`;

  test.each([
    [{ HTTP_PROXY: address }, true],
    [{ http_proxy: `http://${address}`, NO_PROXY: "example.com, 10.0.0.0/8" }, true],
    [{ HTTP_PROXY: address, NO_PROXY: "example.com, 127.0.0.1" }, false],
    [{ HTTP_PROXY: address, no_proxy: "127.0.0.0/8" }, false],
    [{ HTTP_PROXY: address, NO_PROXY: "*" }, false],
    [{ HTTPS_PROXY: address }, false],
  ])("with the variables of case %#, an http request is proxied or not", async (env, isProxied) => {
    proxied.length = 0;
    const dispatcher = createAgent(await portico.ok("GET", "/admin/connections/api"), env);
    await (await send(settings.base_url, { dispatcher })).body.dump();
    await dispatcher.close();
    expect(proxied).toEqual(isProxied ? [settings.base_url] : []);
  });

  test("a proxy's address that cannot be read is not quoted", async () => {
    const api = await portico.ok("GET", "/admin/connections/api");
    expect(() => createAgent(api, { HTTPS_PROXY: "http://ann:pw@:x" })).toThrow(
      /^The server's HTTPS_PROXY[^:]*$/,
    );
  });

  test.skipIf(!canTestWith("openssl"))("https is tunnelled, and still verified", async () => {
    proxied.length = 0;
    const { ca, ...identity } = makeCertificates();
    const host = `localhost:${await listen(https.createServer(identity, (_, res) => res.end()))}`;
    const behind = await portico.replica({ env: { HTTPS_PROXY: `http://ann:pw@${address}` } });
    const tryOut = async (tls: object) => {
      await addConnection(portico, "secure", { kind: "http", base_url: `https://${host}`, tls });
      return behind.ok("POST", "/admin/connections/secure/test");
    };
    expect(await tryOut({ ca })).toMatchObject({ ok: true });
    expect(proxied).toEqual([`${host} Basic ${btoa("ann:pw")}`]);
    expect(await tryOut({})).toMatchObject({ ok: false, field: "tls.ca" });
    proxy.close().closeAllConnections();
    expect((await tryOut({ ca })).message).toContain("The proxy cannot be reached");
    await behind.stop();
  });
});
