import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { toRequest } from "@/lib/kernel/api/client";
import type { Actor } from "@/lib/kernel/base/actor";
import { PorticoError } from "@/lib/kernel/base/errors";
import type { RouteKey } from "@/lib/kernel/operations/operation";
import { createFixtures, type Fixtures, PROJECT } from "@/lib/testing/caller-fixtures";
import {
  type Caller,
  CALLER_TABLE,
  CALLERS,
  REFUSED_WITH_LOST_ROLES,
} from "@/lib/testing/caller-table";
import { addKey, addUser, browserSession } from "@/lib/testing/identity";
import { startPortico, type TestPortico } from "@/lib/testing/portico";

const SESSION = "session without its CSRF token";
/** Refusals belong in the audit log, and a timer stores earlier requests' counts and sends notices. */
const NOT_COMPARED = [
  "audit_events",
  "traffic_rollups",
  "refusal_counts",
  "refusal_samples",
  "notices",
];

let portico: TestPortico;
let fixtures: Fixtures;
let scriptRun: Actor;
let credentials: Record<Exclude<Caller, "script run">, Record<string, string>>;
let snapshotQuery: string;

beforeAll(async () => {
  portico = await startPortico();
  fixtures = await createFixtures(portico);
  const header = ({ key }: { key: string }) => ({ "x-api-key": key });
  // One is an editor by name, and one by a role whose persona denies the state that the script reads.
  const editor = await addUser(portico, ["author", "caller"]);
  await portico.ok("PUT", "/admin/personas/trainees", {
    roles: ["trainee"],
    tools: { deny: ["kv_*"] },
  });
  const editors = { users: [editor.email], roles: ["trainee"] };
  await portico.ok("PUT", `/portal/projects/${PROJECT}/editors`, editors);
  credentials = {
    anonymous: {},
    "narrow key": header(await addKey(portico, { endpoints: ["owned"], tools: ["*"] })),
    [SESSION]: { cookie: (await browserSession(portico)).cookie },
    caller: header(await addUser(portico, ["caller"])),
    "another author": header(await addUser(portico, ["author"])),
    owner: header(fixtures.owner),
    editor: header(editor),
    "editor who reaches less": header(await addUser(portico, ["author", "caller", "trainee"])),
    administrator: header({ key: portico.adminKey }),
  };
  const { key, ...administrator } = await portico.services.identity.keys.verify(portico.adminKey);
  scriptRun = { ...administrator, authType: "script", principal: "script:any" };
  snapshotQuery = Object.keys(await portico.dump())
    .filter((table) => !NOT_COMPARED.includes(table))
    .map((table) => `SELECT '${table} ' || whole::text AS row FROM ${table} whole`)
    .join(" UNION ALL ");
}, 120_000);

const snapshot = () => portico.sql(`${snapshotQuery} ORDER BY 1`);

/** A script has no way to HTTP: `manage_script` hands its calls to the invoker. */
async function call(caller: Caller, route: string, input: object) {
  if (caller !== "script run") {
    const { method, url, body } = toRequest(route, input);
    const options = { key: null, headers: credentials[caller] };
    return portico.api(method, url.replace("/api/v1", ""), body, options);
  }
  const context = { requestId: randomUUID(), baseUrl: portico.url };
  try {
    await portico.services.invoker.invoke(route as RouteKey, { ...input }, scriptRun, context);
    return { status: 200, text: "" };
  } catch (error) {
    if (!(error instanceof PorticoError)) throw error;
    return { status: error.status, text: error.message };
  }
}

test("the table has every operation, and no other", () => {
  expect(Object.keys(CALLER_TABLE).sort()).toEqual(
    Object.keys(portico.services.invoker.table).sort(),
  );
});

test.each(Object.entries(CALLER_TABLE))("%s", async (route, row) => {
  const refusals = route.startsWith("GET ") ? row.refusals : { ...row.refusals, [SESSION]: 403 };
  const input = await row.input(fixtures);
  const before = await snapshot();
  for (const [caller, expected] of Object.entries(refusals)) {
    const { status, text } = await call(caller as Caller, route, input);
    expect(status, `${caller}: ${text}`).toBe(expected);
  }
  expect(await snapshot()).toEqual(before);

  // The same kind of input works for the others, so it was the caller that was refused.
  for (const caller of CALLERS.filter((caller) => !(caller in refusals))) {
    const { status, text } = await call(caller, route, await row.input(fixtures));
    expect(row.status ? [row.status] : [200, 201, 202], `${caller}: ${text}`).toContain(status);
  }
  // Some rows save a version, and the others are written for one of the owner's.
  if (/source|restore/.test(route)) await fixtures.saveVersion();
});

describe("the owner, having lost a role that they saved with", () => {
  const setRoles = (roles: string[]) =>
    portico.ok("PATCH", `/admin/users/${fixtures.owner.id}`, { roles });
  beforeAll(async () => {
    await fixtures.saveVersion();
    await setRoles(["author"]);
  });
  afterAll(() => setRoles(["author", "caller"]));

  test.each(REFUSED_WITH_LOST_ROLES)("%s", async (route) => {
    const row = CALLER_TABLE[route]!;
    const input = await row.input(fixtures);
    const before = await snapshot();
    const { status, text } = await call("owner", route, input);
    expect(status, text).toBe(403);
    expect(await snapshot()).toEqual(before);
    expect((await call("administrator", route, input)).status).toBeLessThan(300);
  });
});

test("no list shows another author a script that is not theirs", async () => {
  await fixtures.bind();
  await fixtures.setSchedule();
  for (const list of ["scripts", "endpoints", "failures", "schedules"]) {
    for (const caller of ["owner", "editor", "editor who reaches less"] as const)
      expect((await call(caller, `GET /portal/${list}`, {})).text).toContain(fixtures.id);
    const { text } = await call("another author", `GET /portal/${list}`, {});
    expect(text).not.toContain(fixtures.id);
  }
});

test("someone who owns a script cannot be deleted", async () => {
  const { status, text } = await portico.api("DELETE", `/admin/users/${fixtures.owner.id}`);
  const { name } = await portico.ok("GET", `/portal/scripts/${fixtures.id}`);
  expect([status, text]).toEqual([409, expect.stringContaining(name)]);
});
