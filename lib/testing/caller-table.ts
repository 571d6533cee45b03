import { type Fixtures, newName, PROJECT, SOURCE } from "./caller-fixtures";

export const CALLERS = [
  "anonymous",
  "narrow key",
  "session without its CSRF token",
  "script run",
  "caller",
  "another author",
  "owner",
  "editor",
  "editor who reaches less",
  "administrator",
] as const;

export type Caller = (typeof CALLERS)[number];

/** The status with which each caller is refused. Whoever is not listed is let through. */
type Refusals = Partial<Record<Caller, number>>;

// The narrow key, the session and the script run are all an administrator's.
const anyone: Refusals = {};
const signedIn: Refusals = { anonymous: 401, "narrow key": 403, "script run": 403 };
const authors: Refusals = { ...signedIn, caller: 403 };
const owner: Refusals = { ...authors, "another author": 404 };
/** What would lend the roles of the script's version, or show what it read. */
const inReach: Refusals = { ...owner, "editor who reaches less": 403 };
/** A save is refused if the published script would lose a tool that it uses. */
const saving: Refusals = { ...owner, "editor who reaches less": 400 };
const publisher: Refusals = { ...inReach, owner: 403, editor: 403 };
const admin: Refusals = { ...publisher, "another author": 403 };
/** Someone else's grant is not found, whatever scripts they share. */
const grantee: Refusals = { ...owner, editor: 404, "editor who reaches less": 404 };
/** A question can quote what its script read. */
const unasked: Refusals = { caller: 404, "editor who reaches less": 404 };
const inPerson: Refusals = { ...admin, administrator: 403 };
/** A script may call what only reads scripts. */
const reading = ({ "script run": _, ...refusals }: Refusals): Refusals => refusals;

interface Row {
  refusals: Refusals;
  /** Prepares whatever the call needs, and gives an input that would work. */
  input(fixtures: Fixtures): object | Promise<object>;
  /** What those let through get, where it cannot be success. */
  status?: number;
}

const row = (refusals: Refusals, input: Row["input"] = () => ({}), status?: number): Row => ({
  refusals,
  input,
  status,
});

const script = ({ id }: Fixtures) => ({ id });
const failure = ({ id, failureId }: Fixtures) => ({ id, failure_id: failureId });
const request = async (f: Fixtures) => ({ id: f.id, request_id: await f.newKeptRequest() });
const output = ({ id }: Fixtures) => ({ id, name: "report" });
const bound = (f: Fixtures) => f.bind().then(() => script(f));
const scheduled = (f: Fixtures) => f.setSchedule().then(() => script(f));
const declared = async (f: Fixtures) => ({ id: f.id, name: await f.newTool() });
const grant = async (f: Fixtures) => ({ id: await f.newGrant() });
const approval = async (f: Fixtures) => ({ id: await f.newApproval() });
const user = async (f: Fixtures) => ({ id: await f.newUser() });
const local = () => ({ name: "local" });
const existing = (collection: string, body: object) => async (f: Fixtures) => ({
  name: await f.named(collection, body),
});

const PERSONA = { roles: ["other"] };
const SECRET = { value: "a secret value" };
const CONNECTION = { kind: "http", base_url: "http://127.0.0.1/never-called" };

/** Who may call what. It is written from the product's rules, never read from the operations. */
export const CALLER_TABLE: Record<string, Row> = {
  "GET /portal/sign-in-options": row(anyone),
  "POST /portal/setup": row(Object.fromEntries(CALLERS.map((caller) => [caller, 403])), () => ({
    token: "any",
    email: "second@example.com",
    password: "a long password",
  })),
  "GET /portal/me": row(signedIn),
  "PUT /portal/me/password": row(
    signedIn,
    () => ({ current_password: "a guess", new_password: "another password" }),
    400,
  ),

  "POST /admin/export": row(admin),
  "POST /admin/import": row(admin, () => ({
    files: { [`scripts/default/${newName()}.star`]: SOURCE },
  })),

  "GET /admin/sandbox": row(admin),
  "GET /admin/users": row(admin),
  "POST /admin/users": row(admin, () => ({ email: `${newName()}@example.com`, roles: ["admin"] })),
  "GET /admin/users/{id}": row(admin, user),
  "PATCH /admin/users/{id}": row(admin, async (f) => ({ ...(await user(f)), roles: ["admin"] })),
  "DELETE /admin/users/{id}": row(admin, user),
  "GET /admin/orphaned-scripts": row(admin),
  "POST /admin/orphaned-scripts/{id}/adopt": row(admin, async (f) => ({ id: await f.newScript() })),
  "GET /admin/api-keys": row(admin),
  "POST /admin/api-keys": row(admin, () => ({ name: newName() })),
  "GET /admin/api-keys/{id}": row(admin, async (f) => ({ id: await f.newKey() })),
  "PATCH /admin/api-keys/{id}": row(admin, async (f) => ({ id: await f.newKey(), tools: [] })),
  "DELETE /admin/api-keys/{id}": row(admin, async (f) => ({ id: await f.newKey() })),
  "GET /admin/personas": row(admin),
  "GET /admin/personas/{name}": row(admin, existing("personas", PERSONA)),
  "PUT /admin/personas/{name}": row(admin, () => ({ name: newName(), ...PERSONA })),
  "DELETE /admin/personas/{name}": row(admin, existing("personas", PERSONA)),
  "POST /admin/personas/{name}/impact": row(admin, () => ({
    name: newName(),
    ...PERSONA,
  })),
  "GET /admin/known-names": row(admin),
  "GET /admin/audit": row(admin),
  "GET /admin/audit/events/{id}": row(admin, async (f) => ({ id: await f.auditRow() })),

  "GET /admin/secrets": row(admin),
  "GET /admin/secrets/{name}": row(admin, existing("secrets", SECRET)),
  "PUT /admin/secrets/{name}": row(admin, () => ({ name: newName(), ...SECRET })),
  "DELETE /admin/secrets/{name}": row(admin, existing("secrets", SECRET)),
  "GET /portal/connections": row(reading(authors)),
  "GET /admin/connections": row(admin),
  "GET /admin/connections/{name}": row(admin, local),
  "PUT /admin/connections/{name}": row(admin, () => ({ name: newName(), ...CONNECTION })),
  "DELETE /admin/connections/{name}": row(admin, existing("connections", CONNECTION)),
  "POST /admin/connections/{name}/default": row(admin, local),
  "POST /admin/connections/{name}/test": row(admin, local),
  "GET /admin/connections/{name}/tables": row(admin, local),
  // It works only once, so the administrator's success shows that no refused caller ran it.
  "POST /admin/connections/{name}/sql": row(admin, () => ({
    ...local(),
    sql: "CREATE TABLE made_once ()",
    write: true,
  })),

  "GET /admin/settings/alerts": row(admin),
  "PUT /admin/settings/alerts": row(admin, () => ({ emails: ["ops@example.com"] })),
  "POST /admin/settings/alerts/test": row(admin, undefined, 409),
  "GET /admin/settings/bot-check": row(admin),
  "PUT /admin/settings/bot-check": row(admin, () => ({ difficulty: 4 })),
  "POST /admin/settings/bot-check/challenge": row(admin),
  "POST /admin/settings/bot-check/verify": row(admin, () => ({ answer: "any" })),
  "GET /admin/settings/mcp": row(admin),
  "PUT /admin/settings/mcp": row(admin, () => ({ execScript: true })),
  "GET /admin/mcp/status": row(admin),

  "GET /portal/oauth/consent": row(inPerson, (f) => ({ request: f.consentRequest })),
  "POST /portal/oauth/consent": row(inPerson, (f) => ({ request: f.consentRequest, allow: true })),
  "GET /portal/oauth/grants": row(signedIn),
  "DELETE /portal/oauth/grants/{id}": row({ ...grantee, caller: 404, administrator: 404 }, grant),
  "GET /admin/oauth/grants": row(admin),
  "DELETE /admin/oauth/grants/{id}": row(admin, grant),

  "GET /portal/projects": row(reading(authors)),
  "GET /portal/projects/{project}/editors": row(reading(owner), () => ({ project: PROJECT })),
  "PUT /portal/projects/{project}/editors": row(admin, () => ({
    project: newName(),
    roles: ["a"],
  })),

  "GET /portal/scripts": row(reading(authors)),
  "POST /portal/scripts": row(authors, () => ({ name: newName(), source: SOURCE })),
  "POST /portal/validate": row(reading(authors), () => ({ source: SOURCE })),
  "GET /portal/reference": row(reading(authors)),
  "GET /portal/library-updates": row(reading(authors)),
  // It would show an administrator's script the keys and the settings.
  "GET /portal/attention": row(authors),
  "GET /portal/templates": row(reading(authors)),
  "POST /portal/templates/{template}/install": row(authors, () => ({
    template: "orders",
    name: newName(),
  })),
  "GET /portal/scripts/{id}": row(reading(owner), script),
  "PATCH /portal/scripts/{id}": row(owner, ({ id }) => ({ id, description: newName() })),
  "GET /portal/scripts/{id}/rename": row(reading(owner), ({ id }) => ({ id, name: newName() })),
  "DELETE /portal/scripts/{id}": row(owner, async (f) => ({ id: await f.newScript() })),
  "PUT /portal/scripts/{id}/source": row(saving, ({ id }) => ({ id, source: SOURCE })),
  "POST /portal/scripts/{id}/validate": row(reading(owner), script),
  "POST /portal/scripts/{id}/test": row(reading(owner), script),
  "POST /portal/scripts/{id}/dry-run": row(owner, script),
  "POST /portal/scripts/{id}/console": row(owner, ({ id }) => ({ id, target: "draft" })),
  "GET /portal/scripts/{id}/diff": row(reading(owner), script),
  "GET /portal/scripts/{id}/loaders": row(reading(owner), script),
  "GET /portal/scripts/{id}/versions": row(reading(owner), script),
  "GET /portal/scripts/{id}/versions/{n}": row(reading(owner), ({ id }) => ({ id, n: 1 })),
  "POST /portal/scripts/{id}/versions/{n}/restore": row(saving, (f) =>
    f.saveVersion().then(() => ({ id: f.id, n: 1 })),
  ),

  "GET /portal/endpoints": row(reading(authors)),
  "GET /portal/endpoints/openapi.json": row({ anonymous: 401, "script run": 403 }),
  "GET /portal/scripts/{id}/dataclasses": row(reading(owner), bound),
  "GET /portal/scripts/{id}/endpoint": row(reading(owner), bound),
  "PUT /portal/scripts/{id}/endpoint": row(publisher, ({ id, binding }) => ({ id, ...binding })),
  "DELETE /portal/scripts/{id}/endpoint": row(publisher, bound),
  "POST /portal/scripts/{id}/endpoint/disable": row(publisher, bound),
  "POST /portal/scripts/{id}/endpoint/enable": row(publisher, async (f) => {
    await f.bind();
    return f.post("/endpoint/disable").then(() => script(f));
  }),
  "GET /portal/scripts/{id}/endpoint/refusals": row(reading(owner), script),
  "GET /portal/statistics": row(reading(authors)),
  "GET /portal/scripts/{id}/statistics": row(reading(owner), script),
  "GET /portal/failures": row(reading(authors)),
  "GET /portal/failure-groups": row(reading(authors)),
  "GET /portal/scripts/{id}/failures": row(reading(owner), script),
  "GET /portal/scripts/{id}/failure-groups": row(reading(owner), script),
  "GET /portal/scripts/{id}/failures/{failure_id}": row(reading(owner), failure),
  "POST /portal/scripts/{id}/failures/{failure_id}/replay": row(inReach, failure),
  "POST /portal/scripts/{id}/failures/{failure_id}/test": row(inReach, failure),
  "GET /portal/scripts/{id}/requests": row(reading(owner), script),
  "GET /portal/scripts/{id}/requests/{request_id}": row(reading(owner), request),
  "POST /portal/scripts/{id}/requests/{request_id}/test": row(inReach, request),
  "POST /portal/scripts/{id}/compare": row(reading(owner), script),

  "GET /portal/scripts/{id}/tools": row(reading(owner), script),
  "POST /portal/scripts/{id}/tools": row(publisher, ({ id, tool }) => ({ id, ...tool() })),
  "DELETE /portal/scripts/{id}/tools/{name}": row(publisher, declared),
  "POST /portal/scripts/{id}/tools/{name}/call": row(inReach, declared),

  "GET /portal/scripts/{id}/runs": row(reading(owner), script),
  "POST /portal/scripts/{id}/runs": row(inReach, ({ id }) => ({ id, wait_seconds: 20 })),
  "GET /portal/runs/{run_id}": row(reading(owner), (f) => ({ run_id: f.runId })),
  "GET /portal/runs/{run_id}/calls": row(reading(owner), (f) => ({ run_id: f.runId })),
  "POST /portal/runs/{run_id}/resume": row(inReach, (f) => ({ run_id: f.runId }), 409),
  "POST /portal/runs/{run_id}/cancel": row(owner, (f) => ({ run_id: f.runId }), 409),
  "POST /portal/runs/{run_id}/signals/{name}": row(inReach, async (f) => ({
    run_id: await f.newWaitingRun(),
    name: "paid",
  })),
  "GET /portal/runs": row(reading(authors)),
  // Each run is checked by itself, and one that the caller cannot see is reported as missing.
  "POST /portal/runs/cancel": row(authors, (f) => ({ run_ids: [f.runId] })),
  "POST /portal/runs/retry": row(authors, (f) => ({ run_ids: [f.runId] })),
  "GET /portal/approvals": row(signedIn),
  "GET /portal/approvals/{id}": row({ ...owner, ...unasked }, approval),
  "POST /portal/approvals/{id}/decision": row({ ...publisher, ...unasked }, async (f) => ({
    ...(await approval(f)),
    approved: true,
  })),
  "GET /portal/schedules": row(reading(authors)),
  "GET /portal/schedules/preview": row(reading(authors), (f) => f.schedule),
  "PUT /portal/scripts/{id}/schedule": row(inReach, ({ id, schedule }) => ({ id, ...schedule })),
  "GET /portal/scripts/{id}/schedule": row(reading(owner), scheduled),
  "POST /portal/scripts/{id}/schedule/disable": row(owner, scheduled),
  "POST /portal/scripts/{id}/schedule/enable": row(inReach, async (f) => {
    await f.setSchedule();
    return f.post("/schedule/disable").then(() => script(f));
  }),
  "DELETE /portal/scripts/{id}/schedule": row(owner, scheduled),
  "GET /portal/scripts/{id}/outputs": row(reading(owner), script),
  "GET /portal/scripts/{id}/outputs/{name}": row(reading(inReach), output),
  "GET /portal/scripts/{id}/outputs/{name}/versions": row(reading(owner), output),
};

/**
 * What the owner is refused, with 403, once they have lost a role that they saved the script with.
 * The rest of their rights over it stay as in the table.
 */
export const REFUSED_WITH_LOST_ROLES = [
  "POST /portal/scripts/{id}/runs",
  "POST /portal/runs/{run_id}/signals/{name}",
  "PUT /portal/scripts/{id}/schedule",
  "POST /portal/scripts/{id}/schedule/enable",
  "POST /portal/scripts/{id}/tools/{name}/call",
  "POST /portal/scripts/{id}/failures/{failure_id}/replay",
  "POST /portal/scripts/{id}/failures/{failure_id}/test",
  "POST /portal/scripts/{id}/requests/{request_id}/test",
];
