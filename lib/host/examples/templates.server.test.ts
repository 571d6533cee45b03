import { createHmac } from "node:crypto";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { passBotCheck } from "@/lib/testing/endpoints";
import { addUser } from "@/lib/testing/identity";
import { bareCaller } from "@/lib/testing/mcp-client";
import { startPortico } from "@/lib/testing/portico";
import { startMailbox } from "@/lib/testing/smtp";

const portico = await startPortico();
const mailbox = await startMailbox();
afterAll(() => mailbox.stop());

const install = (template: string, choice = {}, key?: string) =>
  portico.ok("POST", `/portal/templates/${template}/install`, choice, { key });
const withKey = (path: string) =>
  portico.fetch(path, { headers: { "x-api-key": portico.adminKey } });
const local = async (sql: string, write = false) =>
  (await portico.ok("POST", "/admin/connections/local/sql", { sql, write })).rows;

test("the first install waits for `local`, however long that takes to start", async () => {
  const { embeddedLocal } = portico.services.core;
  const timeout = AbortSignal.timeout.bind(AbortSignal);
  // As on a machine so slow that any deadline passes before the database is up.
  const spy = vi
    .spyOn(AbortSignal, "timeout")
    .mockImplementation((ms) => timeout(embeddedLocal?.isRunning === false ? 0 : ms));
  onTestFinished(() => spy.mockRestore());
  const { script_id } = await install("feed", { name: "first" });
  await portico.ok("DELETE", `/portal/scripts/${script_id}/endpoint`);
  await portico.ok("DELETE", `/portal/scripts/${script_id}`);
  await local("DROP TABLE orders", true);
});

test.each([
  ["daily-report", "orders", "id int, customer text, status text, total int", "placed_at"],
  ["orders", "orders", "id text, customer text, status text, total int, placed_at date", "text >"],
  ["feed", "orders", "id int", "does not exist"],
  ["order-status", "orders", "id int", "customer"],
  ["contact", "contact_messages", "name text, email text", "message"],
  ["stripe", "stripe_events", "id text, type text, payload json", "unique"],
])("%s is refused beside a table %s (%s)", async (template, table, columns, cause) => {
  await local(`CREATE TABLE ${table} (${columns})`, true);
  const { status, body } = await portico.api("POST", `/portal/templates/${template}/install`, {});
  await local(`DROP TABLE ${table}`, true);
  expect(status).toBe(409);
  expect(body.error.message).toMatch(new RegExp(`${table}.*another shape.*${cause}`));
  expect((await portico.ok("GET", "/portal/scripts")).items).toEqual([]);
});

test("the order lookup answers from its table", async () => {
  expect(await install("orders")).toMatchObject({
    script_name: "order-lookup",
    endpoint: "orders",
  });
  const order = await (await withKey("/endpoints/orders/42")).json();
  expect(order).toMatchObject({ id: 42, status: "shipped", total: 133.5 });
  expect((await withKey("/endpoints/orders/999")).status).toBe(404);
  expect((await withKey("/endpoints/orders/1%20OR%201=1")).status).toBe(400);
});

test("the feed gives every order once", async () => {
  await install("feed");
  const ids = [];
  for (let after = 0, more = true; more;) {
    const page = await (await withKey(`/endpoints/order-feed?after=${after}`)).json();
    ids.push(...page.orders.map((order: any) => order.id));
    [after, more] = [page.next, page.orders.length > 0];
  }
  expect(ids).toEqual(Array.from({ length: 50 }, (_, n) => n + 1));
});

test("the contact form is stored, and reaches a mailbox with its sender as Reply-To", async () => {
  await portico.ok("PUT", "/admin/settings/bot-check", { difficulty: 8 });
  await portico.ok("PUT", "/admin/connections/mail", mailbox.connection);
  const api = `/portal/scripts/${(await install("contact")).script_id}`;
  const send = async (fields: Record<string, string>) => {
    const headers = { "x-bot-check": await passBotCheck(portico, "contact") };
    const body = new URLSearchParams(fields);
    return (await portico.fetch("/endpoints/contact", { method: "POST", headers, body })).status;
  };
  const [email, message] = ["zoe@example.org", "It's <b>late</b>.\nCall me."];
  expect(await send({ email: `${email}\r\nBcc: other@example.org`, message })).toBe(400);
  expect(await send({ email })).toBe(400);
  expect(await send({ name: "Zoë\r\nBcc: x", email, message })).toBe(201);

  expect(await local("SELECT email, message FROM contact_messages")).toEqual([[email, message]]);
  expect(mailbox.messages).toMatchObject([
    {
      recipients: ["admin@example.com"],
      replyTo: email,
      subject: "Contact form: Zoë Bcc: x",
      text: message,
    },
  ]);
  expect((await portico.api("DELETE", "/admin/connections/mail")).status).toBe(409);
  await portico.ok("DELETE", `${api}/endpoint`);
  await portico.ok("DELETE", "/admin/connections/mail");
});

test("the Stripe receiver writes one row however often an event is delivered", async () => {
  expect((await install("stripe")).notes).toEqual([expect.stringContaining("stripe-webhook")]);
  const secret = { value: "whsec_from_stripe", allow_connections: ["webhook"] };
  await portico.ok("PUT", "/admin/secrets/stripe-webhook", secret);
  const body = '{"id": "evt_1", "type": "charge.succeeded", "data": {"amount": 1200}}';
  const time = Math.floor(Date.now() / 1000);
  const digest = createHmac("sha256", secret.value).update(`${time}.${body}`).digest("hex");
  const headers = {
    "stripe-signature": `t=${time},v1=${digest}`,
    "content-type": "application/json",
  };
  const deliver = async () =>
    (await portico.fetch("/endpoints/stripe", { method: "POST", headers, body })).json();

  const answers = await Promise.all(Array.from({ length: 10 }, deliver));
  expect(answers.map((answer) => answer.duplicate).toSorted()).toEqual([
    false,
    ...Array(9).fill(true),
  ]);
  const stored = await local(
    "SELECT id, payload -> 'data' ->> 'amount' AS amount FROM stripe_events",
  );
  expect(stored).toEqual([["evt_1", "1200"]]);
});

test("the MCP tool is served", async () => {
  expect((await install("order-status")).tool).toBe("order_status");
  const agent = bareCaller(portico.url, portico.adminKey);
  expect(await agent.json("order_status", { order_id: 42 })).toMatchObject({ status: "shipped" });
  expect(await agent.refusal("order_status", { order_id: 999 })).toContain("There is no order 999");
});

test("the daily report is scheduled, and its run exports a CSV", async () => {
  const api = `/portal/scripts/${(await install("daily-report")).script_id}`;
  const schedule = await portico.ok("GET", `${api}/schedule`);
  expect(schedule).toMatchObject({ cron: "0 7 * * *", enabled: true });
  const run = await portico.ok("POST", `${api}/runs`, { wait_seconds: 30 });
  expect(run).toMatchObject({ status: "succeeded", result: { orders: 12 } });
  const { text } = await portico.api("GET", `${api}/outputs/daily-orders`);
  expect(text).toMatch(/^\uFEFF?status,orders,total\r?\ndelivered,4,/);
});

test("the paged sync copies every order, and none the next time", async () => {
  const api = `/portal/scripts/${(await install("paged-sync")).script_id}`;
  const sync = async () => (await portico.ok("POST", `${api}/runs`, { wait_seconds: 60 })).result;
  expect([await sync(), await sync()]).toEqual([{ copied: 50 }, { copied: 0 }]);
  const totals = (table: string) => local(`SELECT count(*), sum(total) FROM ${table}`);
  expect(await totals("synced_orders")).toEqual(await totals("orders"));
});

test("the queued webhook records a payment once", async () => {
  const { script_id, sample_request } = await install("queued-webhook");
  const deliver = () =>
    portico.ok("POST", `/portal/scripts/${script_id}/console`, {
      target: "live",
      ...sample_request,
    });
  for (const { response } of [await deliver(), await deliver()]) expect(response.status).toBe(202);
  await expect
    .poll(async () => (await portico.ok("GET", `/portal/scripts/${script_id}/runs`)).items)
    .toMatchObject([{ status: "succeeded", function: "record_payment" }]);
  expect(await local("SELECT charge_id, amount FROM payments")).toEqual([["ch_sample", "1200"]]);
});

test("the refund is recorded once an administrator approves", async () => {
  const { script_id, sample_request } = await install("refund");
  const request = { target: "live", ...sample_request };
  await portico.ok("POST", `/portal/scripts/${script_id}/console`, request);
  const asked = async () => (await portico.ok("GET", "/portal/approvals")).items;
  await expect.poll(asked).toMatchObject([{ question: "Refund 25.00 on order 42?" }]);
  expect(await local("SELECT * FROM refunds")).toEqual([]);
  await portico.ok("POST", `/portal/approvals/${(await asked())[0].id}/decision`, {
    approved: true,
  });
  await expect
    .poll(() => local("SELECT cents, approved_by FROM refunds"))
    .toEqual([["2500", "admin@example.com"]]);
});

test("each can be installed again under another name, and its sample request works", async () => {
  const { items } = await portico.ok("GET", "/portal/templates");
  expect(items.map((item: any) => item.kind)).toEqual([
    "lookup",
    "form",
    "webhook",
    "feed",
    "tool",
    "report",
    "webhook",
    "report",
    "webhook",
  ]);
  for (const { template } of items) {
    const made = await install(template, { name: `My.${template}` });
    const api = `/portal/scripts/${made.script_id}`;
    expect((await portico.ok("POST", `${api}/validate`, {})).findings, template).toEqual([]);
    if (!made.endpoint) {
      const draft = await portico.ok("POST", `${api}/dry-run`, { allow_writes: true });
      expect(draft.error, template).toBeNull();
      continue;
    }
    expect(made.endpoint).toBe(`my-${template}`);
    const sent = await portico.ok("POST", `${api}/console`, {
      target: "live",
      ...made.sample_request,
    });
    expect(sent.response.status, template).toBeLessThan(300);
  }
  expect(await local("SELECT count(*) FROM orders")).toEqual([["50"]]);
});

test("an installation that cannot finish leaves no script behind", async () => {
  const answer = await portico.api("POST", "/portal/templates/orders/install", { project: "two" });
  expect([answer.status, answer.text.includes("/endpoints/orders")]).toEqual([409, true]);
  expect((await portico.ok("GET", "/portal/scripts?project=two")).items).toEqual([]);
});

test("an author gets the script, and nothing is published", async () => {
  const { key } = await addUser(portico, ["author"]);
  const made = await install("contact", { name: "mine" }, key);
  expect(made).toMatchObject({ endpoint: null, notes: [expect.stringContaining("administrator")] });
  expect((await portico.api("GET", `/portal/scripts/${made.script_id}/endpoint`)).status).toBe(404);
});

test("each author can install an example that someone else has, and only once", async () => {
  const path = "/portal/templates/orders/install";
  const first = await addUser(portico, ["author"], { email: "a.b@example.com" });
  const second = await addUser(portico, ["author"], { email: "a.b@example.org" });
  expect((await install("orders", {}, first.key)).script_name).toBe("order-lookup-ab");
  const { script_name } = await install("orders", {}, second.key);
  expect(script_name).toBe(`order-lookup-${second.id.slice(0, 8)}`);
  for (const user of [first, second])
    expect((await portico.api("POST", path, {}, user)).status).toBe(409);
  expect((await portico.api("POST", path, { name: "order-lookup" }, first)).status).toBe(409);
});
