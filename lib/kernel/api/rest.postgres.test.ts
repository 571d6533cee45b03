import { validate } from "@readme/openapi-parser";
import { expect, test } from "vitest";
import { startPortico } from "@/lib/testing/portico";
import { createClient } from "./client";

const portico = await startPortico();

test("the OpenAPI document is valid, and has every operation", async () => {
  const { body: document } = await portico.api("GET", "/openapi.json", undefined, { key: null });
  const described = Object.entries<object>(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace("/api/v1", "")}`),
  );
  expect(described.sort()).toEqual(Object.keys(portico.services.invoker.table).sort());
  expect(await validate(document)).toMatchObject({ valid: true });
});

test("the validator does refuse a broken document", async () => {
  const document = await portico.ok("GET", "/openapi.json");
  document.paths["/api/v1/portal/scripts/{id}"].get.parameters = [];
  expect(await validate(document)).toMatchObject({ valid: false });
});

test("invalid input names each field", async () => {
  const { status, body } = await portico.api("POST", "/admin/users", { emial: "a@example.com" });
  expect(status).toBe(400);
  expect(body.error.details.map((detail: any) => detail.field).sort()).toEqual([
    "email",
    "emial",
    "roles",
  ]);
});

test("null is a field left out, except in a PATCH", async () => {
  const source = "def handle(req):\n    return {}";
  const unset = { language: null, project: null, description: null };
  const script = await portico.ok("POST", "/portal/scripts", { name: "nulls", source, ...unset });
  expect(script).toMatchObject({ language: "starlark", project: "default", description: "" });

  const route = `/portal/scripts/${script.id}`;
  const draft = { source: null, args: null, request: {}, allow_writes: null };
  expect(await portico.ok("POST", `${route}/dry-run`, draft)).toMatchObject({
    status: "succeeded",
  });
  const persona = { roles: ["analyst"], tools: { allow: ["kv_*"], deny: null }, connections: null };
  expect(await portico.ok("PUT", "/admin/personas/nulls", persona)).toMatchObject({
    tools: { allow: ["kv_*"], deny: [] },
    connections: { allow: [], deny: [] },
  });

  const required = await portico.api("PUT", `${route}/source`, { source: null });
  expect(required.body.error.message).toBe("source: This field is required");
  expect(
    (await portico.api("POST", "/admin/users", { email: "a@b.c", roles: [null] })).status,
  ).toBe(400);
  expect((await portico.api("PATCH", route, { description: null })).status).toBe(400);
});

test.each([
  ["{", 400, /not JSON/],
  ["[]", 400, /must be a JSON object/],
  ['{"name": "a\\u0000b"}', 400, /name: Holds a NUL/],
  [`{"name": ${"[".repeat(300)}${"]".repeat(300)}}`, 400, /200/],
  [JSON.stringify({ name: "x".repeat(1024 * 1024) }), 413, /1048576 bytes/],
])("a bad body is refused with its cause (%#)", async (sent, status, message) => {
  const answer = await portico.api("POST", "/admin/api-keys", sent);
  expect([answer.status, answer.body.error.message]).toEqual([
    status,
    expect.stringMatching(message),
  ]);
});

test("a body with a byte order mark, sent as curl's default type, is read", async () => {
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  const answer = await portico.api("POST", "/admin/api-keys/", '\uFEFF{"name": "é"}', { headers });
  expect([answer.status, answer.body.name]).toEqual([201, "é"]);
});

test("unknown routes, wrong methods and bad escapes", async () => {
  expect((await portico.api("GET", "/nothing")).body.error.code).toBe("not_found");
  const wrong = await portico.api("PUT", "/admin/api-keys", {});
  expect([wrong.status, wrong.headers.get("allow")]).toEqual([405, "GET, POST"]);
  expect((await portico.api("GET", "/portal/scripts/%zz")).status).toBe(400);
  expect((await portico.api("GET", "/portal/scripts/%00")).status).toBe(400);
});

test("the typed client fills in paths and queries, and throws the error envelope", async () => {
  const call = createClient<any>(portico.url, () => ({ "x-api-key": portico.adminKey }));
  expect(await call("GET /admin/users", { limit: 1 })).toMatchObject({ items: [{}] });
  await expect(call("GET /portal/scripts/{id}", { id: "a/b" })).rejects.toMatchObject({
    status: 404,
    code: "not_found",
  });
});
