// Each sender's deliveries are made here, apart from Portico's own signing. Where the sender has a
// small SDK, that SDK signs them or vouches for them.
import { createHmac, generateKeyPairSync, sign } from "node:crypto";
import { EventWebhook, EventWebhookHeader } from "@sendgrid/eventwebhook";
import { verifyKey } from "discord-interactions";
import { Webhook } from "standardwebhooks";
import { getExpectedBodyHash, getExpectedTwilioSignature } from "twilio/lib/webhooks/webhooks.js";
import { describe, expect, test } from "vitest";
import { commands } from "@/lib/host/server/commands";
import { handler, publish } from "@/lib/testing/endpoints";
import { startPortico, TestClock } from "@/lib/testing/portico";
import { SENDER_NAMES } from "./senders";

const PUBLIC_URL = "https://hooks.example.com";
const HOUR = 3_600_000;
const clock = new TestClock();
const portico = await startPortico({ clock, env: { PORTICO_PUBLIC_URL: PUBLIC_URL } });

const ECHO = handler(
  'if req["json"] == {"fail": True}:',
  '    fail("on purpose")',
  'return {"json": {key: req[key] for key in ["json", "form", "headers"]}}',
);
const EVENT = '{"type": 2, "name": "Zoë"}\r\n';

const store = (name: string, fields: object) =>
  portico.api("PUT", `/admin/secrets/${name}`, { allow_connections: ["webhook"], ...fields });
const inHours = (hours: number) => new Date(clock.now() + hours * HOUR).toISOString();
const hex = (secret: string, text: string) =>
  createHmac("sha256", secret).update(text).digest("hex");

interface Sending {
  body: string;
  time: number;
  path: string;
}
/** A new key of the sender's: what Portico stores, and how the sender signs with it. */
type Sender = () => { value: string; sign(sending: Sending): any };

let serial = 0;
function shared(signWith: (secret: string, sending: Sending) => object): Sender {
  return () => {
    const value = `whsec_${btoa(`planted-sender-secret-${++serial}`)}`;
    return { value, sign: (sending) => signWith(value, sending) };
  };
}

const hub = shared((secret, { body }) => ({
  "x-hub-signature-256": `sha256=${hex(secret, body)}`,
}));
const v0 = (name: string) =>
  shared((secret, { body, time }) => ({
    [`x-${name}-signature`]: `v0=${hex(secret, `v0:${time}:${body}`)}`,
    [`x-${name}-request-timestamp`]: String(time),
  }));
const standard = (name: string) =>
  shared((secret, { body, time }) => ({
    [`${name}-signature`]: new Webhook(secret).sign("msg_1", new Date(time * 1000), body),
    [`${name}-id`]: "msg_1",
    [`${name}-timestamp`]: String(time),
  }));

const SENDERS: Record<string, Sender> = {
  github: hub,
  meta: hub,
  hmac: shared((secret, { body }) => ({ "x-mac": hex(secret, body) })),
  slack: v0("slack"),
  zoom: v0("zm"),
  standard: standard("webhook"),
  svix: standard("svix"),
  gitlab: shared((secret) => ({ "x-gitlab-token": secret })),
  telegram: shared((secret) => ({ "x-telegram-bot-api-secret-token": secret })),
  stripe: shared((secret, { body, time }) => ({
    "stripe-signature": `t=${time},v1=${hex(secret, `${time}.${body}`)}`,
  })),
  paddle: shared((secret, { body, time }) => ({
    "paddle-signature": `ts=${time};h1=${hex(secret, `${time}:${body}`)}`,
  })),
  twilio: shared((secret, { body, path }) => {
    const query = `?bodySHA256=${getExpectedBodyHash(body)}`;
    return {
      "x-twilio-signature": getExpectedTwilioSignature(secret, PUBLIC_URL + path + query, {}),
      query,
    };
  }),
  discord() {
    const { publicKey, privateKey } = generateKeyPairSync("ed25519");
    const value = Buffer.from(publicKey.export({ format: "jwk" }).x!, "base64url").toString("hex");
    return {
      value,
      async sign({ body, time }) {
        const signature = sign(null, Buffer.from(time + body), privateKey).toString("hex");
        expect(await verifyKey(body, signature, String(time), value)).toBe(true);
        return { "x-signature-ed25519": signature, "x-signature-timestamp": String(time) };
      },
    };
  },
  sendgrid() {
    const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const value = publicKey.export({ format: "der", type: "spki" }).toString("base64");
    return {
      value,
      sign: ({ body, time }) => ({
        [EventWebhookHeader.SIGNATURE()]: sign(
          "sha256",
          Buffer.from(time + body),
          privateKey,
        ).toString("base64"),
        [EventWebhookHeader.TIMESTAMP()]: String(time),
      }),
    };
  },
};

const FIELDS: Record<string, object> = {
  meta: { verify_secret_name: "verify" },
  hmac: { header: "X-Mac" },
};
await store("verify", { value: "a token & more" });

async function webhook(scheme: string) {
  const key = SENDERS[scheme]!();
  const secret = `${scheme}-${++serial}`;
  await store(secret, { value: key.value });
  const signature = { scheme, secret_name: secret, ...FIELDS[scheme] };
  const endpoint = await publish(portico, ECHO, {
    auth_mode: "signature",
    methods: ["POST"],
    signature,
  });
  async function send(body = EVENT, { by = key, sent = body, age = 0, to = portico } = {}) {
    const time = Math.floor(clock.now() / 1000) - age;
    const { query = "", ...signed } = await by.sign({ body, time, path: endpoint.path });
    const headers = { ...signed, "content-type": "application/json" };
    return to.fetch(endpoint.path + query, { method: "POST", body: sent, headers });
  }
  const status = async (options: Parameters<typeof send>[1] = {}) =>
    (await send(EVENT, options)).status;
  const tryIt = (fields: object) => portico.ok("POST", `${endpoint.api}/console`, fields);
  return { ...endpoint, key, secret, signature, send, status, tryIt };
}

const MAX_AGE: Record<string, number> = {
  discord: 900,
  paddle: 300,
  slack: 300,
  standard: 300,
  stripe: 300,
  svix: 300,
  zoom: 300,
};

test.each(SENDER_NAMES)(
  "%s is received, rotated, tried, described and replayed",
  async (scheme) => {
    const hook = await webhook(scheme);
    const next = SENDERS[scheme]!();
    const seen = await (await hook.send()).json();
    expect(seen.json).toEqual(JSON.parse(EVENT));
    expect(await hook.status({ by: next })).toBe(401);
    expect((await hook.call("", { method: "POST", body: EVENT })).status).toBe(401);
    expect(await hook.status({ sent: "{}" })).toBe(
      ["gitlab", "telegram"].includes(scheme) ? 200 : 401,
    );
    const maxAge = MAX_AGE[scheme];
    expect(await hook.status({ age: (maxAge ?? 86_400) - 100 })).toBe(200);
    if (maxAge) expect(await hook.status({ age: maxAge + 1 })).toBe(401);

    const { query, ...signed } = await hook.key.sign({ body: EVENT, time: 0, path: hook.path });
    const request = {
      method: "POST",
      body: EVENT,
      headers: { ...signed, "Content-Type": "application/json" },
    };
    const tries = [
      await hook.tryIt({ ...request, target: "live" }),
      await hook.tryIt({ ...request, target: "draft" }),
    ];
    for (const { response } of tries)
      expect(JSON.parse(response.body).json).toEqual(JSON.parse(EVENT));

    const { paths } = await portico.ok("GET", "/portal/endpoints/openapi.json");
    const described = paths[hook.path].post.parameters.map(({ name }: any) => name);
    expect(described).toEqual(Object.keys(signed).map((name) => name.toLowerCase()));

    expect((await hook.send('{"fail": true}')).status).toBe(500);
    const [failure] = await hook.failures();
    expect(failure.request.headers).not.toHaveProperty(described[0]);
    const source = handler('return {"json": req["json"]}');
    const replay = await portico.ok("POST", `${hook.api}/failures/${failure.id}/replay`, {
      source,
    });
    expect(replay.result).toEqual({ json: { fail: true } });
    expect(JSON.stringify([seen, tries, failure, replay, await hook.refusals()])).not.toContain(
      hook.key.value,
    );

    await store(hook.secret, { value: next.value, previous_valid_until: inHours(1) });
    expect([await hook.status(), await hook.status({ by: next })]).toEqual([200, 200]);
    clock.advance(HOUR);
    expect([await hook.status(), await hook.status({ by: next })]).toEqual([401, 200]);
  },
);

test("SendGrid's SDK takes the same key and signature as Portico", () => {
  const { value, sign } = SENDERS.sendgrid!();
  const [signature, time] = Object.values<string>(sign({ body: EVENT, time: 1, path: "" }));
  const sdk = new EventWebhook();
  expect(sdk.verifySignature(sdk.convertPublicKeyToECDSA(value), EVENT, signature!, time!)).toBe(
    true,
  );
});

test.each(["discord", "sendgrid"])("%s's secret must be a public key", async (scheme) => {
  const hook = await webhook(scheme);
  await store(hook.secret, { value: "a bot token", previous_valid_until: inHours(1) });
  await expect(hook.rebind({})).rejects.toThrow(/400.*public key/);
  expect([await hook.status(), await hook.status({ sent: "{}" })]).toEqual([200, 503]);
});

describe("a handshake", () => {
  test("of Zoom is answered with the value that signed it, and for nobody else", async () => {
    const hook = await webhook("zoom");
    const next = SENDERS.zoom!();
    const body = JSON.stringify({
      event: "endpoint.url_validation",
      payload: { plainToken: "abc" },
    });
    expect((await hook.send(body, { by: next })).status).toBe(401);
    await store(hook.secret, { value: next.value, previous_valid_until: inHours(1) });
    for (const by of [hook.key, next]) {
      const answer = await (await hook.send(body, { by })).json();
      expect(answer).toEqual({ plainToken: "abc", encryptedToken: hex(by.value, "abc") });
    }
    const draft = await hook.tryIt({ target: "draft", method: "POST", body });
    expect(draft.response.body).not.toContain("encryptedToken");
  });

  test("of Slack gets its challenge", async () => {
    const response = await (
      await webhook("slack")
    ).send('{"type":"url_verification","challenge":"c"}');
    expect(await response.json()).toEqual({ challenge: "c" });
  });

  test("of Discord is told apart from an event of the same type", async () => {
    const hook = await webhook("discord");
    expect(await (await hook.send('{"type":1}')).json()).toEqual({ type: 1 });
    expect((await hook.send('{"type":1}', { by: SENDERS.discord!() })).status).toBe(401);
    expect((await hook.send('{"type":0}')).status).toBe(204);
    const event = { type: 1, event: { type: "ENTITLEMENT_CREATE" } };
    expect((await (await hook.send(JSON.stringify(event))).json()).json).toEqual(event);
    const headers = { "x-signature-ed25519": "", "x-signature-timestamp": "1" };
    expect((await hook.call("", { method: "POST", headers, body: "{}" })).status).toBe(401);
  });

  test("of Meta needs the verify token, and no GET reaches the handler", async () => {
    const hook = await webhook("meta");
    const ask = (token: string) =>
      hook.call(
        `?${new URLSearchParams({ "hub.mode": "subscribe", "hub.challenge": "<b>1", "hub.verify_token": token })}`,
      );
    const answer = await ask("a token & more");
    expect([await answer.text(), answer.headers.get("content-type")]).toEqual([
      "<b>1",
      "text/plain; charset=utf-8",
    ]);
    for (const wrong of ["", "a token", hook.key.value])
      expect((await ask(wrong)).status).toBe(403);
    expect((await hook.call()).status).toBe(401);
    expect((await hook.tryIt({ target: "live", query: "hub.challenge=7" })).response.body).toBe(
      "7",
    );

    const { paths } = await portico.ok("GET", "/portal/endpoints/openapi.json");
    expect(paths[hook.path].get.parameters).toMatchObject([
      { name: "hub.verify_token", in: "query" },
      {},
    ]);
    expect((await portico.api("DELETE", "/admin/secrets/verify")).status).toBe(409);
    for (const verify_secret_name of ["absent", hook.secret]) {
      const signature = { ...hook.signature, verify_secret_name };
      await expect(hook.rebind({ signature })).rejects.toThrow(/400.*verify_secret_name/);
    }
  });
});

test("Twilio signs the public address and a form's fields", async () => {
  const hook = await webhook("twilio");
  await hook.rebind({ methods: ["GET", "POST"] });
  const fields = { To: "+1555", Body: "Zoë & 😀", a: "", Media: ["2", "1", "2"] };
  const form = "To=%2B1555&Body=Zo%C3%AB+%26+%F0%9F%98%80&a=&Media=2&Media=1&Media=2";
  async function status({
    base = PUBLIC_URL,
    query = "?b=2&a=x%20y",
    signed = fields as any,
    hash = undefined as any,
    ...init
  }: any) {
    const url = `${base}${hook.path}?b=2&a=x%20y`;
    const headers = {
      "content-type": "application/x-www-form-urlencoded",
      "x-twilio-signature": getExpectedTwilioSignature(hook.key.value, url, signed, hash),
      ...init.headers,
    };
    return (await hook.call(query, { method: "POST", body: form, ...init, headers })).status;
  }
  expect(await status({})).toBe(200);
  expect(await status({ base: `${PUBLIC_URL}:443` })).toBe(200);
  expect(await status({ method: "GET", body: null, signed: {} })).toBe(200);
  const settings = { "x-twilio-webhooks-signature-settings": "key=k,algorithm=HMAC_SHA256" };
  expect(await status({ hash: "HMAC_SHA256", headers: settings })).toBe(200);

  expect(await status({ query: "?b=2&a=x+y" })).toBe(200);
  expect(await status({ query: `?b=2&a=x+y${"&".repeat(1000)}more=1` })).toBe(401);
  expect(await status({ body: `${form}&more=1` })).toBe(401);
  expect(
    await status({ signed: {}, body: "{}", headers: { "content-type": "application/json" } }),
  ).toBe(401);
  expect(await status({ body: "a&".repeat(1001) })).toBe(413);
  expect(await status({ base: portico.url })).toBe(401);
  expect((await hook.refusals()).samples[0].detail).toContain(PUBLIC_URL + hook.path);

  const headers = { "Content-Type": "application/x-www-form-urlencoded" };
  const { response } = await hook.tryIt({ target: "live", method: "POST", headers, body: form });
  expect(JSON.parse(response.body).form.Body).toBe(fields.Body);
});

test("every sender's binding is exported without its secrets, and imported again", async () => {
  const hooks = [];
  for (const scheme of SENDER_NAMES) hooks.push(await webhook(scheme));
  const host: any = { services: async () => portico.services };
  const { files } = await commands.exportFiles(host, {});
  expect(JSON.stringify(files)).not.toMatch(/whsec_|a token & more/);
  for (const { api } of hooks) await portico.ok("DELETE", `${api}/endpoint`);
  await commands.importFiles(host, { files, dryRun: false, force: true } as any);
  for (const hook of hooks) expect(await hook.status(), hook.signature.scheme).toBe(200);
});

describe("rotating a secret", () => {
  test("refuses no delivery on either replica, and survives being sent twice", async () => {
    const [hook, other] = [await webhook("github"), await portico.replica()];
    const next = hub();
    const statuses = (by: typeof next) =>
      Promise.all([portico, other].map((to) => hook.status({ by, to })));
    expect(await statuses(hook.key)).toEqual([200, 200]);
    const rotation = { value: next.value, previous_valid_until: inHours(1) };
    for (let sent = 0; sent < 2; sent++) {
      const [{ body }, during] = await Promise.all([
        store(hook.secret, rotation),
        statuses(hook.key),
      ]);
      expect(body.previous_valid_until).toBe(rotation.previous_valid_until);
      expect([during, await statuses(hook.key), await statuses(next)].flat()).toEqual(
        Array(6).fill(200),
      );
    }
    await store(hook.secret, {});
    expect(await statuses(hook.key)).toEqual([200, 200]);
    await store(hook.secret, { previous_valid_until: null });
    expect([await statuses(hook.key), await statuses(next)]).toEqual([
      [401, 401],
      [200, 200],
    ]);
    await other.stop();
  });

  test("keeps nothing unless asked, and erases what has expired", async () => {
    const hook = await webhook("github");
    const [second, third, fourth] = [hub(), hub(), hub()];
    await store(hook.secret, { value: second.value, previous_valid_until: inHours(1) });
    await store(hook.secret, { value: third.value });
    expect([await hook.status(), await hook.status({ by: second })]).toEqual([401, 401]);

    await store(hook.secret, { value: fourth.value, previous_valid_until: inHours(1) });
    const moved = await store(hook.secret, { previous_valid_until: inHours(3) });
    const sweep = () => portico.services.core.sweeper.sweep(new Date(clock.now()));
    const kept = () =>
      portico.sql("SELECT FROM secrets WHERE name = $1 AND sealed_previous IS NOT NULL", [
        hook.secret,
      ]);
    clock.advance(2 * HOUR);
    await sweep();
    expect([await hook.status({ by: third }), (await kept()).length]).toEqual([200, 1]);
    clock.advance(HOUR);
    await sweep();
    expect(await kept()).toEqual([]);
    expect(await portico.ok("GET", `/admin/secrets/${hook.secret}`)).toEqual({
      ...moved.body,
      previous_valid_until: null,
    });
  });

  test("refuses a time that would keep nothing", async () => {
    await store("idle", { value: "one" });
    for (const fields of [
      { previous_valid_until: inHours(1) },
      { value: "two", previous_valid_until: inHours(-1) },
      { value: "two", previous_valid_until: "2999-01-01T00:00:00" },
      { value: "two", previous_valid_until: inHours(1), allow_connections: ["crm"] },
    ]) {
      expect((await store("idle", fields)).body.error.details[0].field).toBe(
        "previous_valid_until",
      );
    }
    expect(await portico.services.platform.secrets.read("idle", "webhook")).toMatchObject({
      value: "one",
    });
  });
});
