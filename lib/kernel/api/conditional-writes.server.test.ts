import { describe, expect, test } from "vitest";
import { createFixtures, newName, SOURCE } from "@/lib/testing/caller-fixtures";
import { CALLER_TABLE } from "@/lib/testing/caller-table";
import { addUser } from "@/lib/testing/identity";
import { onPostgres, startPortico } from "@/lib/testing/portico";
import { toRequest } from "./client";

/** The writes that replace nothing which someone could have read and edited. */
const NOT_EDITS = [
  // They create, and refuse a name that is taken.
  "POST /portal/setup",
  "POST /admin/users",
  "POST /admin/api-keys",
  "POST /portal/oauth/consent",
  "POST /portal/scripts",
  "POST /portal/templates/{template}/install",
  // They end what can never be edited.
  "DELETE /admin/oauth/grants/{id}",
  "DELETE /portal/oauth/grants/{id}",
  "POST /portal/runs/{run_id}/cancel",
  "POST /portal/runs/{run_id}/resume",
  "POST /portal/runs/cancel",
  "POST /portal/approvals/{id}/decision",
  // A folder's lock file is the condition, which an export writes and an import checks.
  "POST /admin/export",
  "POST /admin/import",
  // The current password is its condition.
  "PUT /portal/me/password",
  // It takes no fields, and saves the source that is current then.
  "POST /admin/orphaned-scripts/{id}/adopt",
  // They run something.
  "POST /admin/connections/{name}/sql",
  "POST /admin/connections/{name}/test",
  "POST /admin/settings/alerts/test",
  "POST /admin/settings/bot-check/verify",
  "POST /portal/scripts/{id}/console",
  "POST /portal/scripts/{id}/dry-run",
  "POST /portal/scripts/{id}/failures/{failure_id}/replay",
  "POST /portal/scripts/{id}/failures/{failure_id}/test",
  "POST /portal/scripts/{id}/requests/{request_id}/test",
  "POST /portal/scripts/{id}/runs",
  "POST /portal/runs/retry",
  "POST /portal/runs/{run_id}/signals/{name}",
  "POST /portal/scripts/{id}/tools/{name}/call",
];

const portico = await startPortico();
const servers = [portico, onPostgres ? await portico.replica() : portico];
const fixtures = await createFixtures(portico);
const keyId = await fixtures.newKey();
const { invoker } = portico.services;
const operations = Object.entries<any>(invoker.table);
const edits = operations.filter(([, operation]) => operation.edits);

function call(route: string, input: object, headers = {}, server = portico) {
  const { method, url, body } = toRequest(route, input);
  return server.api(method, url.replace("/api/v1", ""), body, { headers });
}

async function read(route: string, { id, name, project }: any, server = portico) {
  const fields = Object.entries({ id, name, project });
  const key = Object.fromEntries(fields.filter(([field]) => route.includes(`{${field}}`)));
  const { status, headers, body } = await call(route, key, {}, server);
  return { status, body, etag: headers.get("etag") };
}

test("every write names the resource that it edits, or is listed as no edit", () => {
  const unguarded = operations
    .filter(([route, operation]) => invoker.mutates(route as any) && !operation.edits)
    .map(([route]) => route);
  expect(unguarded.sort()).toEqual(NOT_EDITS.toSorted());
});

test.each(edits)("%s takes only the current ETag", async (route, operation) => {
  const input = await CALLER_TABLE[route].input(fixtures);
  const current = () => read(operation.edits.read, input, servers[1]);
  if ((await current()).status === 404) {
    expect((await call(route, input, { "if-match": "*" })).status).toBe(412);
    expect((await call(route, input, { "if-none-match": "*" })).status).toBe(200);
  }
  const before = await current();
  expect(before.etag).toMatch(/^"\w+"$/);
  for (const headers of [{ "if-match": '"stale"' }, { "if-none-match": "*" }]) {
    const { status, body } = await call(route, input, headers);
    expect([status, body.error?.code]).toEqual([412, "precondition_failed"]);
  }
  expect(await current()).toEqual(before);

  const written = await call(route, input, { "if-match": before.etag });
  expect(written.status, written.text).toBeLessThan(300);
  if (operation.shows) expect(written.headers.get("etag")).toBe((await current()).etag);
});

describe("of writers who all read the same, on any replica, exactly one succeeds", () => {
  const { id, binding, schedule } = fixtures;
  const name = "contested";
  const other = (n: number) => [`role-${n}`];
  const EDITS: Record<string, (n: number) => object> = {
    "PATCH /admin/users/{id}": (n) => ({ id: fixtures.owner.id, roles: ["author", ...other(n)] }),
    "PATCH /admin/api-keys/{id}": (n) => ({ id: keyId, tools: other(n) }),
    "PUT /admin/personas/{name}": (n) => ({ name, roles: [], tools: { deny: other(n) } }),
    "PUT /admin/secrets/{name}": (n) => ({ name, value: `a secret value ${n}` }),
    "PUT /admin/connections/{name}": (n) => ({
      name,
      kind: "http",
      base_url: `http://127.0.0.1/${n}`,
    }),
    "PUT /admin/settings/alerts": (n) => ({ emails: [`${n}@example.com`] }),
    "PUT /admin/settings/bot-check": (n) => ({ rate_threshold: n }),
    "PUT /admin/settings/mcp": (n) => ({ mutationAllowlist: other(n) }),
    "PUT /portal/projects/{project}/editors": (n) => ({ project: name, roles: other(n) }),
    "PATCH /portal/scripts/{id}": (n) => ({ id, description: `${n}` }),
    "PUT /portal/scripts/{id}/source": (n) => ({ id, source: `${SOURCE}# ${n}\n` }),
    "PUT /portal/scripts/{id}/endpoint": (n) => ({ id, ...binding, allowed_roles: other(n) }),
    "PUT /portal/scripts/{id}/schedule": (n) => ({ id, ...schedule, args: { n } }),
    "POST /portal/scripts/{id}/tools": () => ({ id, ...fixtures.tool() }),
  };

  test("for every resource", () => {
    const resourceOf = (route: string) => (invoker.table as any)[route].edits.read;
    expect(new Set(Object.keys(EDITS).map(resourceOf))).toEqual(
      new Set(edits.map(([route]) => resourceOf(route))),
    );
  });

  test.each(Object.entries(EDITS))("%s", async (route, edit) => {
    expect((await call(route, edit(100))).status).toBeLessThan(300);
    const { etag } = await read((invoker.table as any)[route].edits.read, edit(100));
    const answers = await Promise.all(
      [1, 2, 3, 4, 5, 6].map((n) => call(route, edit(n), { "if-match": etag }, servers[n % 2])),
    );
    const outcomes = answers.map(({ status }) => (status < 300 ? "saved" : status));
    expect(outcomes.sort()).toEqual([412, 412, 412, 412, 412, "saved"]);
  });
});

test("a tag passes as a proxy or a shell leaves it, and among others", async () => {
  const route = "PATCH /portal/scripts/{id}";
  const { etag } = await read("GET /portal/scripts/{id}", fixtures);
  for (const sent of [`W/${etag}`, etag!.slice(1, -1), `"other", ${etag}`, "*"]) {
    expect((await call(route, { id: fixtures.id }, { "if-match": sent })).status).toBe(200);
  }
  expect((await call(route, { id: fixtures.id }, { "if-match": "" })).status).toBe(412);
});

test("a condition tells nothing of another author's script", async () => {
  const { key } = await addUser(portico, ["author"]);
  const options = { key, headers: { "if-match": '"stale"' } };
  const answer = await portico.api("PATCH", `/portal/scripts/${fixtures.id}`, {}, options);
  expect(answer.status).toBe(404);
});

test("a write that cannot keep a condition refuses it, and a read ignores it", async () => {
  const headers = { "if-match": '"any"' };
  const name = newName();
  expect((await call("POST /admin/api-keys", { name }, headers)).status).toBe(412);
  const { status, text } = await call("GET /admin/api-keys", {}, headers);
  expect([status, text.includes(name)]).toEqual([200, false]);
});

test("the OpenAPI document has the headers and the refusal", async () => {
  const { paths } = await portico.ok("GET", "/openapi.json");
  const { get, patch } = paths["/api/v1/admin/users/{id}"];
  expect(get.responses[200].headers).toHaveProperty("ETag");
  expect(patch.parameters).toContainEqual(
    expect.objectContaining({ name: "If-Match", in: "header" }),
  );
  expect(patch.responses).toHaveProperty("412");
});
