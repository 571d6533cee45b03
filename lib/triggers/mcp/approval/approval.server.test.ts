import { randomUUID } from "node:crypto";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { commands } from "@/lib/host/server/commands";
import { DAY_MS } from "@/lib/kernel/base/time";
import { addKey, addUser } from "@/lib/testing/identity";
import { bareCaller } from "@/lib/testing/mcp-client";
import { onPostgres, startPortico, TestClock } from "@/lib/testing/portico";
import { saveScript } from "@/lib/testing/scripts";

const SOURCE = `
def refund(order, cents = 1, how = "well"):
    times = platform.kv.increment(order)
    if how == "refuse":
        fail("No such order.")
    if how == "crash":
        return {}["private detail"]
    return {"times": times, "cents": cents, "by": run.caller["email"]}

def times(order):
    return platform.kv.get(order) or 0

def main(order = "none given"):
    return order

def relay():
    return platform.call("refund", {"order": "relayed"})
`;

const clock = new TestClock();
const portico = await startPortico({ clock });
const script = await portico.ok("POST", "/portal/scripts", { name: "shop", source: SOURCE });
await portico.ok("PUT", "/admin/personas/support", {
  roles: ["support"],
  tools: { allow: ["@declared"] },
});
const [user, clerk, stranger] = [
  await addUser(portico, ["support", "finance"]),
  await addUser(portico, ["finance"]),
  await addUser(portico, ["support"]),
];
const agent = bareCaller(portico.url, user.key);
const admin = bareCaller(portico.url, portico.adminKey);

const approval = { roles: ["finance"] };
const declare = (name: string, more = {}) => ({
  name,
  project: "default",
  function: `shop.${name}`,
  description: `The ${name} tool.`,
  ...more,
});
const configure = (refund = {}, settings = {}) =>
  portico.ok("PUT", "/admin/settings/mcp", {
    providers: { scripting: true },
    scripting: {
      endpoints: [
        declare("refund", { title: "Refund an order", destructive: true, approval, ...refund }),
        declare("times", { readOnly: true }),
        declare("main", { approval, discoverable: true }),
        declare("relay"),
      ],
    },
    ...settings,
  });
beforeEach(() => configure());

async function park(args = {}, caller = agent) {
  const order = randomUUID();
  const { approval_id: id, status } = await caller.json("refund", { order, ...args });
  expect(status).toBe("pending");
  return { id, order, times: () => admin.json("times", { order }) };
}
const decide = (id: string, { approved = true, key = clerk.key, on = portico } = {}) =>
  on.api("POST", `/portal/approvals/${id}/decision`, { approved, comment: "seen" }, { key });
const outcome = (approval_id: string, wait_seconds = 0) =>
  agent.json("approval_outcome", { approval_id, wait_seconds });
async function approvedOutcome(id: string) {
  expect((await decide(id)).status).toBe(200);
  return outcome(id, 50);
}

test("a client is told the title, the danger and how to learn an outcome", async () => {
  expect((await agent.tools()).find(({ name }) => name === "refund")).toMatchObject({
    title: "Refund an order",
    description: expect.stringContaining("approval_outcome"),
    annotations: { readOnlyHint: false, destructiveHint: true },
  });
  expect((await agent.json("tool_search", { query: "refund" }))[0]).toMatchObject({
    title: "Refund an order",
    destructive: true,
  });
  const namesWith = async (tools: string[]) =>
    bareCaller(portico.url, (await addKey(portico, { tools })).key).toolNames();
  expect(await namesWith(["refund"])).toEqual(["approval_outcome", "refund"]);
  expect(await namesWith(["times"])).toEqual(["times"]);
});

test.each([
  [{ approval: { roles: [] } }, "at least one role"],
  [{ approval: true }, "approval"],
  [{ readOnly: true }, "cannot be destructive"],
])("a declaration with %j is not served", async (fields, reason) => {
  await configure(fields);
  expect((await admin.json("mcp_status")).scripting.refusals).toEqual([
    { name: "refund", registrationError: expect.stringContaining(reason) },
  ]);
});

test("a call runs once, and only when someone else with the role approves", async () => {
  const { id, order, times } = await park({ cents: 2500 });
  expect(await outcome(id)).toMatchObject({ status: "pending", decided_by: null });
  const seenBy = ({ key }: { key: string }) =>
    portico.api("GET", `/portal/approvals/${id}`, undefined, { key });
  expect((await seenBy(clerk)).body).toMatchObject({
    details: { order, cents: 2500 },
    call: { tool: "refund", destructive: true, caller: user.email, is_own: false },
    can_decide: true,
  });
  expect((await seenBy(user)).body).toMatchObject({ call: { is_own: true }, can_decide: false });
  const otherKey = (await addKey(portico, { user_email: user.email })).key;
  const refused = [user.key, otherKey, portico.adminKey, stranger.key];
  const answers = await Promise.all(refused.map((key) => decide(id, { key })));
  expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 404]);
  expect(await times()).toBe(0);
  expect(JSON.stringify((await portico.dump()).approvals)).not.toContain(order);

  const replica = onPostgres ? await portico.replica() : portico;
  if (onPostgres) onTestFinished(() => replica.stop());
  const waiting = outcome(id, 50);
  const clicks = await Promise.all(
    [portico, replica, portico, replica].map((on) => decide(id, { on })),
  );
  expect(clicks.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
  expect(await waiting).toEqual({
    approval_id: id,
    tool: "refund",
    status: "succeeded",
    decided_by: clerk.email,
    comment: "seen",
    result: { times: 1, cents: 2500, by: user.email },
  });
  expect(await times()).toBe(1);
  expect((await seenBy(clerk)).body).toMatchObject({ call: { run_status: "succeeded" } });

  const audited = async (query: string): Promise<any[]> =>
    (await portico.ok("GET", `/admin/audit?${query}`)).items;
  await expect
    .poll(async () => (await audited(`session_id=${id}`)).map((row) => row.tool_name))
    .toEqual(expect.arrayContaining(["approval:refund", "kv_increment", "run:shop"]));
  expect((await audited("tool_name=refund")).map((row) => row.parameters.approval_id)).toContain(
    id,
  );
});

test("every way to call the tool parks it, or is refused", async () => {
  await configure({}, { restBridge: true, execScript: true });
  const order = randomUUID();
  const path = `/portal/scripts/${script.id}/tools/refund/call`;
  const body = { arguments: { order } };
  const answers = [
    await agent.json("execute_tool", { name: "refund", parameters: { order } }),
    JSON.parse((await portico.ok("POST", path, body)).text),
    JSON.parse((await admin.json("rest_api_call", { method: "POST", path, body })).body.text),
  ];
  expect(answers.map(({ status }) => status)).toEqual(["pending", "pending", "pending"]);
  await agent.refusal("relay");
  expect(await admin.refusal("execute_script", { code: 'platform.call("refund", {})' })).toContain(
    "no tool named",
  );
  expect(await admin.json("times", { order: "relayed" })).toBe(0);
  expect(await admin.json("times", { order })).toBe(0);
  expect((await decide(answers[1].approval_id)).status).toBe(200);
  await expect.poll(() => admin.json("times", { order })).toBe(1);
});

test("a tool that is exported and imported still needs its approval", async () => {
  const host: any = { services: async () => portico.services };
  const { files } = await commands.exportFiles(host, {});
  await configure({ title: null, destructive: null, approval: null });
  await commands.importFiles(host, { files, dryRun: false, force: true });
  expect((await agent.tools()).find(({ name }) => name === "refund")).toMatchObject({
    title: "Refund an order",
    annotations: { destructiveHint: true },
  });
  await park();
});

test("a dry run, a bad call and a blocked one ask nobody", async () => {
  const count = () => portico.sql("SELECT count(*) FROM approvals");
  const before = await count();
  expect(await agent.json("refund", { order: "a", dryRun: true })).toMatchObject({ approval });
  expect(await agent.refusal("refund", {})).toContain("order");
  expect(await agent.refusal("refund", { order: "x".repeat(2 << 20) })).toContain("1 MiB");
  await configure({}, { readOnly: true });
  expect(await agent.refusal("refund", { order: "a" })).toContain("read-only");
  expect(await count()).toEqual(before);
});

test("the agent reads what fail said, and no other error; a failed call is not started afresh", async () => {
  const refused = await park({ how: "refuse" });
  expect(await approvedOutcome(refused.id)).toMatchObject({
    status: "failed",
    message: "No such order.",
  });
  const crashed = await park({ how: "crash" });
  const told = await approvedOutcome(crashed.id);
  expect(told.status).toBe("failed");
  expect(JSON.stringify(told)).not.toContain("private detail");

  const retry = (afresh: boolean) =>
    portico.ok("POST", "/portal/runs/retry", { run_ids: [crashed.id], afresh });
  expect((await retry(true)).items[0].error).toContain("approved to run once");
  await saveScript(
    portico,
    script.id,
    SOURCE.replace('{}["private detail"]', "run.caller['email']"),
  );
  onTestFinished(async () => void (await saveScript(portico, script.id, SOURCE)));
  expect((await retry(false)).items[0].error).toBeNull();
  expect(await outcome(crashed.id, 50)).toMatchObject({ status: "succeeded", result: user.email });
  expect(await crashed.times()).toBe(1);
});

test("it runs as it was asked: that version, its keywords, and read-only if it was", async () => {
  const { approval_id } = await agent.json("main", { order: "A1" });
  await saveScript(portico, script.id, SOURCE.replace("return order", "return None"));
  expect(await approvedOutcome(approval_id)).toMatchObject({ result: "A1" });

  await configure({ readOnly: true, destructive: false });
  const { id, times } = await park();
  expect(await approvedOutcome(id)).toMatchObject({ status: "failed" });
  expect(await times()).toBe(0);
});

test("what would refuse the call now stops its approval, and a new name does not", async () => {
  const key = await addKey(portico, { user_email: user.email, name: "leaked" });
  const [{ id, times }, leaked] = [await park(), await park({}, bareCaller(portico.url, key.key))];
  const whyNot = async (which = id) => {
    const { status, body } = await decide(which);
    expect(status).toBe(409);
    return JSON.stringify(body);
  };
  await portico.ok("DELETE", `/admin/api-keys/${key.id}`);
  expect(await whyNot(leaked.id)).toContain("no longer has access through leaked");
  expect((await decide(leaked.id, { approved: false })).status).toBe(200);
  await configure({}, { mutationAllowlist: [] });
  expect(await whyNot()).toContain("allowlist");
  await configure({}, { providers: { scripting: false } });
  expect(await whyNot()).toContain("no longer served");
  await configure({ approval: { roles: ["board"] } });
  expect(await whyNot()).toContain("now approved by board");
  await configure();
  await portico.ok("PATCH", `/admin/users/${user.id}`, { roles: ["finance"] });
  expect(await whyNot()).toContain("may no longer call refund");
  await portico.ok("PATCH", `/admin/users/${user.id}`, { roles: ["support", "finance"] });
  expect(await times()).toBe(0);

  await configure({ name: "pay_back" });
  expect(await approvedOutcome(id)).toMatchObject({ status: "succeeded" });
});

test("an outcome is for its caller alone", async () => {
  const { id: approval_id } = await park();
  const narrow = await addKey(portico, { user_email: user.email, tools: ["times"] });
  for (const key of [stranger.key, clerk.key, portico.adminKey, narrow.key]) {
    const refusal = await bareCaller(portico.url, key).refusal("approval_outcome", { approval_id });
    expect(refusal).toContain("no call with this id");
  }
});

test("a call that is rejected or left for a week never runs, and is swept after a year", async () => {
  const [rejected, left] = [await park(), await park()];
  await decide(rejected.id, { approved: false });
  clock.advance(7 * DAY_MS + 1000);
  for (const [{ id, times }, status] of [
    [rejected, "rejected"],
    [left, "expired"],
  ] as const) {
    expect((await decide(id)).status).toBe(409);
    expect(await outcome(id)).toMatchObject({ status });
    expect(await times()).toBe(0);
  }
  await portico.services.runs.parkedCalls.sweep(new Date(clock.now() + 365 * DAY_MS));
  await agent.refusal("approval_outcome", { approval_id: left.id });
});

test("a caller may have 100 calls waiting", async () => {
  const flood = bareCaller(portico.url, stranger.key);
  const { id } = await park({}, flood);
  await portico.sql(
    `INSERT INTO approvals (id, status, sealed_question, asker, asked_at, expires_at, caller_id)
     SELECT id || n, status, sealed_question, asker, asked_at, expires_at, caller_id
     FROM approvals, generate_series(1, 98) n WHERE id = $1`,
    [id],
  );
  onTestFinished(
    async () =>
      void (await portico.sql("DELETE FROM approvals WHERE caller_id = $1", [stranger.id])),
  );
  await park({}, flood);
  expect(await flood.refusal("refund", { order: "a" })).toContain("100 calls waiting");
  await park();
});
