import fs from "node:fs";
import { validate } from "@readme/openapi-parser";
import { describe, expect, test } from "vitest";
import { cpythonOutputs, needCPython } from "@/lib/engine/language/conformance/testing/cpython";
import { handler, publish } from "@/lib/testing/endpoints";
import { addKey, addUser, browserSession } from "@/lib/testing/identity";
import { startPortico, TestClock } from "@/lib/testing/portico";
import { createScript, saveScript } from "@/lib/testing/scripts";

const clock = new TestClock();
const portico = await startPortico({ clock });
const author = await addUser(portico, ["author"]);
const caller = await addUser(portico, ["caller"]);

const HELLO = handler('return {"body": "hello"}');
const WHO = handler('return {"json": req["caller"]}');
const statusOf = async (answer: Promise<Response>) => (await answer).status;
const statuses = (count: number, call: () => Promise<Response>) =>
  Promise.all(Array.from({ length: count }, () => statusOf(call())));
const auditOf = async (query: string) => (await portico.ok("GET", `/admin/audit?${query}`)).items;

describe("binding", () => {
  test("has its defaults, and what GET gives can be sent back", async () => {
    const { id } = await createScript(portico, HELLO);
    const route = `/portal/scripts/${id}/endpoint`;
    expect((await portico.api("GET", route)).status).toBe(404);
    await portico.ok("PUT", route, { endpoint: "defaults", auth_mode: "signed_in" });
    const binding = await portico.ok("GET", route);
    expect(binding).toMatchObject({
      methods: ["GET"],
      path: "",
      open_reads: false,
      timeout_seconds: 10,
      max_memory_bytes: 64 * 2 ** 20,
      max_body_bytes: 2 ** 20,
      allowed_origins: [],
      rate_limit: 600,
      caller_rate_limit: 120,
      capture_failures: true,
      history_days: 0,
      enabled: true,
      failures: [],
      url: `${portico.url}/endpoints/defaults`,
    });
    const changes = { methods: ["post"], allowed_origins: ["HTTPS://Shop.Example:443/"] };
    expect(await portico.ok("PUT", route, { ...binding, ...changes })).toMatchObject({
      methods: ["POST"],
      allowed_origins: ["https://shop.example"],
    });
  });

  test("names each field that is wrong, and changes nothing", async () => {
    const endpoint = await publish(portico, HELLO);
    const before = await portico.ok("GET", `${endpoint.api}/endpoint`);
    for (const [field, change] of Object.entries({
      endpoint: { endpoint: "Orders!" },
      auth_mode: { auth_mode: undefined },
      "methods.0": { methods: ["TRACE"] },
      path: { path: "/{id}/{id}" },
      timeout_seconds: { timeout_seconds: 61 },
      max_body_bytes: { max_body_bytes: 10 * 2 ** 20 + 1 },
      rate_limit: { rate_limit: 100_000_001 },
      "allowed_origins.0": { allowed_origins: ["*"] },
      "allowed_origins.1": { allowed_origins: ["https://a.example", "https://a.example/form"] },
      allowed_roles: { auth_mode: "public", allowed_roles: ["admin"] },
      signature: { auth_mode: "signature" },
      "signature.secret_name": {
        auth_mode: "signature",
        signature: { scheme: "github", secret_name: "absent" },
      },
      timeout: { timeout: 5 },
    })) {
      const answer = await portico.api("PUT", `${endpoint.api}/endpoint`, { ...before, ...change });
      expect([answer.status, answer.body.error.details[0].field]).toEqual([400, field]);
    }
    expect(await portico.ok("GET", `${endpoint.api}/endpoint`)).toEqual(before);
  });

  test("needs a handler and a free name, and then keeps the handler there", async () => {
    const endpoint = await publish(portico, HELLO);
    const bind = async (source: string, name: string) => {
      const { id } = await createScript(portico, source);
      const binding = { endpoint: name, auth_mode: "signed_in" };
      return (await portico.api("PUT", `/portal/scripts/${id}/endpoint`, binding)).status;
    };
    expect(await bind("def main():\n    pass\n", "no-handler")).toBe(400);
    expect(await bind("LIMIT = 1\n", "library")).toBe(400);
    expect(await bind(HELLO, endpoint.name)).toBe(409);

    const dropped = await saveScript(portico, endpoint.id, "def main():\n    pass\n");
    expect([dropped.status, dropped.text.includes(endpoint.name)]).toEqual([400, true]);
    expect((await portico.api("DELETE", endpoint.api)).text).toContain(endpoint.name);
    await portico.ok("DELETE", `${endpoint.api}/endpoint`);
    expect(await statusOf(endpoint.call())).toBe(404);
    await portico.ok("DELETE", endpoint.api);
  });

  test("is an administrator's to change, and its owner's to read", async () => {
    const { id } = await createScript(portico, HELLO, { key: author.key });
    const route = `/portal/scripts/${id}/endpoint`;
    const binding = { endpoint: "owned", auth_mode: "signed_in" };
    await portico.ok("PUT", route, binding);
    const other = await addUser(portico, ["author"]);
    for (const [{ key }, status] of [
      [author, 403],
      [other, 404],
    ] as const) {
      const answers = [
        await portico.api("PUT", route, { ...binding, auth_mode: "public" }, { key }),
        await portico.api("POST", `${route}/disable`, {}, { key }),
        await portico.api("DELETE", route, undefined, { key }),
      ];
      expect(answers.map((answer) => answer.status)).toEqual([status, status, status]);
    }
    const listed = (key: string) => portico.ok("GET", "/portal/endpoints", undefined, { key });
    expect((await listed(author.key)).items).toMatchObject([{ ...binding, enabled: true }]);
    expect((await listed(other.key)).items).toEqual([]);
  });

  test("a save, a switch and a status each show in the very next request", async () => {
    const endpoint = await publish(portico, HELLO);
    expect(await (await endpoint.call()).text()).toBe("hello");
    await endpoint.save(handler('return {"body": "again"}'));
    expect(await (await endpoint.call()).text()).toBe("again");

    await portico.ok("POST", `${endpoint.api}/endpoint/disable`);
    await endpoint.rebind({ timeout_seconds: 5 });
    expect(await statusOf(endpoint.call())).toBe(404);
    await portico.ok("POST", `${endpoint.api}/endpoint/enable`);
    for (const status of ["disabled", "deprecated", "superseded", "active"]) {
      await portico.ok("PATCH", endpoint.api, { status });
      expect(await statusOf(endpoint.call())).toBe(status === "active" ? 200 : 503);
    }
  });
});

test("a secret's description can be sent back, and its value is kept", async () => {
  const route = "/admin/secrets/sent-back";
  await portico.ok("PUT", route, { value: "It's a Secret to Everybody" });
  const described = await portico.ok("GET", route);
  await portico.ok("PUT", route, { ...described, allow_connections: ["webhook"] });
  const hook = await publish(portico, HELLO, {
    auth_mode: "signature",
    methods: ["POST"],
    signature: { scheme: "github", secret_name: "sent-back" },
  });
  const digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
  const headers = { "x-hub-signature-256": `sha256=${digest}` };
  expect(await statusOf(hook.call("", { method: "POST", headers, body: "Hello, World!" }))).toBe(
    200,
  );
});

describe("signed_in", () => {
  test("a browser session reads freely, and writes with its CSRF token", async () => {
    const origin = "https://shop.example";
    const options = { methods: ["GET", "POST"], allowed_origins: [origin] };
    const endpoint = await publish(portico, WHO, options);
    const { cookie, headers } = await browserSession(portico);
    const call = (init: RequestInit) => endpoint.call("", { key: null, ...init });
    expect(await (await call({ headers: { cookie } })).json()).toEqual({
      user_id: expect.any(String),
      email: "admin@example.com",
      auth_type: "session",
    });
    expect(await statusOf(call({ method: "POST", headers: { cookie } }))).toBe(403);
    expect(await statusOf(call({ method: "POST", headers }))).toBe(200);
    expect(await statusOf(call({ headers: { cookie, origin } }))).toBe(401);
  });

  test("each refusal has its reason on the endpoint's page, and no audit row", async () => {
    const endpoint = await publish(portico, WHO, { allowed_roles: ["admin", "author"] });
    const expires_at = new Date(clock.now() + 60_000).toISOString();
    const expiring = await addKey(portico, { name: "partner", expires_at });
    const elsewhere = await addKey(portico, { endpoints: ["other"] });
    clock.advance(61_000);
    for (const [key, status] of [
      [null, 401],
      [expiring.key, 401],
      [elsewhere.key, 403],
      [caller.key, 403],
    ] as const) {
      expect(await statusOf(endpoint.call("", { key }))).toBe(status);
    }
    const { samples, counts } = await endpoint.refusals();
    expect(samples.toReversed()).toMatchObject([
      { reason: "no_credential", status: 401, method: "GET", path: endpoint.path },
      { reason: "bad_credential", detail: 'Refused: expired key ("partner").' },
      { reason: "key_not_allowed" },
      { reason: "role_not_allowed" },
    ]);
    expect(counts).toContainEqual({ status: 403, reason: "role_not_allowed", count: 1 });
    expect(await auditOf(`tool_name=endpoint:${endpoint.name}`)).toEqual([]);

    const narrow = await addKey(portico, { endpoints: [endpoint.name] });
    for (const { key } of [narrow, author]) {
      expect(await statusOf(endpoint.call("", { key }))).toBe(200);
    }
  });
});

test("a GET with a session writes only when no other site can have caused it", async () => {
  const endpoint = await publish(portico, handler('return {"json": platform.kv.increment("n")}'));
  const reader = await publish(portico, handler('return {"json": platform.kv.get("n", 0)}'));
  const { cookie, csrfToken } = await browserSession(portico);
  const browser = { cookie, "user-agent": "Mozilla/5.0" };
  const crossSite = { ...browser, "sec-fetch-site": "cross-site" };
  const readOnly = [
    crossSite,
    { ...crossSite, "x-csrf-token": "a guess" },
    { ...browser, "sec-fetch-site": "same-site" },
    { ...browser, referer: "http://elsewhere.example/" },
    browser,
  ];
  for (const headers of readOnly) {
    expect(await statusOf(endpoint.call("", { key: null, headers }))).toBe(500);
    expect(await statusOf(reader.call("", { key: null, headers }))).toBe(200);
  }
  expect((await endpoint.failures())[0].error).toContain("read-only");

  const writing = [
    { ...browser, "sec-fetch-site": "same-origin" },
    { ...browser, "sec-fetch-site": "none" },
    { ...browser, referer: `${portico.url}/automations` },
    { ...browser, "x-csrf-token": csrfToken },
    { ...crossSite, "x-api-key": portico.adminKey },
    { cookie },
  ];
  for (const [index, headers] of writing.entries()) {
    expect(await (await endpoint.call("", { key: null, headers })).json()).toBe(index + 1);
  }
});

describe("rate limits", () => {
  test("a greedy key meets its own limit, and spends no more of the endpoint's", async () => {
    const endpoint = await publish(portico, HELLO, { rate_limit: 5, caller_rate_limit: 3 });
    await statuses(10, () => endpoint.call("", { key: "wrong" }));
    const greedy = await statuses(10, () => endpoint.call());
    expect(greedy.filter((status) => status === 200)).toHaveLength(3);
    expect(Number((await endpoint.call()).headers.get("retry-after"))).toBeGreaterThan(0);

    const { key } = await addKey(portico);
    const other = await statuses(3, () => endpoint.call("", { key }));
    expect(other.toSorted()).toEqual([200, 200, 429]);

    await endpoint.rebind({ timeout_seconds: 5 });
    expect(await statusOf(endpoint.call("", { key: author.key }))).toBe(429);
    clock.advance(60_000);
    expect(await statusOf(endpoint.call())).toBe(200);
  });
});

describe("traces", () => {
  test("a request's audit rows share its request id and the script's principal", async () => {
    // On a busy machine, the embedded `local` can take longer to start than a handler may run.
    await portico.ok("POST", "/admin/connections/local/sql", { sql: "SELECT 1" });
    const source = handler('platform.query("SELECT 1")', 'return {"status": 202}');
    const endpoint = await publish(portico, source);
    const response = await endpoint.call("", { key: caller.key });
    const rows = await auditOf(`session_id=${response.headers.get("x-request-id")}`);
    const principal = `script:${endpoint.name}`;
    expect(rows).toHaveLength(2);
    expect(rows).toContainEqual(expect.objectContaining({ tool_name: "sql_query", principal }));
    expect(rows.find((row: any) => row.source === "endpoint")).toMatchObject({
      event_kind: "endpoint_request",
      tool_name: `endpoint:${endpoint.name}`,
      principal,
      parameters: {
        endpoint: endpoint.name,
        script: endpoint.name,
        version: 1,
        method: "GET",
        status: 202,
        auth_mode: "signed_in",
        caller: { email: caller.email, key_id: caller.keyId, key_name: "test key" },
      },
    });
  });

  test("metrics name the binding and the route's template, never a caller's path", async () => {
    const options = { endpoint: "measured", path: "/{n}", rate_limit: 2 };
    const endpoint = await publish(portico, handler('return {"status": 404}'), options);
    for (const rest of ["/private-1", "/private-2", "/private-3"]) await endpoint.call(rest);
    const headers = { "x-api-key": portico.adminKey };
    const text = await (await portico.fetch("/metrics", { headers })).text();
    expect(text).toContain('endpoint_requests_total{endpoint="measured",status_class="4xx"} 2\n');
    expect(text).toContain('endpoint_request_duration_seconds_count{endpoint="measured"} 2\n');
    expect(text).toContain('endpoint_refusals_total{endpoint="measured",reason="rate_limit"} 1\n');
    expect(text).toMatch(/^http_rate_limited_total\{limiter="endpoint"\} [1-9]/m);
    expect(text).toContain('route="/endpoints/{name}/{rest...}",status="429"');
    expect(text).not.toContain("private-");
  });
});

test("the OpenAPI document is valid, and describes what its reader may call", async () => {
  const source = handler('"""Finds an order.', "", 'Gives its status."""', "return {}");
  await publish(portico, source, { endpoint: "doc", path: "/{id}/", methods: ["GET", "PUT"] });
  await publish(portico, HELLO, { endpoint: "open", auth_mode: "public", open_reads: true });
  await publish(portico, HELLO, { endpoint: "staff", allowed_roles: ["admin"] });
  await publish(portico, HELLO, { endpoint: "off", enabled: false });
  await portico.ok("PUT", "/admin/secrets/hook", { value: "key", allow_connections: ["webhook"] });
  const signature = { scheme: "slack", secret_name: "hook" };
  await publish(portico, HELLO, { endpoint: "hook", auth_mode: "signature", signature });
  const read = (key: string) =>
    portico.ok("GET", "/portal/endpoints/openapi.json", undefined, { key });

  const document = await read(portico.adminKey);
  expect(await validate(structuredClone(document))).toMatchObject({ valid: true });
  expect(document.paths["/endpoints/doc/{id}"].put).toMatchObject({
    summary: "Finds an order.",
    description: "Finds an order.\n\nGives its status.",
    parameters: [{ name: "id", in: "path" }],
  });
  expect(document.paths["/endpoints/open"].get.security).toEqual([]);
  expect(document.paths["/endpoints/hook"].get.parameters[0].name).toBe("x-slack-signature");
  expect(Object.keys(document.paths)).toContain("/endpoints/staff");
  expect(Object.keys(document.paths)).not.toContain("/endpoints/off");

  const callersPaths = Object.keys((await read(caller.key)).paths);
  expect(callersPaths).toContain("/endpoints/doc/{id}");
  expect(callersPaths).not.toContain("/endpoints/staff");
});

describe("beside healthy requests", async () => {
  const healthy = await publish(portico, HELLO);

  /** Sends healthy requests for as long as `trouble` lasts, and expects all of them to succeed. */
  async function whileHealthy<Result>(trouble: Promise<Result>): Promise<Result> {
    let settled = false;
    const done = () => (settled = true);
    trouble.then(done, done);
    do expect(await statuses(2, () => healthy.call())).toEqual([200, 200]);
    while (!settled);
    return trouble;
  }

  test.each([
    ["an endless loop", 504, /time/i, ["while True:", "    pass"]],
    ["a huge string", 503, /memory/i, ['x = "x" * 10000000000']],
    ["a doubling list", 503, /memory/i, ["x = [1]", "while True:", "    x = x + x"]],
    ["a huge shift", 503, /memory/i, ["x = 1 << 10000000000"]],
    ["a huge shift in Python", 503, /memory/i, ["x = 1 << 10000000000"]],
    ["runaway recursion", 500, /recursion|depth/i, ["return handle(req)"]],
    ["a cyclic value", 500, /cycl|itself|nest/i, ["x = []", "x.append(x)", 'return {"json": x}']],
    ["a huge answer", 500, /10 MiB/, ['return {"body": "x" * 11000000}']],
    ["a change to req", 500, /frozen/, ['req["query"]["a"] = "b"']],
    ["an export", 500, /export/, ['platform.export("rows", [], "csv")']],
    ["an endless query", 504, /time/i, ['platform.query("SELECT pg_sleep(600)")']],
  ])("%s gets %i", async (name, status, cause, lines) => {
    const language = name.endsWith("Python") ? "python" : "starlark";
    const timeout_seconds = status === 504 ? 0.5 : 30;
    const endpoint = await publish(portico, handler(...lines), { language, timeout_seconds });
    expect((await whileHealthy(endpoint.call())).status).toBe(status);
    const [failure] = await endpoint.failures();
    expect(failure).toMatchObject({ status, error: expect.stringMatching(cause) });
  });

  test("an endpoint that would take every place gets 503, and leaves others their turn", async () => {
    const hog = await publish(portico, handler("while True:", "    pass"), { timeout_seconds: 2 });
    const answers = await whileHealthy(Promise.all(Array.from({ length: 40 }, () => hog.call())));
    const turnedAway = answers.filter((answer) => answer.status === 503);
    expect(new Set(answers.map((answer) => answer.status))).toEqual(new Set([503, 504]));
    for (const answer of turnedAway) expect(answer.headers.get("retry-after")).toBe("1");
    const { counts } = await hog.refusals();
    expect(counts).toEqual([{ status: 503, reason: "overloaded", count: turnedAway.length }]);
  });
});

test("an invoice handler answers over HTTP as it does under CPython", async (context) => {
  needCPython(context);
  const source = fs.readFileSync(new URL("fixtures/invoice.py", import.meta.url), "utf8");
  // It is due after the clocks have gone forward, and 1.005 and 7% of 1.50 round on a half.
  const order = (encoding: string) => `<?xml version="1.0" encoding="${encoding}"?>
    <order xmlns="urn:example:order" placed="2027-03-19T23:30:00Z">
      <buyer>Müller &amp; Söhne</buyer>
      <lines>
        <line vat="standard" quantity="3"><name> Bürostuhl </name><price>419.99</price></line>
        <line vat="reduced"><name><![CDATA[Tee <grün>]]></name><price>1.50</price></line>
        <line vat="standard"><name>Clip</name><price>1.005</price></line>
      </lines>
    </order>`;
  const good = order("UTF-8");
  const requests = [
    { body: Buffer.from(good) },
    { body: Buffer.from(order("ISO-8859-1"), "latin1") },
    { body: Buffer.from(`\ufeff${order("UTF-16")}`, "utf16le") },
    { body: Buffer.from(good), query: { packed: "1" } },
    { body: Buffer.from(good.replace("&amp;", "&")) },
    { body: Buffer.from(good.replace("reduced", "none")) },
    { body: Buffer.from(good.replace("1.50", "1,50")) },
  ];
  const expected = cpythonOutputs(
    requests.map(
      ({ body, query = {} }) => `${source}
import json
answer = handle({"body": bytes.fromhex("${body.toString("hex")}"), "query": ${JSON.stringify(query)}})
body = answer["body"]
print(json.dumps({"headers": {}, **answer, "body": (body.encode() if isinstance(body, str) else body).hex()}))`,
    ),
  ).map((printed) => JSON.parse(printed));
  expect(expected.map(({ status }) => status)).toEqual([201, 201, 201, 201, 400, 422, 422]);
  expect(Buffer.from(expected[0].body, "hex").toString()).toMatch(
    /03.04.2027 00:30 CEST[^]*1,502.17 €/,
  );

  const endpoint = await publish(portico, source, { language: "python", methods: ["POST"] });
  for (const [at, { body, query }] of requests.entries()) {
    const init = { method: "POST", headers: { "content-type": "application/xml" }, body };
    const answer = await endpoint.call(`?${new URLSearchParams(query)}`, init);
    expect({
      status: answer.status,
      headers: Object.fromEntries(answer.headers),
      body: Buffer.from(await answer.arrayBuffer()).toString("hex"),
    }).toMatchObject(expected[at]);
  }
});

describe("a Python handler whose top level is shared", () => {
  const python = { language: "python" };

  test("never sees another request's state, even while that request is under way", async () => {
    const source = fs.readFileSync(new URL("fixtures/meddler.py", import.meta.url), "utf8");
    const endpoint = await publish(portico, source, python);
    const ask = async (n: number) => (await endpoint.call(`?n=${n}`)).json();
    const first = await ask(1);
    expect(first.after.filter((seen: string, at: number) => seen === first.before[at])).toEqual([]);
    const others = await Promise.all(Array.from({ length: 8 }, (_, n) => ask(n + 2)));
    for (const { before, after, resumed } of [first, ...others, await ask(20)]) {
      expect(before).toEqual(first.before);
      expect(resumed).toEqual(after);
    }
  });

  test.each(["datetime.datetime.now()", "uuid.uuid4()", "secrets.token_hex()", "random.random()"])(
    "takes %s anew for each request, and again in a replay",
    async (expression) => {
      const source = `import datetime, random, secrets, time, uuid
TAKEN = ${expression}
def handle(req):
    time.sleep(0.002)
    raise ValueError(f"<{TAKEN}|{${expression}}>")
`;
      const endpoint = await publish(portico, source, python);
      for (let i = 0; i < 3; i++) expect((await endpoint.call()).status).toBe(500);
      await expect.poll(endpoint.failures).toHaveLength(3);
      const failures = await endpoint.failures();
      const taken = failures.map(({ error }) => /ValueError: (.*)/.exec(error)![1]!);
      expect(new Set(taken.map((text) => text.split("|")[0])).size).toBe(3);
      const replay = `${endpoint.api}/failures/${failures[0].id}/replay`;
      expect((await portico.ok("POST", replay, {})).error).toContain(taken[0]);
    },
  );
});
