import { validate } from "@readme/openapi-parser";
import { describe, expect, test } from "vitest";
import { commands } from "@/lib/host/server/commands";
import { publish } from "@/lib/testing/endpoints";
import { generateClient } from "@/lib/testing/generated-client";
import { addKey, addUser } from "@/lib/testing/identity";
import { bareCaller } from "@/lib/testing/mcp-client";
import { publishOrdersApi } from "@/lib/testing/orders-api";
import { onPostgres, startPortico } from "@/lib/testing/portico";
import { createScript, saveScript } from "@/lib/testing/scripts";

const portico = await startPortico();
const caller = await addUser(portico, ["caller"]);

/** A source whose functions each answer with their own name and what they were given. */
const naming = (...names: string[]) =>
  names
    .map((name) => `def ${name}(req):\n    return {"json": ["${name}", req["params"]]}\n`)
    .join("\n");
const route = (line: string, fields = {}) => {
  const [method, path, name] = line.split(" ");
  return { method, path, function: name, ...fields };
};
const posting = (json: unknown) => ({
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify(json),
});
const jsonOf = async (answer: Promise<Response>): Promise<any> => (await answer).json();
const document = (key: string) =>
  portico.ok("GET", "/portal/endpoints/openapi.json", undefined, { key });

describe("routes", async () => {
  const SOURCE = naming("listing", "one", "latest", "remove", "handle");
  const ORIGIN = "https://shop.example";
  const api = await publish(portico, SOURCE, {
    allowed_origins: [ORIGIN],
    allowed_roles: ["admin", "caller"],
    routes: [
      route("GET /{id} one"),
      route("GET /latest latest"),
      route("GET / listing"),
      route("DELETE /{number} remove", { allowed_roles: ["admin", "author"] }),
      route("POST /{id}/cancel"),
    ],
  });

  test.each([
    ["GET", "", ["listing", {}]],
    ["GET", "/", ["listing", {}]],
    ["GET", "/a%2Fb/", ["one", { id: "a/b" }]],
    ["GET", "/latest", ["latest", {}]],
    ["GET", "/l%61test", ["latest", {}]],
    ["DELETE", "/latest", ["remove", { number: "latest" }]],
    ["POST", "/7/cancel", ["handle", { id: "7" }]],
  ])("%s %s reaches its function", async (method, rest, expected) => {
    expect(await jsonOf(api.call(rest, { method }))).toEqual(expected);
  });

  test("404, 405 and preflights follow the path", async () => {
    const ask = async (method: string, rest: string, header = "allow") => {
      const { status, headers } = await api.call(rest, { method, headers: { origin: ORIGIN } });
      return [status, headers.get(header)?.split(", ").sort().join(" ")];
    };
    expect(await ask("HEAD", "/7")).toEqual([200, undefined]);
    expect(await ask("PUT", "/7/nothing")).toEqual([404, undefined]);
    expect(await ask("GET", "/%ff")).toEqual([400, undefined]);
    expect(await ask("POST", "/7")).toEqual([405, "DELETE GET HEAD"]);
    expect(await ask("GET", "/7/cancel")).toEqual([405, "POST"]);
    const allowed = "access-control-allow-methods";
    expect(await ask("OPTIONS", "", allowed)).toEqual([204, "GET HEAD"]);
    expect(await ask("OPTIONS", "/7/cancel", allowed)).toEqual([204, "POST"]);
    expect(await ask("OPTIONS", "/7/nothing", allowed)).toEqual([404, undefined]);
  });

  test("a route narrows the binding's roles, and never widens them", async () => {
    const author = await addUser(portico, ["author"]);
    const status = async (method: string, key: string) =>
      (await api.call("/7", { method, key })).status;
    expect(await status("GET", caller.key)).toBe(200);
    expect(await status("DELETE", caller.key)).toBe(403);
    expect(await status("DELETE", author.key)).toBe(403);
  });

  test("a save must keep every route's function, taking req", async () => {
    for (const source of [
      SOURCE.replace("latest(", "newest("),
      SOURCE.replace("latest(req)", "latest(req, more)"),
    ]) {
      const { status, body } = await saveScript(portico, api.id, source);
      expect(status).toBe(400);
      expect(body.error.message).toContain(`latest(req), which the endpoint "${api.name}" calls`);
    }
    const { body } = await portico.api("DELETE", api.api);
    expect(body.error.message.split("the endpoint")).toHaveLength(2);
  });

  test("what GET gives can be sent back", async () => {
    const binding = await portico.ok("GET", `${api.api}/endpoint`);
    expect(binding).toMatchObject({ methods: [], path: "" });
    expect((await portico.ok("PUT", `${api.api}/endpoint`, binding)).routes).toEqual(
      binding.routes,
    );
  });

  test.each([
    [
      { routes: [route("GET /{a}"), route("GET /{b}/")] },
      "routes.1.path: GET /{a} and GET /{b} are",
    ],
    [{ routes: [route("GET /{a}/x"), route("GET /y/{b}")] }, "both fit /y/x"],
    [{ routes: [route("GET /{a}/x"), route("HEAD /y/{b}")] }, "ambiguous"],
    [{ routes: [route("GET /"), { method: "GET" }] }, "ambiguous"],
    [{ routes: [route("GET /{")] }, "routes.0.path"],
    [{ routes: [] }, "at least one route"],
    [{ routes: [route("GET / absent")] }, "does not define absent(req)"],
    [{ routes: [route("GET /")], path: "/{id}" }, "in place of methods and path"],
    [{ routes: [route("GET /", { body_schema: {} })] }, "A GET has no body"],
    [{ routes: [route("PUT /", { body_schema: { type: "text" } })] }, "routes.0.body_schema"],
    [{ routes: [route("GET /", { query_schema: { type: "array" } })] }, "routes.0.query_schema"],
    [
      {
        routes: [route("GET /", { allowed_roles: ["admin"] })],
        auth_mode: "public",
        allowed_roles: null,
      },
      "signed_in",
    ],
    [{ routes: null, methods: [] }, "at least one method"],
  ])("refuses %j", async (fields, message) => {
    await expect(api.rebind(fields)).rejects.toThrow(message);
  });

  test("a draft, the console and manage_script call the route's function", async () => {
    const source = SOURCE.replace('["one"', '["edited"');
    const draft = (fields: object) =>
      portico.api("POST", `${api.api}/dry-run`, { source, ...fields });
    expect((await draft({ request: { path: "/7" } })).body.result.json).toEqual([
      "edited",
      { id: "7" },
    ]);
    expect((await draft({ request: {}, function: "remove" })).body.result.json[0]).toBe("remove");
    expect((await draft({ request: { path: "/a/b/c" } })).text).toContain("fits no route");

    const send = async (fields: object) =>
      (await portico.ok("POST", `${api.api}/console`, fields)).response;
    expect((await send({ target: "draft", source, path: "/7" })).body).toContain("edited");
    expect((await send({ target: "live", path: "/latest" })).body).toContain("latest");
    expect((await send({ target: "draft", method: "PUT", path: "/7" })).status).toBe(405);
    const unbound = { path: "/a/b/9", path_template: "/a/b/{n}", function: "latest" };
    expect((await send({ target: "draft", ...unbound })).body).toBe('["latest",{"n":"9"}]');

    const agent = bareCaller(portico.url, portico.adminKey);
    const { name } = await createScript(portico, naming("ping"));
    const binding = {
      endpoint: "by-agent",
      auth_mode: "signed_in",
      routes: [route("GET /{n} ping")],
    };
    await agent.json("manage_script", { command: "endpoint_set", name, ...binding });
    const run = { command: "run_draft", name, request: { path: "/1" } };
    expect((await agent.json("manage_script", run)).result.json).toEqual(["ping", { n: "1" }]);
  });
});

describe("request schemas", async () => {
  const api = await publish(
    portico,
    'def handle(req):\n    return {"json": platform.kv.increment("runs")}\n',
    {
      routes: [
        route("POST /", {
          query_schema: {
            type: "object",
            properties: {
              limit: { type: "integer", maximum: 100 },
              dry: { type: "boolean" },
              tag: { type: "array", items: { type: "number" } },
            },
          },
          body_schema: {
            type: "object",
            required: ["customer", "lines"],
            additionalProperties: false,
            properties: {
              customer: { type: "string" },
              lines: { type: "array", items: { properties: { price: { multipleOf: 0.01 } } } },
            },
          },
        }),
      ],
    },
  );
  const GOOD = { customer: "Acme", lines: [{ price: 19.99 }] };
  const misfits = async (query: string, init: RequestInit = posting(GOOD)) => {
    const response = await api.call(query, init);
    expect(response.status).toBe(400);
    const { details } = ((await response.json()) as any).error;
    return details.map(({ field, message }: any) => `${field} ${message}`);
  };

  test("each field is named, and the script does not run", async () => {
    expect(
      await misfits(
        "?limit=101&dry=yes&tag=1&tag=x",
        posting({ lines: [{}, { price: 0.001 }], note: 1 }),
      ),
    ).toEqual([
      "query.limit must be <= 100",
      "query.dry must be boolean",
      "query.tag.1 must be number",
      "body.customer is required",
      "body.note is not allowed",
      "body.lines.1.price must be multiple of 0.01",
    ]);
    expect(await misfits("?limit=1.0")).toEqual(["query.limit must be integer"]);
    expect(await misfits("?limit=1&limit=999")).toEqual(["query.limit must be given only once"]);
    expect(await misfits("", { method: "POST" })).toEqual(["body is required"]);
    const asText = { method: "POST", body: JSON.stringify(GOOD) };
    expect((await misfits("", asText))[0]).toContain("Content-Type: application/json");
    const lines = Array.from({ length: 20_000 }, () => ({ price: 0.001 }));
    expect(await misfits("", posting({ ...GOOD, lines }))).toHaveLength(1);

    expect(await jsonOf(api.call("?limit=100&dry=true&tag=1.5&other=x", posting(GOOD)))).toBe(1);
    expect((await api.refusals()).counts).toEqual([
      { status: 400, reason: "schema_mismatch", count: 6 },
    ]);
  });

  test("audit rows name the routes, without their schemas", async () => {
    const latest = async (tool: string) =>
      (await portico.ok("GET", `/admin/audit?tool_name=${encodeURIComponent(tool)}`)).items.map(
        (row: any) => row.parameters,
      );
    await api.call("", posting(GOOD));
    await expect.poll(async () => (await latest(`endpoint:${api.name}`))[0]?.route).toBe("POST /");
    const bound = (await latest("PUT /portal/scripts/{id}/endpoint")).find(
      ({ id }: any) => id === api.id,
    );
    expect(bound.routes).toEqual([{ method: "POST", path: "/" }]);
  });

  test("a draft is refused as a caller is", async () => {
    const sent = await portico.ok("POST", `${api.api}/console`, {
      target: "draft",
      ...posting({ lines: [] }),
    });
    expect(JSON.parse(sent.response.body).error.details).toEqual([
      { field: "body.customer", message: "is required" },
    ]);
    const request = { json: GOOD, query: { limit: "many" } };
    expect((await portico.api("POST", `${api.api}/dry-run`, { request })).text).toContain(
      "query.limit must be integer",
    );
  });
});

describe.each(["starlark", "python"] as const)("response_schema in %s", async (language) => {
  const source = (answer: string, tested = "") =>
    `def total(req):\n    return ${answer}\n${tested && `def test_total():\n    total(${tested})\n`}`;
  const response_schema = {
    type: "object",
    required: ["sum"],
    properties: { sum: { type: "number" } },
  };
  const api = await publish(portico, source('{"json": {"sum": "1"}}'), {
    language,
    routes: [route("GET /{id} total", { response_schema })],
  });
  const BROKEN =
    'breaks the "Response schema" (response_schema) of GET /{id}: response.sum must be number';

  test("fails a draft and a test, and holds up no caller", async () => {
    const draft = await portico.ok("POST", `${api.api}/dry-run`, { request: { path: "/1" } });
    expect(draft).toMatchObject({ status: "failed", error: expect.stringContaining(BROKEN) });
    for (const request of ["testing.request()", 'req = testing.request(path = "/1")', "None"]) {
      const saved = await saveScript(portico, api.id, source('{"json": {"sum": "1"}}', request));
      expect(saved.body.error.message).toContain(BROKEN);
      expect(saved.body.error.details[0].line).toBe(4);
    }
    await expect(api.save(source('{"body": "one"}', "None"))).rejects.toThrow("it is not JSON");
    expect((await api.call("/1")).status).toBe(200);
  });

  test("passes an answer that fits, and one that is no success", async () => {
    for (const answer of [
      '{"json": {"sum": 1.5}}',
      '{"status": 404, "json": "no"}',
      '{"status": 204}',
    ]) {
      expect((await api.save(source(answer, "testing.request()"))).tests).toMatchObject([
        { passed: true },
      ]);
    }
  });
});

test("failures and charts are split by route, and a replay calls the route's function", async () => {
  const source = `${naming("listing")}def share(req):\n    return {"json": 6 // int(req["params"]["n"])}\n`;
  const routes = [
    route("GET / listing"),
    route("GET /{n} share", { response_schema: { type: "integer" } }),
  ];
  const api = await publish(portico, source, { routes });
  for (const rest of ["", "/0", "/1", "/2"]) await api.call(rest);
  await api.call("", { key: null });

  const only = (name: string) => `?route=${encodeURIComponent(name)}`;
  const chart = await portico.ok("GET", `${api.api}/statistics${only("GET /")}`);
  expect(chart.totals).toMatchObject({ requests: 1, errors: 0, refused: 1 });
  expect(chart.routes).toMatchObject([
    { route: "GET /{n}", requests: 3, errors: 1, refused: 0 },
    { route: "GET /", requests: 1 },
  ]);
  expect((await portico.ok("GET", `${api.api}/statistics`)).totals.requests).toBe(4);
  expect((await portico.ok("GET", `${api.api}/failures${only("GET /")}`)).items).toEqual([]);
  const groups = await portico.ok("GET", `${api.api}/failure-groups${only("GET /{n}")}`);
  expect(groups).toMatchObject({
    routes: ["GET /{n}"],
    items: [{ latest: { route: "GET /{n}" } }],
  });

  const failure = `${api.api}/failures/${groups.items[0].latest.id}`;
  const answering = (value: string) => source.replace(/6 \/\/.*\)/, value);
  const replay = (text: string) => portico.ok("POST", `${failure}/replay`, { source: text });
  expect(await replay(answering("0"))).toMatchObject({ status: "succeeded", result: { json: 0 } });
  expect((await replay(answering('"none"'))).error).toContain("response must be integer");
  const made = await portico.ok("POST", `${failure}/test`, { source: answering("0") });
  expect(made.test).toContain("response = share(testing.request(");
  expect((await api.save(made.source)).tests).toMatchObject([{ passed: true }]);
});

test("one import renames a route's function and changes its answer and its schema", async () => {
  const source = (name: string, answer: string) =>
    `def ${name}(req):\n    return {"json": ${answer}}\ndef kept(req):\n    return ${name}(req)\ndef test_it():\n    kept(None)\n`;
  const routes = (name: string, type: string) => [
    route(`GET / ${name}`),
    route("GET /kept kept", { response_schema: { type } }),
  ];
  const api = await publish(portico, source("old", "1"), { routes: routes("old", "integer") });
  const host: any = { services: async () => portico.services };
  const { files } = await commands.exportFiles(host, {});
  const [script, manifest] = ["star", "json"].map(
    (end) => `scripts/default/${api.name}.${end}`,
  ) as [string, string];
  const settings = JSON.parse(files[manifest]!);
  expect(settings.endpoint.routes).toEqual(routes("old", "integer"));
  const importing = async (text: string, wanted: object[]) => {
    const endpoint = { ...settings.endpoint, methods: undefined, routes: wanted };
    const folder = {
      ...files,
      [script]: text,
      [manifest]: JSON.stringify({ ...settings, endpoint }),
    };
    return (await commands.importFiles(host, { files: folder, dryRun: false })).join("\n");
  };
  await expect(importing(source("new", "1"), routes("old", "integer"))).rejects.toThrow("old(req)");
  await expect(importing(source("new", "1"), routes("new", "string"))).rejects.toThrow(
    "must be string",
  );
  expect(await importing(source("new", '"one"'), routes("new", "string"))).toContain(
    `bind /endpoints/${api.name}`,
  );
  expect(await jsonOf(api.call())).toBe("one");
  expect(await importing(source("new", '"one"'), routes("new", "string"))).not.toContain("bind");
});

test("dataclasses are offered as schemas", async () => {
  const source = `
    import enum
    from dataclasses import dataclass, field
    from decimal import Decimal
    from typing import ClassVar, Optional

    class Size(enum.Enum):
        SMALL = "s"
        LARGE = "l"

    @dataclass
    class Line:
        price: Decimal
        size: Size | None = None

    @dataclass
    class Named:
        name: str

    @dataclass(frozen=True)
    class Order(Named):
        """A sale."""
        LIMIT: ClassVar[int] = 3
        note: Optional[str]
        lines: list[Line] = field(default_factory=list)
        parent: "Order | None" = None
        count: int = 1
  `;
  const { id } = await createScript(portico, source, { language: "python" });
  const { items } = await portico.ok("GET", `/portal/scripts/${id}/dataclasses`);
  expect(items.map(({ name }: any) => name)).toEqual(["Line", "Named", "Order"]);
  expect(items[2].schema).toEqual({
    type: "object",
    description: "A sale.",
    properties: {
      name: { type: "string" },
      note: { type: ["string", "null"] },
      lines: { type: "array", items: { $ref: "#/$defs/Line" } },
      parent: { anyOf: [{ $ref: "#" }, { type: "null" }] },
      count: { type: "integer", default: 1 },
    },
    required: ["name", "note"],
    additionalProperties: false,
    $defs: { Line: items[0].schema },
  });
  expect(items[0].schema.properties).toEqual({
    price: { type: "number" },
    size: { enum: ["s", "l", null] },
  });
});

describe("OpenAPI", async () => {
  const orders = await publishOrdersApi(portico);
  const tree = {
    $schema: "http://json-schema.org/draft-07/schema#",
    type: "object",
    properties: {
      children: { type: "array", items: { $ref: "#" } },
      at: { $ref: "#/definitions/pair" },
    },
    definitions: { pair: { type: "array", items: [{ type: "number" }, { type: "number" }] } },
  };
  const query_schema = {
    type: "object",
    required: ["n"],
    properties: { n: { $ref: "#/$defs/n" } },
    $defs: { n: { type: "integer" } },
  };
  await publish(portico, naming("handle"), {
    endpoint: "trees",
    routes: [
      route("PUT /{id}", { body_schema: tree, query_schema }),
      route("DELETE /{name}", { allowed_roles: ["admin"] }),
    ],
  });
  const keyFor = async (endpoint: string) =>
    (await addKey(portico, { user_email: caller.email, endpoints: [endpoint] })).key;

  test("is valid, and a narrow key gets only what it may call", async () => {
    const whole = await document(portico.adminKey);
    expect(await validate(structuredClone(whole))).toMatchObject({ valid: true });
    expect(Object.keys(whole.paths["/endpoints/trees/{id}"])).toEqual(["put", "delete"]);

    const key = await keyFor("trees");
    const { paths, components } = await document(key);
    expect(Object.keys(paths)).toEqual(["/endpoints/trees/{id}"]);
    expect(Object.keys(paths["/endpoints/trees/{id}"])).toEqual(["put"]);
    expect(paths["/endpoints/trees/{id}"].put.parameters[1]).toEqual({
      name: "n",
      in: "query",
      required: true,
      schema: { $ref: "#/components/schemas/PutTreesByIdQueryN" },
    });
    expect(components.schemas.PutTreesByIdBody.properties.children.items.$ref).toBe(
      "#/components/schemas/PutTreesByIdBody",
    );
    expect(JSON.stringify(components)).not.toContain("Orders");
    const administrators = await addKey(portico, { endpoints: ["trees"] });
    expect(Object.keys((await document(administrators.key)).paths)).toHaveLength(1);
    expect((await portico.api("GET", "/portal/endpoints", undefined, { key })).status).toBe(403);
  });

  // The database makes no difference to a generator.
  test.runIf(onPostgres)(
    "a generated client lists, gets, creates and cancels",
    async () => {
      const { sdk, types } = await generateClient(portico.url, await keyFor(orders.name));
      expect(types).toMatch(
        /OrdersCreateOrderBody = \{\s+customer: string;\s+unit_price: number;\s+quantity\?: number;/,
      );
      expect(types).toContain("status?: 'open' | 'cancelled'");
      expect(types).toContain("200: OrdersGetOrderAnswer");

      const create = (body: object) => sdk.ordersCreateOrder({ body });
      const first = await create({ customer: "Acme", unit_price: 0.125, quantity: 5 });
      expect(first.response.status).toBe(201);
      expect(first.data).toEqual({ id: 1, customer: "Acme", total: 0.63, status: "open" });
      const second = await create({ customer: "Bolt", unit_price: 2 });
      expect((await sdk.ordersGetOrder({ path: { id: "1" } })).data).toEqual(first.data);
      expect((await sdk.ordersCancelOrder({ path: { id: "1" } })).data.status).toBe("cancelled");
      const open = await sdk.ordersListOrders({ query: { status: "open", limit: 10 } });
      expect(open.data).toEqual({ orders: [second.data] });
      expect((await sdk.ordersGetOrder({ path: { id: "x" } })).response.status).toBe(404);
      expect((await create({ customer: "Acme" })).error.error.details).toEqual([
        { field: "body.unit_price", message: "is required" },
      ]);
    },
    120_000,
  );
});
