import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/lib/kernel/base/time";
import { ADMIN } from "@/lib/testing/deployment";
import { handler, publish } from "@/lib/testing/endpoints";
import { addUser } from "@/lib/testing/identity";
import { onPostgres, startPortico, TestClock, type TestPortico } from "@/lib/testing/portico";
import { addRunnable } from "@/lib/testing/runs";
import { createScript } from "@/lib/testing/scripts";
import { startMailbox } from "@/lib/testing/smtp";

const SETTINGS = "/admin/settings/alerts";
const FAILS_ON_DEMAND = handler(
  'if "why" in req["query"]:',
  '    fail(req["query"]["why"])',
  'return {"json": 1}',
);

const clock = new TestClock();
let portico: TestPortico;
let replicas: TestPortico[];
let mailbox: Awaited<ReturnType<typeof startMailbox>>;
const slack = { status: 200, posts: [] as any[] };
const slackServer = http.createServer(async (req, res) => {
  const body: any = await json(req);
  if (slack.status === 200) slack.posts.push({ path: req.url, ...body });
  res.writeHead(slack.status).end();
});

beforeAll(async () => {
  portico = await startPortico({ clock });
  replicas = onPostgres ? [portico, await portico.replica()] : [portico];
  mailbox = await startMailbox();
  await once(slackServer.listen(0, "127.0.0.1"), "listening");
  const base_url = `http://127.0.0.1:${(slackServer.address() as AddressInfo).port}`;
  const webhook = { auth: { type: "path" }, secret: `${base_url}/services/T1/planted-7Xk2` };
  await portico.ok("PUT", "/admin/connections/slack", { kind: "http", base_url, ...webhook });
}, 120_000);

afterAll(async () => {
  slackServer.close().closeAllConnections();
  await mailbox.stop();
});

beforeEach(async () => {
  await portico.ok("PUT", "/admin/connections/mail", { ...mailbox.connection, notices: true });
  await portico.ok("PUT", SETTINGS, {});
  await newSubjects();
  slack.posts.length = 0;
});

/** The second pass awaits whatever a timer's round had begun on another replica. */
async function settle() {
  for (let pass = 0; pass < 2; pass++) {
    await Promise.all(replicas.map((replica) => replica.services.alerts.flush()));
  }
}

async function newMail(afterMs = 0) {
  await settle();
  clock.advance(afterMs);
  await settle();
  return mailbox.messages.splice(0);
}

const newSubjects = async (afterMs = 0) => (await newMail(afterMs)).map((mail) => mail.subject);

async function flaky(options = {}) {
  const endpoint = await publish(portico, FAILS_ON_DEMAND, options);
  const headers = { authorization: `Bearer ${portico.adminKey}` };
  const onEach = async (query: string) => {
    clock.advance(1);
    await Promise.all(replicas.map((one) => one.fetch(endpoint.path + query, { headers })));
  };
  return {
    ...endpoint,
    fail: (why: string) => onEach(`?why=${encodeURIComponent(why)}`),
    succeed: () => onEach(""),
    failing: `Portico: the endpoint ${endpoint.name} is failing`,
    recovered: `Portico: the endpoint ${endpoint.name} has recovered`,
  };
}

test("each cause is told once, whichever replicas see it, and so is the recovery", async () => {
  const endpoint = await flaky();
  for (const order of [1, 2, 3]) await endpoint.fail(`no order ${order}`);
  const [mail, ...more] = await newMail();
  expect([mail, more]).toMatchObject([
    { subject: endpoint.failing, recipients: [ADMIN.email] },
    [],
  ]);
  const failureId = /\/failures\?failure=(.+)$/.exec(mail!.text)![1];
  const failure = await portico.ok("GET", `${endpoint.api}/failures/${failureId}`);
  expect(mail!.text).toContain(`> ${failure.error}`);

  await endpoint.fail("no order 4");
  await endpoint.fail("no stock");
  expect(await newSubjects(HOUR_MS)).toEqual([`${endpoint.failing} in another way`]);
  await endpoint.succeed();
  expect(await newMail(MINUTE_MS)).toMatchObject([
    { subject: endpoint.recovered, text: expect.stringContaining(`${5 * replicas.length} times`) },
  ]);
  await endpoint.succeed();
  expect(await newSubjects(DAY_MS)).toEqual([]);
});

test("a route that works is no recovery of one that fails", async () => {
  const endpoint = await flaky({ routes: [{ method: "GET" }, { method: "GET", path: "/other" }] });
  const route = `Portico: the endpoint ${endpoint.name} (GET /) of ${endpoint.name}`;
  await endpoint.fail("no order");
  expect(await newSubjects()).toEqual([`${route} is failing`]);
  clock.advance(1);
  expect((await endpoint.call("/other")).status).toBe(200);
  expect(await newSubjects(MINUTE_MS)).toEqual([]);
  await endpoint.succeed();
  expect(await newSubjects(MINUTE_MS)).toEqual([`${route} has recovered`]);
});

test("an endpoint that keeps flapping is told of three times, until a new version mends it", async () => {
  const endpoint = await flaky();
  const subjects = [];
  for (let flap = 0; flap < 8; flap++) {
    await endpoint.fail("flap");
    await settle();
    await endpoint.succeed();
    subjects.push(...(await newSubjects(20 * MINUTE_MS)));
  }
  const { failing, recovered } = endpoint;
  expect(subjects).toEqual([failing, recovered, failing, recovered, failing]);
  await endpoint.save(handler('return {"json": 2}'));
  await endpoint.succeed();
  expect(await newSubjects(MINUTE_MS)).toEqual([recovered]);
});

test("a caller who varies the cause makes ten notices a day", async () => {
  const endpoint = await flaky();
  for (const letter of "abcdefghijklmn") await endpoint.fail(letter);
  const mails = await newMail();
  expect(mails).toHaveLength(10);
  expect(mails.filter(({ text }) => text.includes("holds back"))).toHaveLength(1);
  clock.advance(DAY_MS + MINUTE_MS);
  await endpoint.fail("n");
  expect(await newMail()).toHaveLength(1);
});

test("the list and Slack hear too, and a caller's text stays text", async () => {
  await portico.ok("PUT", SETTINGS, { emails: [" Ops@Example.com"], connection: "slack" });
  const endpoint = await flaky();
  await endpoint.fail("<!channel> <https://example.com|pay> &\r\nBcc: x@example.com");
  const mails = await newMail();
  expect(mails.flatMap((mail) => mail.recipients).sort()).toEqual([ADMIN.email, "ops@example.com"]);
  expect(mails[0]!.text).toContain("<https://example.com|pay> &\n> Bcc: x@example.com");
  expect(slack.posts).toMatchObject([{ path: "/services/T1/planted-7Xk2", mrkdwn: false }]);
  expect(JSON.stringify([await portico.dump(), portico.logs])).not.toContain("planted-7Xk2");
  expect(slack.posts[0].text).toContain("&lt;!channel&gt; &lt;https://example.com|pay&gt; &amp;");
  expect((await portico.api("DELETE", "/admin/connections/slack")).status).toBe(409);
});

test("an endpoint that captures no failures quotes no request in its notice", async () => {
  await (await flaky({ capture_failures: false })).fail("Zebedee");
  expect(await newMail()).toMatchObject([{ text: expect.not.stringContaining("Zebedee") }]);
});

test("a notice outlasts a receiver that is down, and nobody gets it twice", async () => {
  await portico.ok("PUT", SETTINGS, { connection: "slack" });
  slack.status = 503;
  await (await flaky()).fail("Zebedee");
  expect(await newMail()).toHaveLength(1);
  const concerns = async () => (await portico.ok("GET", "/portal/attention")).items;
  const missed = expect.objectContaining({ detail: "slack: It answered 503." });
  expect(await concerns()).toContainEqual(missed);

  slack.status = 200;
  expect(await newMail(2 * MINUTE_MS)).toEqual([]);
  expect(slack.posts).toHaveLength(1);
  expect(await concerns()).not.toContainEqual(missed);
});

test("an owner is not mailed the error of an editor's version that reaches further", async () => {
  await portico.ok("PUT", "/admin/personas/ops", { roles: ["ops"], tools: { allow: ["*"] } });
  await portico.ok("PUT", "/portal/projects/shared/editors", { roles: ["ops"] });
  const owner = await addUser(portico, ["author"]);
  const editor = await addUser(portico, ["author", "ops"]);
  const plain = handler('fail("no stock")');
  const { id, name } = await createScript(portico, plain, { key: owner.key, project: "shared" });
  const api = `/portal/scripts/${id}`;
  await portico.ok("PUT", `${api}/endpoint`, { endpoint: name, auth_mode: "signed_in" });
  const mailAbout = async (source: string) => {
    await portico.ok("PUT", `${api}/source`, { source }, editor);
    await portico.fetch(`/endpoints/${name}`, { headers: { "x-api-key": editor.key } });
    return (await newMail())[0]!.text;
  };
  expect(await mailAbout(plain)).toContain("no stock");
  const text = await mailAbout(handler('platform.call("mcp_status")', 'fail("a figure")'));
  expect(text).toContain("Hidden");
  expect(text).not.toContain("a figure");
});

test("failing runs are told once, to the administrators when the owner is disabled", async () => {
  const owner = await addUser(portico, ["author"]);
  const job = await addRunnable(portico, ['if run.params["bad"]:', '    fail("no stock")']);
  await portico.ok("PATCH", job.path, { owner_email: owner.email });
  const { run_id } = await job.run({ args: { bad: true } });
  await job.run({ args: { bad: true } });
  const nextMail = async () => {
    await expect
      .poll(() => mailbox.messages.length > 0 || (clock.advance(5_000), settle()))
      .toBe(true);
    return newMail();
  };
  expect(await nextMail()).toMatchObject([
    { recipients: [owner.email], text: expect.stringContaining(`/runs/${run_id}`) },
  ]);
  await portico.ok("PATCH", `/admin/users/${owner.id}`, { disabled: true });
  await job.run({ args: { bad: false } });
  expect(await nextMail()).toMatchObject([
    { recipients: [ADMIN.email], subject: `Portico: main() of ${job.name} has recovered` },
  ]);
});

test("a tool's failure is told, and an interrupted run's notice leaves out what it was sending", async () => {
  const { id, name } = await createScript(portico, 'def lookup():\n    fail("no stock")\n');
  const tools = `/portal/scripts/${id}/tools`;
  const tool = { name: "stock", function: "lookup", description: "Any.", enable_provider: true };
  await portico.ok("POST", tools, tool);
  await portico.api("POST", `${tools}/stock/call`, {});
  expect(await newSubjects()).toEqual([`Portico: the tool stock of ${name} is failing`]);

  const run = { scriptId: id, source: "run", name: "main", version: 1, cause: "any", page: "/" };
  portico.services.alerts.failed({ ...run, message: '{"body":"Zebedee"}', interrupted: true });
  expect(await newMail()).toMatchObject([
    {
      subject: `Portico: a run of main() of ${name} was interrupted`,
      text: expect.not.stringContaining("Zebedee"),
    },
  ]);
});

test("a question is mailed to those who hold its roles, thirty an hour at most", async () => {
  await portico.ok("PUT", SETTINGS, { emails: ["ops@example.com"] });
  const clerk = await addUser(portico, ["caller", "finance"]);
  const asked = { scriptId: "any", scriptName: "refund", question: "Pay 5?", roles: ["finance"] };
  for (let count = 0; count < 32; count++) await portico.services.alerts.asked(asked);
  const mails = await newMail();
  expect(mails.map((mail) => mail.recipients)).toEqual(Array(30).fill([clerk.email]));
  expect(mails[0]!.text).toMatch(/> Pay 5\?\n\nhttp.*\/approvals$/);
});

test("a trial says whom it reached, and the settings refuse what cannot work", async () => {
  const allowed_recipients = [ADMIN.email];
  const mail = { ...mailbox.connection, notices: true, allowed_recipients };
  await portico.ok("PUT", "/admin/connections/mail", mail);
  await portico.ok("PUT", SETTINGS, { emails: ["ops@example.org"], connection: "slack" });
  expect((await portico.ok("POST", `${SETTINGS}/test`)).deliveries).toEqual([
    { to: ADMIN.email, error: null },
    { to: "ops@example.org", error: "This connection may not send to ops@example.org." },
    { to: "slack", error: null },
  ]);
  for (const refused of [{ connection: "mail" }, { connection: "none" }, { emails: ["ops"] }]) {
    expect((await portico.api("PUT", SETTINGS, refused)).status).toBe(400);
  }
  await portico.ok("PUT", "/admin/connections/mail", mailbox.connection);
  const { problems } = await portico.ok("PUT", SETTINGS, { emails: ["ops@example.org"] });
  expect(problems).toEqual([expect.stringContaining("no SMTP connection")]);
  expect((await portico.api("POST", `${SETTINGS}/test`)).status).toBe(409);
});
