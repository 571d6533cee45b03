import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { afterAll, beforeEach, expect, test } from "vitest";
import { WholeFloat } from "@/lib/kernel/data/data";
import { ExactDecimal } from "@/lib/kernel/data/decimal";
import { encodeData } from "@/lib/kernel/data/encoding";
import { makeCertificates } from "@/lib/testing/certificates";
import { startPortico } from "@/lib/testing/portico";
import { canTestWith } from "@/lib/testing/programs";
import { addConnection, toolCaller } from "@/lib/testing/tools";

const SECRET = "planted/token+4b1e";

async function listen(server: http.Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterAll(() => void server.close().closeAllConnections());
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
      url: "/v1/orders?sort=a,b&tag=a+b&tag=c%26d&n=1",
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
  expect(await request("a", { method: "PUT", body: { a: "1 2" } })).toMatchObject({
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
  expect((await request("a")).body).toBe("€ “a”");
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
    await expect(redirect(302, location)).rejects.toThrow("redirected outside");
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
      message: expect.stringContaining("certificate"),
    });
    expect(await tryOut({ ca })).toMatchObject({ ok: true, message: "The base URL answered 200." });
    server.close().closeAllConnections();
  },
);
